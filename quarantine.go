package sentinel

import (
	"context"
	"errors"
	"fmt"

	"github.com/sentinel/sentinel/internal/state"
	"github.com/sentinel/sentinel/preflight"
)

// Quarantined describes a poisoned dataset: its Checksum, Size, Path, Reason, Session and Time.
type Quarantined = state.Quarantined

// Quarantine returns the content that no call may name until it is released.
func (s *Sentinel) Quarantine(ctx context.Context) ([]Quarantined, error) {
	_, err := s.loadShared(ctx, nil)
	return s.quarantine.List(), err
}

// Release lets content out of quarantine. It is for a person to call, never a tool.
func (s *Sentinel) Release(ctx context.Context, checksum string) error {
	if _, err := s.loadShared(ctx, nil); err != nil {
		return err
	}
	if s.store != nil {
		if err := s.store.Release(ctx, checksum); err != nil {
			return fmt.Errorf("sentinel: release %s: %w", checksum, err)
		}
	}
	if !s.quarantine.Release(checksum) {
		return errors.New("sentinel: nothing in quarantine has the checksum " + checksum)
	}
	s.report(preflight.Event{Kind: preflight.EventCleared, Dataset: checksum})
	return nil
}
