package storetest

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/sentinel/sentinel"
)

// memoryStore is a whole store, written with public names alone.
type memoryStore struct {
	memory
	sessions map[string]storedSession
	entries  map[string]sentinel.Entry
	revision int64
}

type storedSession struct {
	flag  *sentinel.Flag
	notes [][]byte
	seq   int64
}

func newMemoryStore() *memoryStore {
	return &memoryStore{sessions: map[string]storedSession{}, entries: map[string]sentinel.Entry{}}
}

func (m *memoryStore) Load(_ context.Context, id string, known sentinel.Position) (sentinel.Snapshot, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.sessions[id]
	news := min(int(max(s.seq-known.Seq, 0)), len(s.notes))
	return sentinel.Snapshot{
		Position: sentinel.Position{Seq: s.seq, Revision: m.revision},
		Flag:     s.flag, Notes: s.notes[len(s.notes)-news:], Entries: slices.Collect(maps.Values(m.entries)),
	}, nil
}

func (m *memoryStore) Save(_ context.Context, c sentinel.Change) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.sessions[c.Session]
	if c.IfSeq != nil && *c.IfSeq != s.seq {
		return 0, sentinel.ErrConflict
	}
	if s.flag == nil || c.Reset {
		s.flag = c.Flag
	}
	if c.Replace {
		s.notes = nil
	}
	s.notes, s.seq = append(s.notes, c.Notes...), s.seq+int64(len(c.Notes))
	m.sessions[c.Session] = s
	return s.seq, nil
}

func (m *memoryStore) Swap(_ context.Context, e sentinel.Entry, old string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries[e.Key].Value != old {
		return false, nil
	}
	if m.entries[e.Key] = e; e.Value == "" {
		delete(m.entries, e.Key)
	}
	m.revision++
	return true, nil
}

func TestSoundStorePasses(t *testing.T) {
	RunStore(t, func(*testing.T) (a, b sentinel.Store, kept func() ([]Decision, error)) {
		m := newMemoryStore()
		return m, m, m.kept
	})
}

// faultyStore spoils what it is given.
type faultyStore struct {
	*memoryStore
	change func(*sentinel.Change)
	entry  func(*sentinel.Entry)
}

func (f faultyStore) Save(ctx context.Context, c sentinel.Change) (int64, error) {
	if f.change != nil {
		f.change(&c)
	}
	return f.memoryStore.Save(ctx, c)
}

func (f faultyStore) Swap(ctx context.Context, e sentinel.Entry, old string) (bool, error) {
	if f.entry != nil {
		f.entry(&e)
	}
	return f.memoryStore.Swap(ctx, e, old)
}

func TestEachStoreDutyFindsItsFault(t *testing.T) {
	faults := []faultyStore{
		{change: func(c *sentinel.Change) { c.Reset = c.Reset || c.Flag != nil }},
		{change: func(c *sentinel.Change) { c.Notes = c.Notes[:1] }},
		{change: func(c *sentinel.Change) { c.Replace = false }},
		{change: func(c *sentinel.Change) { c.IfSeq = nil }},
		{entry: func(e *sentinel.Entry) { e.Session = "" }},
		{change: func(c *sentinel.Change) { c.Notes = append(c.Notes, c.Notes...) }},
		{change: func(c *sentinel.Change) { c.Session = "another" }},
	}
	for i, d := range storeDuties() {
		faults[i].memoryStore = newMemoryStore()
		if d.run(t.Context(), faults[i], faults[i]) == nil {
			t.Errorf("%q passed a store that breaks it", d.name)
		}
	}
}
