package session

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sentinel/sentinel/internal/action"
)

// maxTools bounds how many different tools are counted.
const maxTools = 4096

// Counts says how many calls a session has let through: in all, of each tool, and with each verb.
type Counts struct {
	Calls        int
	Tools, Verbs map[string]int
}

// A count adds to one number of a Counts.
type count struct {
	of   counted
	name string
	n    int
}

type counted uint8

const (
	ofCalls counted = iota
	ofTool
	ofVerb
)

func countsOf(a *action.Action) []count {
	counts := append(make([]count, 0, 4), count{ofCalls, "", 1}, count{ofTool, a.Tool, 1})
	for _, op := range a.Operations {
		if c := (count{ofVerb, string(op.Verb), 1}); !slices.Contains(counts, c) {
			counts = append(counts, c)
		}
	}
	return counts
}

// add reports whether there was room for all of more.
func (c *Counts) add(more []count) (kept bool) {
	if c.Tools == nil && len(more) > 0 {
		c.Tools, c.Verbs = map[string]int{}, map[string]int{}
	}
	kept = true
	for _, one := range more {
		switch {
		case one.of == ofCalls:
			c.Calls += one.n
		case one.of == ofVerb:
			c.Verbs[one.name] += one.n
		case len(c.Tools) < maxTools || c.Tools[one.name] > 0:
			c.Tools[one.name] += one.n
		default:
			kept = false
		}
	}
	return kept
}

func (c *Counts) list() []count {
	list := []count{{ofCalls, "", c.Calls}}
	for _, name := range sortedKeys(c.Tools) {
		list = append(list, count{ofTool, name, c.Tools[name]})
	}
	for _, name := range sortedKeys(c.Verbs) {
		list = append(list, count{ofVerb, name, c.Verbs[name]})
	}
	return list
}

// raisedTo returns c with no number below that in other, and whether any had to rise.
func (c Counts) raisedTo(other *Counts) (_ Counts, rose bool) {
	higher := func(these, others map[string]int) map[string]int {
		all := make(map[string]int, len(others))
		maps.Copy(all, these)
		for name, n := range others {
			if n > all[name] {
				all[name], rose = n, true
			}
		}
		return all
	}
	raised := Counts{max(c.Calls, other.Calls), higher(c.Tools, other.Tools), higher(c.Verbs, other.Verbs)}
	return raised, rose || raised.Calls > c.Calls
}

// Counts returns what the family has let through. A session that was resumed inside a new one
// has counted more than that, so each number is the highest of any member.
func (s *State) Counts() (counts Counts) {
	for member := range s.readFamily {
		counts, _ = counts.raisedTo(&member.counts)
	}
	return counts
}

// Count notes a call that is about to run.
func (s *State) Count(a *action.Action) { s.addToFamily(entry{counts: countsOf(a)}) }

// CountIf is Count for a call that was judged by some counts. Where other calls have been counted
// since, in any process, it asks whether the call still passes. No call can come between that
// answer and the count.
func (s *State) CountIf(ctx context.Context, a *action.Action, judged Counts, passes func(Counts) bool) (bool, error) {
	e := entry{counts: countsOf(a)}
	// The outermost goes first, as it is where the calls of its inner sessions meet.
	for _, member := range slices.Backward(slices.Collect(s.family)) {
		if counted, err := member.countIf(ctx, e, judged, passes); !counted {
			return false, err
		}
	}
	return true, nil
}

func (s *State) countIf(ctx context.Context, e entry, judged Counts, passes func(Counts) bool) (bool, error) {
	const maxTries = 1000 // each is lost to a call that got through
	s.journal.Lock()
	defer s.journal.Unlock()
	for range maxTries {
		if s.journal.stale {
			if err := s.load(ctx); err != nil {
				return false, err
			}
		}
		s.mu.RLock()
		now, rose := judged.raisedTo(&s.counts)
		s.mu.RUnlock()
		if judged = now; rose && !passes(now) {
			return false, nil
		}
		if s.store == nil {
			s.add(e)
			return true, nil
		}
		if err := s.save(ctx, s.store.Save, &e); !errors.Is(err, ErrConflict) {
			return err == nil, err
		}
		if err := s.load(ctx); err != nil {
			return false, err
		}
	}
	return false, ErrConflict
}
