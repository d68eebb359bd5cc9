package session

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// A Flag says why a session is compromised. It has the fields of sentinel.Flag.
type Flag struct {
	Reason, Tool, Evidence string
	Time                   time.Time
}

// A flagCell outlives the State that it belongs to, so that eviction can't clear it.
type flagCell = atomic.Pointer[raised]

type raised struct {
	Flag
	// stored is set once the store has the flag. From then on, its absence there means a reset.
	stored atomic.Bool
}

// Flag returns why the family is compromised, or nil.
func (s *State) Flag() *Flag {
	if r := s.top().flag.Load(); r != nil {
		return &r.Flag
	}
	return nil
}

// Raise marks the family compromised, and reports whether it was clean before. The flag
// holds in this process even if the store fails; the next Load tries the store again.
func (s *State) Raise(ctx context.Context, flag Flag) (first bool, err error) {
	top := s.top()
	first = top.flag.CompareAndSwap(nil, &raised{Flag: flag})
	if !first {
		flag = *cmp.Or(top.Flag(), &flag)
		// Another process may have reset the flag that is here, so the store is told anew.
		top.flag.Store(&raised{Flag: flag})
	}
	err = top.storeFlag(ctx)
	for inner := range s.family {
		// Another process may resume it without the sessions around it.
		if inner != top && inner.store != nil && inner.Resumable.Load() {
			err = errors.Join(err, inner.saveFlag(ctx, flag))
			top.flaggedInside.Store(inner.ID, inner.store)
		}
	}
	return first, err
}

// Reset clears the family's flag, and accepts what it forgot. If the store fails, the flag stays.
func (s *State) Reset(ctx context.Context) error {
	top := s.top()
	for id, store := range top.flaggedInside.Range {
		if _, err := store.(Store).Save(ctx, Change{ID: id.(string), Reset: true}); err != nil {
			return err
		}
		top.flaggedInside.Delete(id)
	}
	// A session that was compromised before it joined has a flag of its own.
	for member := range s.family {
		if member.store != nil {
			if _, err := member.store.Save(ctx, Change{ID: member.ID, Reset: true}); err != nil {
				return err
			}
		}
	}
	for member := range s.family {
		member.flag.Store(nil)
	}
	if s.Forgot() {
		s.addToFamily(entry{reset: true})
		return s.Save(ctx)
	}
	return nil
}

func (s *State) storeFlag(ctx context.Context) error {
	r := s.flag.Load()
	if s.store == nil || r == nil || r.stored.Load() {
		return nil
	}
	if err := s.saveFlag(ctx, r.Flag); err != nil {
		return err
	}
	r.stored.Store(true)
	return nil
}

func (s *State) saveFlag(ctx context.Context, flag Flag) error {
	s.mu.RLock()
	change := s.change()
	s.mu.RUnlock()
	change.Flag = &flag
	_, err := s.store.Save(ctx, change)
	return err
}

// storedFlag returns the session's own flag, if the store has it.
func (s *State) storedFlag() *raised {
	if r := s.flag.Load(); r != nil && r.stored.Load() {
		return r
	}
	return nil
}

// followFlag takes over the store's flag. before is the local one, if the store had it
// when the load began: only that one can have been reset.
func (s *State) followFlag(stored *Flag, before *raised) {
	if stored == nil {
		if before != nil {
			s.flag.CompareAndSwap(before, nil)
		}
		return
	}
	top := s.top()
	if top != s {
		before = nil
	}
	// The store's differs after a reset and a new compromise, or an erasure.
	if top.flag.Load() == before && (before == nil || before.Reason != stored.Reason || before.Evidence != stored.Evidence) {
		r := &raised{Flag: *stored}
		r.stored.Store(top == s)
		top.flag.CompareAndSwap(before, r)
	}
}
