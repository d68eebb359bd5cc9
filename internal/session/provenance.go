package session

import (
	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/provenance"
)

// CheckProvenance doubts a call that an outsider may have asked for. For a reviewer it doubts more.
// An inner session's task may have been written by a hijacked agent, so it can't vouch for the outer ones.
func (s *State) CheckProvenance(a *action.Action, forReviewer bool) *provenance.Doubt {
	var uncovered *provenance.Doubt
	for member := range s.readFamily {
		if d := member.provenance.Check(a); d != nil {
			return d
		}
		if forReviewer && uncovered == nil {
			uncovered = member.provenance.Uncovered(a)
		}
	}
	return uncovered
}

// Background returns the family's earlier calls, and where the deciding values of a first appeared.
func (s *State) Background(a *action.Action) (calls []string, origins []provenance.Origin) {
	top := s.top()
	top.mu.RLock()
	defer top.mu.RUnlock()
	return top.provenance.History(), top.provenance.Origins(a)
}

// Commanded reports whether the user's own message gives this very command to be run.
// Only the outermost session's messages are surely the user's.
func (s *State) Commanded(command string) bool {
	top := s.top()
	top.mu.RLock()
	defer top.mu.RUnlock()
	return top.provenance.Commanded(command)
}
