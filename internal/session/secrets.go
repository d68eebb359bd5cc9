package session

// HasKeys reports whether a result in the family has held a credential of a known shape.
func (s *State) HasKeys() bool {
	for member := range s.readFamily {
		if member.held.HasKeys() {
			return true
		}
	}
	return false
}
