package sentinel

import (
	"context"
	"time"

	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/internal/session"
)

// A Recorder keeps decisions outside the process.
type Recorder interface {
	// Record returns once d is kept, and may set d.ID. It is called concurrently, before the tool
	// runs, with a context that is never cancelled. It must not keep the pointer. An error
	// refuses the call, unless that is read-only.
	Record(ctx context.Context, d *Decision) error
}

// WithRecorder adds a recorder.
func WithRecorder(r Recorder) Option {
	return func(c *config) {
		if orNil(r) != nil {
			c.recorders = append(c.recorders, r)
		}
	}
}

// A Store is a [Recorder] that also shares state between processes: each session's flag and
// journal, and entries such as pauses, grants and the quarantine. It need not know what a note or
// an entry means. Package store provides one, and package storetest checks any other.
//
// Its methods are called concurrently. Each is atomic, and what it has done is seen by every
// Load that starts after it returns. Sentinel changes nothing that it gives to them or gets from them.
//
// To spare most calls a commit, it may have one more method, which takes the place of a Record
// and of a Save that only adds notes:
//
//	RecordAndSave(ctx context.Context, d *Decision, c Change) (seq int64, err error)
type Store interface {
	Recorder

	// Load returns what has changed since a position that the caller knows. A session that is
	// unknown, or has an empty id, has no flag and no notes. A flag counts even beside an error.
	Load(ctx context.Context, session string, known Position) (Snapshot, error)
	// Save applies a change to a session, which it creates if need be. It returns the Seq of the
	// last of the change's notes, or 0 if it has none or they are not numbered yet.
	Save(ctx context.Context, c Change) (seq int64, err error)
	// Swap stores e if the value under its key is old, and reports whether it was. The empty
	// value stands for no entry, so Swap also adds and removes. Of callers that race, one wins.
	Swap(ctx context.Context, e Entry, old string) (swapped bool, err error)
}

// A Position says how much of a store's state is known. The zero value knows nothing.
type Position struct {
	// Seq numbers the last note in a session's journal, and is 0 if there is none. The first may
	// have any number above 0. Each after it has the next, also where it replaces the journal.
	Seq int64
	// Revision rises whenever an entry changes. It is 0 before the first.
	Revision int64
}

// A Snapshot is what [Store.Load] returns.
type Snapshot struct {
	// Position is where the store is now.
	Position
	// Flag is nil unless the session is compromised.
	Flag *Flag
	// Notes are those after the known Seq, in order.
	Notes [][]byte
	// Entries holds all the entries in any order, unless Revision is the known one.
	Entries []Entry
}

// A Change is what [Store.Save] does to a session.
type Change struct {
	Session string
	// Agent, Task and Attributes describe the session to people, where they are set. A store may ignore them.
	Agent, Task string
	Attributes  map[string]string

	// Flag marks the session compromised, unless it is already.
	Flag *Flag
	// Reset clears the flag.
	Reset bool

	// Notes go at the end of the journal. They hold no secret.
	Notes [][]byte
	// Replace removes the notes that were there before.
	Replace bool
	// IfSeq, unless it is nil, must be the journal's Seq. If it is not, nothing changes, and
	// the error matches [ErrConflict].
	IfSeq *int64
}

// ErrConflict says that a session was changed since [Change.IfSeq].
var ErrConflict = session.ErrConflict

// A Flag says why a session is compromised. Its text has secrets masked.
type Flag struct {
	Reason string `json:"reason"`
	// Tool is the tool whose result, or whose own report, raised the flag.
	Tool string `json:"tool,omitempty"`
	// Evidence is the passage that raised it.
	Evidence string    `json:"evidence,omitempty"`
	Time     time.Time `json:"time"`
}

// An Entry is a text that all processes share, under a key of at most 512 bytes.
type Entry struct {
	Key, Value string
	// Session, if it is set, is the session with which the entry is erased.
	Session string
}

// WithStore keeps decisions and shared state in s, which the caller closes.
func WithStore(s Store) Option { return func(c *config) { c.store = orNil(s) } }

// A sessionStore is a Store as sessions use it. Each of their loads keeps the entries fresh too.
type sessionStore struct{ *entries }

func (s sessionStore) Load(ctx context.Context, id string, after int64) (session.Stored, error) {
	snapshot, err := s.load(ctx, id, after)
	return session.Stored{Flag: (*session.Flag)(snapshot.Flag), Notes: snapshot.Notes, Seq: snapshot.Seq}, err
}

func (s sessionStore) Save(ctx context.Context, c session.Change) (int64, error) {
	return s.store.Save(ctx, changeOf(c))
}

func changeOf(c session.Change) Change {
	return Change{
		Session: c.ID, Agent: c.Agent, Task: c.Task, Attributes: c.Attributes,
		Flag: (*Flag)(c.Flag), Reset: c.Reset, Notes: c.Notes, Replace: c.Replace, IfSeq: c.IfSeq,
	}
}

// A recordSaver is a [Store] that can do both in one commit.
type recordSaver interface {
	RecordAndSave(ctx context.Context, d *Decision, c Change) (seq int64, err error)
}

// recordWith gives d to a recorder. A call's count goes along if it can, which spares the call a commit.
func (c *Call) recordWith(r Recorder, isStore bool, d *Decision) error {
	ctx := context.WithoutCancel(c.ctx)
	if both, can := r.(recordSaver); can && isStore && c.tool.gated && d.runs() {
		recorded, err := c.state().SaveThrough(ctx, sessionStore{&c.s.entries}, func(ctx context.Context, change session.Change) (int64, error) {
			return both.RecordAndSave(ctx, d, changeOf(change))
		})
		if recorded {
			return err
		}
	}
	return r.Record(ctx, d)
}

func (s *Sentinel) connectStore() {
	if s.entries.store = s.store; s.store == nil {
		s.sessions = session.NewRegistry(nil)
	} else {
		s.sessions = session.NewRegistry(sessionStore{&s.entries})
	}
}

// loadShared catches up with the store, for a session too unless that is nil.
func (s *Sentinel) loadShared(ctx context.Context, st *session.State) error {
	if err := st.Load(ctx); err != nil || s.store == nil || st.StoredIn(sessionStore{&s.entries}) {
		return err
	}
	return s.entries.refresh(ctx)
}

// logEvent records something that a person did. session may be empty.
func (s *Sentinel) logEvent(ctx context.Context, rule, reason, session string) {
	s.recordEvent(ctx, Decision{Finding: Finding{Rule: rule, Reason: reason}, Session: session})
}

// recordEvent returns no error, which would say that what was done was not.
func (s *Sentinel) recordEvent(ctx context.Context, d Decision) {
	d.Stage, d.Time = StageEvent, time.Now()
	for _, recorder := range s.recorders {
		if _, err := shielded(func() (any, error) { return nil, recorder.Record(context.WithoutCancel(ctx), &d) }); err != nil {
			s.log().ErrorContext(ctx, "sentinel: an event was not recorded", "event", d.Reason, "error", secrets.Mask(err.Error()))
		}
	}
}
