package sentinel

import (
	"context"

	"github.com/sentinel/sentinel/internal/session"
	"github.com/sentinel/sentinel/internal/state"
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

// A Store is a [Recorder] that also shares sessions, the pause and the quarantine between
// processes. Package store provides it.
type Store interface {
	Recorder
	state.Store
}

// WithStore keeps decisions and shared state in s, which the caller closes.
func WithStore(s Store) Option { return func(c *config) { c.store = orNil(s) } }

// loadShared catches up with the store, for a session too unless that is nil.
func (s *Sentinel) loadShared(ctx context.Context, st *session.State) (shared state.Snapshot, err error) {
	if s.store != nil {
		ctx = context.WithoutCancel(ctx) // a caller who gave up is no failure of the store, and must not hide a flag
	}
	loaded := false
	if st != nil {
		shared, loaded, err = st.Load(ctx, s.store)
	}
	if s.store != nil && err == nil {
		if !loaded {
			shared, err = s.store.Load(ctx, "", 0)
		}
		if err == nil {
			s.quarantine.Follow(shared.Quarantine)
		}
	}
	shared.Paused = shared.Paused || s.paused.Load()
	return shared, err
}
