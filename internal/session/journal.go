package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A Store keeps sessions for other processes. It is the part of sentinel.Store that they need,
// which has the rules.
type Store interface {
	Load(ctx context.Context, id string, after int64) (Stored, error)
	Save(ctx context.Context, c Change) (seq int64, err error)
}

// Stored is a session's flag, and the end of its journal.
type Stored struct {
	Flag  *Flag
	Notes [][]byte
	Seq   int64
}

// A Change is what one Save does to a session.
type Change struct {
	ID, Task string
	Settings
	Flag           *Flag
	Notes          [][]byte
	Reset, Replace bool
	IfSeq          *int64
}

// ErrConflict is the error of a Save whose IfSeq no longer holds.
var ErrConflict = errors.New("the session was changed meanwhile")

// maxUnsaved bounds what waits for a store that is down.
const maxUnsaved = 1024

// A journal is how far a State is in step with its store. Unless it is stale, the memory is
// the stored notes up to seq and then the unsaved entries, in that order: so every process
// that holds a session judges alike.
type journal struct {
	sync.Mutex // held while the store is asked

	seq int64
	// stale is set once another process's notes have come between this one's.
	stale bool
	// failed is set from a save that failed to one that did not.
	failed bool

	summaryBytes, notes, noteBytes int // the last two since the summary
}

// due reports whether a summary would now be cheaper to load than the notes, by enough to write one.
func (j *journal) due() bool {
	const maxNotes, leastBytes = 24, 16 << 10
	return j.notes >= maxNotes || j.noteBytes > leastBytes+j.summaryBytes/4
}

// Stored reports whether any session of the family is kept in a store.
func (s *State) Stored() bool {
	for member := range s.family {
		if member.store != nil {
			return true
		}
	}
	return false
}

// StoredIn reports whether any session of the family is kept in store.
func (s *State) StoredIn(store Store) bool {
	for member := range s.family {
		if member.store == store {
			return true
		}
	}
	return false
}

// withJournals calls do for each member of the family that has a store, even if it fails for some.
func (s *State) withJournals(ctx context.Context, do func(*State, context.Context) error) (err error) {
	for member := range s.family {
		if member.store != nil {
			func() {
				member.journal.Lock()
				defer member.journal.Unlock()
				// A caller who gave up is no failure of the store, and must not hide a flag.
				err = errors.Join(err, do(member, context.WithoutCancel(ctx)))
			}()
		}
	}
	return err
}

// Load catches up with what other processes did to the family, and tries again to save what the store missed.
func (s *State) Load(ctx context.Context) error {
	if !s.Stored() {
		return nil
	}
	err := s.withJournals(ctx, func(member *State, ctx context.Context) error {
		err := member.storeFlag(ctx)
		if err == nil && member.journal.failed {
			err = member.save(ctx, member.store.Save, nil)
		}
		return errors.Join(err, member.load(ctx))
	})
	s.behind.Store(err != nil)
	if err == nil {
		s.addWaitingMessages()
	}
	return err
}

func (s *State) load(ctx context.Context) error {
	j := &s.journal
	after := j.seq
	if j.stale {
		after = 0
	}
	before := s.storedFlag()
	stored, err := s.store.Load(ctx, s.ID, after)
	if err == nil || stored.Flag != nil {
		s.followFlag(stored.Flag, before)
	}
	if err != nil {
		return err
	}
	if 0 < stored.Seq && stored.Seq < after { // it was removed, and begun again
		j.stale = true
		return s.load(ctx)
	}
	// Notes that don't follow on are all there is: the rest was summarized or erased.
	follows := !j.stale && stored.Seq-int64(len(stored.Notes)) == j.seq
	if follows && len(stored.Notes) == 0 {
		return nil
	}
	entries := make([]entry, len(stored.Notes))
	for i, note := range stored.Notes {
		if entries[i], err = decode(note); err != nil {
			return fmt.Errorf("a note of session %s: %w", s.ID, err)
		}
	}

	defer s.resized()
	s.mu.Lock()
	defer s.mu.Unlock()
	afresh := !follows || j.seq == 0 || entries[0].summary != nil
	if afresh {
		s.memory, j.summaryBytes, j.notes, j.noteBytes = memory{}, 0, 0, 0
	}
	for i := range entries {
		s.apply(&entries[i])
		j.count(stored.Notes[i], entries[i].summary != nil)
	}
	if afresh {
		for i := range s.unsaved {
			s.apply(&s.unsaved[i])
		}
	}
	j.seq, j.stale = stored.Seq, !afresh && len(s.unsaved) > 0
	return nil
}

func (j *journal) count(note []byte, summary bool) {
	switch {
	case summary:
		j.summaryBytes, j.notes, j.noteBytes = len(note), 0, 0
	case note[0] != entryVersion:
		j.noteBytes += 1 << 20 // the next save rewrites it
	default:
		j.notes, j.noteBytes = j.notes+1, j.noteBytes+len(note)
	}
}

// Save tells the store what the family has learned. What it can't save waits for the next time.
func (s *State) Save(ctx context.Context) error {
	if !s.Stored() {
		return nil
	}
	return s.withJournals(ctx, func(member *State, ctx context.Context) error {
		err := member.save(ctx, member.store.Save, nil)
		if err == nil {
			member.compact(ctx)
		}
		return err
	})
}

// A SaveFunc does what [Store.Save] does.
type SaveFunc func(context.Context, Change) (seq int64, err error)

// SaveThrough has write save what the session has learned, if store keeps it and there is
// anything to save. It reports whether write was called.
func (s *State) SaveThrough(ctx context.Context, store Store, write SaveFunc) (called bool, err error) {
	if s == nil || s.store != store {
		return false, nil
	}
	s.journal.Lock()
	defer s.journal.Unlock()
	err = s.save(ctx, func(ctx context.Context, c Change) (int64, error) {
		called = true
		return write(ctx, c)
	}, nil)
	return called, err
}

// Unbound reports whether other processes are yet to learn something that could stop a call.
func (s *State) Unbound() bool {
	for member := range s.readFamily {
		for i := range member.unsaved {
			if member.unsaved[i].binds() {
				return true
			}
		}
	}
	return false
}

// save stores the unsaved entries. With onlyIfCurrent it adds that entry too, and does
// nothing if any other process has saved since the last load.
func (s *State) save(ctx context.Context, write SaveFunc, onlyIfCurrent *entry) (err error) {
	j := &s.journal
	s.mu.RLock()
	entries, change := slices.Clip(s.unsaved), s.change()
	s.mu.RUnlock()
	taken := len(entries)
	if onlyIfCurrent != nil {
		entries, change.IfSeq = append(entries, *onlyIfCurrent), new(j.seq)
	}
	if len(entries) == 0 {
		return nil
	}
	change.Notes = make([][]byte, len(entries))
	for i := range entries {
		if change.Notes[i], err = entries[i].encode(); err != nil {
			return err
		}
	}
	seq, err := write(ctx, change)
	if j.failed = err != nil && !errors.Is(err, ErrConflict); err != nil {
		s.boundUnsaved()
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsaved = slices.Clone(s.unsaved[taken:])
	if onlyIfCurrent != nil {
		s.apply(onlyIfCurrent)
	}
	if seq-int64(len(entries)) == j.seq || onlyIfCurrent != nil {
		j.seq = seq
	} else {
		j.stale = true
	}
	for _, note := range change.Notes {
		j.count(note, false)
	}
	return nil
}

func (s *State) boundUnsaved() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if over := len(s.unsaved) - maxUnsaved; over > 0 {
		s.unsaved = slices.Concat([]entry{{forgot: true}}, s.unsaved[over+1:])
	}
}

// compact puts a summary in the place of a long journal. If it fails, nothing is lost, and the next save tries again.
func (s *State) compact(ctx context.Context) {
	j := &s.journal
	for tries := 0; tries < 3 && j.due() && s.load(ctx) == nil && j.due(); tries++ {
		s.mu.RLock()
		e, change, exact := s.summarize(), s.change(), !j.stale && len(s.unsaved) == 0
		note, err := e.encode()
		s.mu.RUnlock()
		if err != nil || !exact {
			return
		}
		change.Notes, change.Replace, change.IfSeq = [][]byte{note}, true, new(j.seq)
		if seq, err := s.store.Save(ctx, change); err == nil {
			j.seq = seq
			j.count(note, true)
		} else if !errors.Is(err, ErrConflict) {
			return
		}
	}
}

// change returns a Change that only describes the session. The caller holds the lock.
func (s *State) change() Change { return Change{ID: s.ID, Task: s.task, Settings: s.settings} }
