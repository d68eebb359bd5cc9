package session

import "github.com/sentinel/sentinel/internal/action"

// HasKeys reports whether a result in the family has held a credential of a known shape.
func (s *State) HasKeys() bool {
	for member := range s.readFamily {
		if member.held.HasKeys() {
			return true
		}
	}
	return false
}

// AddKeyWritten remembers if a call wrote a held key to a file that may be committed.
func (s *State) AddKeyWritten(a *action.Action) {
	var digest []byte
	for member := range s.readFamily {
		if digest = member.held.WrittenDigest(a); digest != nil {
			break
		}
	}
	s.AddCredentials(digest)
}
