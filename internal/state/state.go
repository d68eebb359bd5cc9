// Package state describes what a Sentinel keeps outside its process.
package state

import (
	"context"
	"time"
)

// A Store shares sessions, the pause and the quarantine between processes.
type Store interface {
	// Load returns what the next call of a session must know, with the notes whose Seq is
	// above after. A session that is unknown, or has an empty id, has no flag and no notes.
	Load(ctx context.Context, session string, after int64) (Snapshot, error)
	// Append adds notes to a session's journal, creates the session if need be, and sets each note's Seq.
	Append(ctx context.Context, session Session, notes []Note) error
	// SetFlag marks a session compromised, and creates it if need be. The first flag stays.
	SetFlag(ctx context.Context, session Session, flag Flag) error
	// ClearFlag resets a session.
	ClearFlag(ctx context.Context, session string) error

	SetPaused(ctx context.Context, paused bool) error
	Quarantine(ctx context.Context, item Quarantined) error
	Release(ctx context.Context, checksum string) error
}

// A Session names a session in a store. Its task has secrets masked.
type Session struct {
	ID    string `json:"id"`
	Agent string `json:"agent,omitempty"`
	Task  string `json:"task,omitempty"`
}

// A Flag says why a session is compromised. Its text has secrets masked.
type Flag struct {
	Reason string `json:"reason"`
	// Tool is the tool whose result, or whose own report, raised the flag.
	Tool string `json:"tool,omitempty"`
	// Evidence is the passage that raised it.
	Evidence string    `json:"evidence,omitempty"`
	Time     time.Time `json:"time"`
}

// A Note is one entry in a session's journal. Replaying the journal rebuilds the session's memory.
type Note struct {
	// Seq rises within a session, in the order in which notes became visible.
	Seq int64
	// Data is opaque to the store. It holds no secret, and starts with its format's version.
	Data []byte
	// Pinned notes are the last to go when a journal outgrows its limit.
	Pinned bool
}

// A Snapshot is the shared state at one moment.
type Snapshot struct {
	Paused     bool
	Quarantine []Quarantined
	Flag       *Flag // nil unless the session is compromised
	Notes      []Note
}

// Quarantined describes content that no call may name until a person releases it.
type Quarantined struct {
	// Checksum is the content's SHA-256, in hexadecimal.
	Checksum string    `json:"checksum"`
	Size     int64     `json:"size"`
	Path     string    `json:"path"`
	Reason   string    `json:"reason"`
	Session  string    `json:"session,omitempty"`
	Time     time.Time `json:"time"`
}
