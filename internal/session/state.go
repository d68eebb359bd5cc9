// Package session keeps what Sentinel remembers of one conversation, in step with a store if there is one.
package session

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/internal/provenance"
	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/internal/state"
	"github.com/sentinel/sentinel/internal/verdict"
)

// maxTask is how much of the user's messages decisions show and the reviewer reads.
const maxTask = 8 << 10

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

	store   state.Store // may be nil
	author  uint64      // tells this value's notes in the journal from those of other processes
	started time.Time
	parent  atomic.Pointer[State]
	flag    *flagCell
	calls   atomic.Int64
	tokens  atomic.Int64
	task    atomic.Pointer[string] // masked

	flaggedInside sync.Map // the id of each inner session that has the flag in a store, to that store

	mu          sync.RWMutex
	agent       string
	lastMessage uint64
	provenance  provenance.Memory
	held        secrets.Held
	files       guard.Files
	loops       guard.Loops
	loaded      int64   // the Seq of the last note that was read from the store
	unsaved     []entry // what the store has not been told yet
}

func newState(id, agent string, store state.Store, flag *flagCell) *State {
	s := &State{ID: id, agent: agent, store: store, author: rand.Uint64(), started: time.Now(), flag: flag}
	s.task.Store(new(string))
	return s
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

// Task returns the user's messages, masked. Of a long conversation it keeps the start and the end.
func (s *State) Task() string { return *s.task.Load() }

// Usage returns what the family has spent by now.
func (s *State) Usage(now time.Time) guard.Usage {
	top := s.top()
	return guard.Usage{Calls: top.calls.Load(), Tokens: top.tokens.Load(), Time: now.Sub(top.started)}
}

// Spend counts a call that is about to run, unless limit, if positive, is used up.
func (s *State) Spend(limit int64) bool {
	calls := &s.top().calls
	if calls.Add(1) > limit && limit > 0 {
		calls.Add(-1)
		return false
	}
	return true
}

// Mask hides credentials in text, those that the session's results held among them.
func (s *State) Mask(text string) string {
	for member := range s.readFamily {
		text = member.held.Mask(text)
	}
	return text
}

// Written returns the content that the family wrote to a file.
func (s *State) Written(path string) (content string, ok bool) {
	for member := range s.readFamily {
		if text, known := member.files.Content(path); known {
			content, ok = text, true // the outermost has seen the latest write
		}
	}
	return content, ok
}

// Downloaded reports whether the family fetched a file from another machine.
func (s *State) Downloaded(path string) bool {
	for member := range s.readFamily {
		if member.files.Downloaded(path) {
			return true
		}
	}
	return false
}

// CheckProvenance objects to a call that a result asked for and the user did not.
// An inner session's task may have been written by a hijacked agent, so it can't vouch for the outer ones.
func (s *State) CheckProvenance(a *action.Action) verdict.Finding {
	for member := range s.readFamily {
		if f := member.provenance.Check(a); f.Verdict != verdict.None {
			return f
		}
	}
	return verdict.Finding{}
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

// AddMessage extends the task with something that the user said.
func (s *State) AddMessage(text string) {
	if text == "" {
		return
	}
	fingerprint := value.Fingerprint(text, nil)
	s.mu.RLock()
	repeated := s.lastMessage == fingerprint
	s.mu.RUnlock()
	if !repeated {
		shown, _ := value.Show(text, maxTask/2, s.Mask)
		s.add(entry{message: &message{Fingerprint: fingerprint, Text: shown}, note: provenance.Task(text)})
	}
}

// AddTokens counts tokens against the family's budget.
func (s *State) AddTokens(n int64) { s.top().add(entry{tokens: n}) }

// AddApproval remembers that a call was approved.
func (s *State) AddApproval(a *action.Action) {
	s.addToFamily(entry{note: provenance.Approval(a), approved: true})
}

// AddFiles remembers the scripts that a call writes and the files that it downloads,
// and reports whether any was news.
func (s *State) AddFiles(a *action.Action) bool {
	if !slices.ContainsFunc(a.Files, func(f action.File) bool { return f.Content != "" || f.Access&action.Downloads != 0 }) {
		return false
	}
	top := s.top()
	var news []action.File
	for _, f := range a.Files {
		if len(f.Content) > guard.MaxWrittenBytes {
			f.Content = action.Unread
		}
		f.Path, f.Content = strings.Clone(f.Path), strings.Clone(s.Mask(f.Content)) // not to keep the whole call
		top.mu.RLock()
		if top.files.Tells(f) {
			news = append(news, f)
		}
		top.mu.RUnlock()
	}
	if len(news) > 0 {
		s.addToFamily(entry{files: news})
	}
	return len(news) > 0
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

func (s *State) add(e entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.apply(&e)
	if s.store != nil {
		s.unsaved = append(s.unsaved[max(0, len(s.unsaved)+1-maxUnsaved):], e)
	}
}

// apply takes an entry into memory, whether it is new or replayed. The caller holds the lock.
func (s *State) apply(e *entry) {
	if !e.note.Empty() {
		s.provenance.Add(e.note)
	}
	if e.message != nil && e.message.Fingerprint != s.lastMessage {
		s.lastMessage = e.message.Fingerprint
		s.task.Store(new(extendTask(s.Task(), e.message.Text)))
	}
	if e.message != nil || e.approved {
		s.loops = guard.Loops{} // a person has looked, and wants the work to go on
	}
	if e.step != (guard.Step{}) {
		s.loops.Add(e.step)
	}
	if e.credentials != nil {
		_ = s.held.Add(e.credentials) // made by this process, or checked when it was decoded
	}
	for _, f := range e.files {
		s.files.Add(f)
	}
	s.tokens.Add(e.tokens)
}

func extendTask(task, message string) string {
	if task == "" {
		return message
	}
	task += "\n" + message
	if len(task) <= maxTask {
		return task
	}
	return validText(task[:maxTask/4]) + "\n…\n" + validText(task[len(task)-maxTask*5/8:])
}
