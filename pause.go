package sentinel

import (
	"context"
	"fmt"
)

// Pause makes every call a Review until Resume, in all the processes that share the store.
func (s *Sentinel) Pause(ctx context.Context) error { return s.setPaused(ctx, true) }

// Resume ends a pause.
func (s *Sentinel) Resume(ctx context.Context) error { return s.setPaused(ctx, false) }

func (s *Sentinel) setPaused(ctx context.Context, paused bool) error {
	if s.store == nil {
		s.paused.Store(paused)
		return nil
	}
	// The store is the one truth, unless it can't be told of a pause.
	if err := s.store.SetPaused(ctx, paused); err != nil {
		if paused {
			s.paused.Store(true)
		}
		return fmt.Errorf("sentinel: store the pause: %w", err)
	}
	s.paused.Store(false)
	return nil
}

// Paused reports whether calls are paused.
func (s *Sentinel) Paused(ctx context.Context) (bool, error) {
	shared, err := s.loadShared(ctx, nil)
	return shared.Paused, err
}
