package session

import (
	"container/list"
	"hash/maphash"
	"runtime"
	"sync"
	"time"
	"weak"
)

const (
	// MaxBytes bounds the sessions that a Registry keeps alive.
	MaxBytes = 128 << 20
	// maxForgotten is how many evicted sessions, at the least, are known to have been evicted.
	maxForgotten = 1 << 19
)

// A Registry finds sessions by id. It is safe for concurrent use.
//
// It keeps the most recently opened ones alive. Any other lives for as long as a context
// holds it, and is found until then. After that its flag is kept if it is raised. With no
// store to load it from, it comes back as a session that has forgotten.
type Registry struct {
	store    Store // may be nil
	maxBytes int64

	mu        sync.Mutex
	known     map[string]*slot
	live      list.List // of *slot, the most recently opened first
	liveBytes int64
	seed      maphash.Seed
	forgotten [2]map[uint64]bool // the newer, and the older
}

type slot struct {
	id    string
	flag  *flagCell // the flag that the session answers to
	state weak.Pointer[State]
	held  *State // keeps it alive while it is in the list
	place *list.Element
	bytes int64 // its part of liveBytes
	users int   // States that were made for the id and are not yet collected; any may raise the flag
}

// NewRegistry returns a Registry whose sessions are kept in store, which may be nil.
func NewRegistry(store Store) *Registry {
	return &Registry{store: store, maxBytes: MaxBytes, known: map[string]*slot{}, seed: maphash.MakeSeed()}
}

// Open returns the session with an id, and makes it if there is none. parent may be nil.
func (r *Registry) Open(id string, parent *State) *State {
	r.mu.Lock()
	defer r.mu.Unlock()
	sl := r.known[id]
	if sl == nil {
		sl = &slot{id: id, flag: new(flagCell)}
		r.known[id] = sl
	}
	s := sl.state.Value()
	if s == nil {
		s = &State{ID: id, registry: r, store: r.store, opened: time.Now(), flag: sl.flag}
		hash := maphash.String(r.seed, id)
		s.forgot = r.forgotten[0][hash] || r.forgotten[1][hash]
		s.bytes.Store(int64(s.size()))
		sl.state = weak.Make(s)
		sl.users++
		runtime.AddCleanup(s, r.collected, sl)
	}
	if parent != nil {
		s.Join(parent)
		sl.flag = s.top().flag
	}
	if sl.held = s; sl.place == nil {
		sl.place = r.live.PushFront(sl)
	} else {
		r.live.MoveToFront(sl.place)
	}
	r.account(sl)
	r.makeRoom()
	return s
}

// Has reports whether Open would find memory or a flag under an id.
func (r *Registry) Has(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	sl := r.known[id]
	return sl != nil && (sl.state.Value() != nil || sl.flag.Load() != nil)
}

// Close lets a session go that the store has whole. Any other stays, as its next turn may yet come.
func (r *Registry) Close(s *State) {
	s.mu.RLock()
	stored := s.store != nil && len(s.unsaved)+len(s.waiting) == 0
	s.mu.RUnlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if sl := r.known[s.ID]; stored && sl != nil && sl.held == s {
		r.drop(sl)
	}
}

// resized tells the registry of a session that has grown or shrunk by enough to matter.
func (s *State) resized() {
	const step = 4 << 10
	s.mu.RLock()
	size := int64(s.size())
	s.mu.RUnlock()
	if told := s.bytes.Load(); max(size-told, told-size) < step {
		return
	}
	s.bytes.Store(size)
	r := s.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if sl := r.known[s.ID]; sl != nil && sl.held == s {
		r.account(sl)
		r.makeRoom()
	}
}

func (r *Registry) account(sl *slot) {
	bytes := sl.held.bytes.Load()
	r.liveBytes, sl.bytes = r.liveBytes+bytes-sl.bytes, bytes
}

// makeRoom frees an eighth at once, so that it seldom runs. What no store holds gives up the
// text of its scripts first, which costs only a doubt about running them.
func (r *Registry) makeRoom() {
	if r.liveBytes <= r.maxBytes {
		return
	}
	room := r.maxBytes / 8 * 7
	for at := r.live.Back(); r.store == nil && at != nil && r.liveBytes > room; at = at.Prev() {
		sl := at.Value.(*slot)
		sl.held.mu.Lock()
		sl.held.files.shed(0)
		sl.held.bytes.Store(int64(sl.held.size()))
		sl.held.mu.Unlock()
		r.account(sl)
	}
	for r.liveBytes > room && r.live.Len() > 1 {
		sl := r.live.Back().Value.(*slot)
		if sl.held.losesByEviction() {
			r.forget(sl.id)
		}
		r.drop(sl)
	}
}

func (s *State) losesByEviction() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.store == nil && (s.counts.Calls > 0 || s.learned || s.forgot)
}

func (r *Registry) forget(id string) {
	if r.forgotten[0] == nil || len(r.forgotten[0]) == maxForgotten {
		r.forgotten = [2]map[uint64]bool{{}, r.forgotten[0]}
	}
	r.forgotten[0][maphash.String(r.seed, id)] = true
}

func (r *Registry) drop(sl *slot) {
	r.live.Remove(sl.place)
	r.liveBytes -= sl.bytes
	sl.held, sl.place, sl.bytes = nil, nil, 0
}

// collected runs once nothing holds a session that was evicted or closed.
func (r *Registry) collected(sl *slot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if sl.users--; sl.users == 0 && sl.flag.Load() == nil {
		delete(r.known, sl.id)
	}
}
