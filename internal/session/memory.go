package session

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/internal/provenance"
	"github.com/sentinel/sentinel/internal/secrets"
)

// maxTask is how much of the user's messages decisions show and the reviewer reads.
const maxTask = 8 << 10

// A memory is what a session's entries add up to. The zero value is ready.
type memory struct {
	started     time.Time
	settings    Settings
	task        string // masked
	lastMessage uint64
	provenance  provenance.Memory
	held        secrets.Held
	heldBytes   int
	files       files
	sets        sets
	loops       guard.Loops
	counts      Counts
	tokens      int64
	// forgot is set once something that could have stopped a call is lost, until a person resets the session.
	forgot bool
}

// An entry is one change to a memory. Any of its parts may be absent.
type entry struct {
	// summary is set where the entry stands for all before it.
	summary *summary

	started     time.Time
	settings    Settings
	message     *message
	note        provenance.Note
	credentials []byte
	marks       []mark
	scripts     []script
	sets        sets
	step        guard.Step
	counts      []count
	tokens      int64

	approved, forgot, reset bool
}

// A summary holds the parts of a memory that no other entry can set.
type summary struct {
	provenance provenance.Memory
	loops      guard.Loops
}

type message struct {
	fingerprint uint64
	text        string // masked
	// once is set where the same message may be given again with each call.
	once bool
}

// binds reports whether a later call could pass because the entry was lost.
func (e *entry) binds() bool {
	return !e.note.Empty() && e.message == nil || e.credentials != nil || len(e.marks)+len(e.scripts) > 0 || e.forgot
}

// apply takes an entry in, whether it is new or replayed.
func (m *memory) apply(e *entry) {
	if e.message != nil && e.message.once && e.message.fingerprint == m.lastMessage {
		return
	}
	if e.message != nil || e.approved {
		m.loops = guard.Loops{} // a person has looked, and wants the work to go on
	}
	if e.summary != nil {
		*m = memory{provenance: e.summary.provenance, loops: e.summary.loops}
	}
	if !e.started.IsZero() && (m.started.IsZero() || e.started.Before(m.started)) {
		m.started = e.started
	}
	m.settings = m.settings.with(e.settings)
	if e.message != nil && e.message.fingerprint != m.lastMessage {
		m.lastMessage, m.task = e.message.fingerprint, extendTask(m.task, e.message.text)
	}
	if !e.note.Empty() {
		m.provenance.Add(e.note)
	}
	if e.credentials != nil {
		_ = m.held.Add(e.credentials) // made by this process, or checked when it was decoded
		m.heldBytes += len(e.credentials)
	}
	m.sets.add(&e.sets)
	if e.step != (guard.Step{}) {
		m.loops.Add(e.step)
	}
	m.tokens += e.tokens
	filesKept, countsKept := m.files.add(e.marks, e.scripts), m.counts.add(e.counts)
	m.forgot = m.forgot && !e.reset || e.forgot || !filesKept || !countsKept
}

// summarize returns the one entry that rebuilds m. It shares m's data.
func (m *memory) summarize() entry {
	e := entry{
		summary: &summary{m.provenance, m.loops}, started: m.started, settings: m.settings, credentials: m.held.Digest(),
		marks: m.files.marks, scripts: m.files.scripts, sets: m.sets, counts: m.counts.list(), tokens: m.tokens, forgot: m.forgot,
	}
	if m.task != "" {
		e.message = &message{fingerprint: m.lastMessage, text: m.task}
	}
	return e
}

// size is roughly the bytes that m holds.
func (m *memory) size() int {
	const (
		empty     = 2 << 10
		heldIndex = 8 << 10
		maxHeld   = 1 << 20
		perCount  = 64
	)
	size := empty + len(m.task) + m.provenance.Size() + m.files.size() + m.sets.size() + perCount*len(m.counts.Tools)
	if m.heldBytes > 0 {
		size += heldIndex + min(4*m.heldBytes, maxHeld)
	}
	return size
}

func extendTask(task, message string) string {
	if task == "" {
		return message
	}
	task += "\n" + message
	if len(task) <= maxTask {
		return task
	}
	return strings.ToValidUTF8(task[:maxTask/4]+"\n…\n"+task[len(task)-maxTask*5/8:], "")
}

// Settings are what the program has said about a session. They hold until it says otherwise.
type Settings struct {
	Agent, Workspace string
	// Attributes is never changed once it is set.
	Attributes map[string]string
}

// with returns s, changed by what is set in news.
func (s Settings) with(news Settings) Settings {
	if news.Agent != "" {
		s.Agent = news.Agent
	}
	if news.Workspace != "" {
		s.Workspace = news.Workspace
	}
	s.Attributes = Merged(s.Attributes, news.Attributes)
	return s
}

// Merged returns the attributes of base, with those of over in their place. It changes neither.
func Merged(base, over map[string]string) map[string]string {
	covered := true
	for name := range base {
		if _, covered = over[name]; !covered {
			break
		}
	}
	switch {
	case len(over) == 0:
		return base
	case covered:
		return over
	}
	both := maps.Clone(base)
	maps.Copy(both, over)
	return both
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
