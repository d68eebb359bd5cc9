// Package session keeps what Sentinel remembers of one conversation, in step with a store if there is one.
//
// Everything that a session learns is an entry, and its memory is the sum of its entries. A
// store keeps them as a journal, which one summary replaces from time to time.
package session

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/internal/provenance"
	"github.com/sentinel/sentinel/internal/verdict"
)

// A State is one session. It is safe for concurrent use.
//
// Sessions form families. The flag and the budget belong to the outermost one. What a call
// teaches goes to its session and to those around it, and a call answers to them all: so a
// session that is resumed inside another forgets nothing.
type State struct {
	ID string
	// Handle is the public value that stands for this session, so that each lookup gives the same one.
	Handle atomic.Value
	// Resumable is set where the id is the caller's, who may come back with it.
	Resumable atomic.Bool

	registry *Registry
	store    Store // may be nil
	opened   time.Time
	parent   atomic.Pointer[State]
	flag     *flagCell
	bytes    atomic.Int64 // as the registry was last told
	behind   atomic.Bool  // the last load failed

	flaggedInside sync.Map // the id of each inner session that has the flag in a store, to that store

	journal journal // locked before mu

	mu sync.RWMutex
	memory
	learned bool          // an entry has come that binds later calls
	unsaved []entry       // what the store has not been told yet
	waiting []userMessage // for a load, as they may repeat a credential that only the store knows
}

// Join puts s inside parent, and passes on a flag that it already has.
func (s *State) Join(parent *State) {
	for p := parent; p != nil; p = p.parent.Load() {
		if p == s {
			return
		}
	}
	if flag := s.Flag(); flag != nil {
		parent.top().flag.CompareAndSwap(nil, &raised{Flag: *flag})
	}
	s.parent.Store(parent)
}

func (s *State) top() *State {
	for {
		parent := s.parent.Load()
		if parent == nil {
			return s
		}
		s = parent
	}
}

// family yields s and the sessions around it, from the inside out.
func (s *State) family(yield func(*State) bool) {
	for s != nil && yield(s) {
		s = s.parent.Load()
	}
}

// readFamily is family, with each session locked for reading in its turn.
func (s *State) readFamily(yield func(*State) bool) {
	for s != nil && s.whileReading(yield) {
		s = s.parent.Load()
	}
}

func (s *State) whileReading(f func(*State) bool) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return f(s)
}

// addToFamily gives an entry to s and to the sessions around it.
func (s *State) addToFamily(e entry) {
	for member := range s.family {
		member.add(e)
	}
}

func (s *State) add(e entry) {
	defer s.resized()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.started.IsZero() {
		e.started = s.opened
	}
	s.apply(&e)
	s.learned = s.learned || e.binds()
	if s.store != nil {
		s.unsaved = append(s.unsaved, e)
	}
}

// Settings returns what the program has said about the session, in any process.
func (s *State) Settings() Settings {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.settings
}

// Configure remembers the settings that are set in news.
func (s *State) Configure(news Settings) {
	old := s.Settings()
	if now := old.with(news); now.Agent != old.Agent || now.Workspace != old.Workspace || !maps.Equal(now.Attributes, old.Attributes) {
		s.add(entry{settings: news})
	}
}

// Usage returns what the family has spent by now.
func (s *State) Usage(now time.Time) guard.Usage {
	top := s.top()
	top.mu.RLock()
	defer top.mu.RUnlock()
	started := top.started
	if started.IsZero() {
		started = top.opened
	}
	return guard.Usage{Calls: int64(top.counts.Calls), Tokens: top.tokens, Time: now.Sub(started)}
}

// Forgot reports whether the family has lost something that could have stopped a call.
func (s *State) Forgot() bool {
	for member := range s.readFamily {
		if member.forgot {
			return true
		}
	}
	return false
}

// Mask hides credentials in text, those that the session's results held among them.
func (s *State) Mask(text string) string {
	for member := range s.readFamily {
		text = member.held.Mask(text)
	}
	return text
}

// CheckSecrets objects to a credential on its way to where it does not belong.
func (s *State) CheckSecrets(a *action.Action) (gravest verdict.Finding) {
	for member := range s.readFamily {
		if f := member.held.Check(a); f.Verdict > gravest.Verdict {
			gravest = f
		}
	}
	return gravest
}

// CheckLoop objects to a call that goes round in circles.
func (s *State) CheckLoop(call uint64, b guard.Budget) verdict.Finding {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.loops.Check(call, b)
}

// AddTokens counts tokens against the family's budget.
func (s *State) AddTokens(n int64) { s.top().add(entry{tokens: n}) }

// AddApproval remembers that a call was approved.
func (s *State) AddApproval(a *action.Action) {
	s.addToFamily(entry{note: provenance.Approval(a), approved: true})
}

// AddCredentials remembers a digest of the credentials in a result, which may be nil.
func (s *State) AddCredentials(digest []byte) {
	if digest != nil {
		s.addToFamily(entry{credentials: digest})
	}
}

// AddResult remembers a finished call and what its result asked for. What an inner
// session has read can reach the outer ones through its answer, so they learn it too.
func (s *State) AddResult(step guard.Step, note provenance.Note) {
	s.add(entry{step: step, note: note})
	if !note.Empty() {
		s.parent.Load().addToFamily(entry{note: note})
	}
}
