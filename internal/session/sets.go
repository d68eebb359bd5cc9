package session

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/sentinel/sentinel/internal/action"
)

// A set holds the latest hashes of one kind. Each speaks for a call, so one that is forgotten only costs a question.
type set uint8

// The sets. Their numbers are stored.
const (
	ownText  set = iota // passages that the session wrote itself
	made                // files and lines that it made
	approved            // calls that a person approved
	setCount
)

var setLimits = [setCount]int{ownText: 1024, made: 8192, approved: 1024}

type sets [setCount][]uint64

func (s *sets) add(more *sets) {
	for kind, hashes := range more {
		if len(hashes) > 0 {
			all := append(s[kind], hashes...)
			s[kind] = all[max(0, len(all)-setLimits[kind]):]
		}
	}
}

func (s *sets) size() (bytes int) {
	for _, hashes := range s {
		bytes += 8 * len(hashes)
	}
	return bytes
}

// hashOf is a hash for which nobody can find a second text.
func hashOf(text string) uint64 {
	sum := sha256.Sum256([]byte(text))
	return binary.BigEndian.Uint64(sum[:])
}

func (s *State) addTo(kind set, hashes []uint64) {
	if len(hashes) > 0 {
		var e entry
		e.sets[kind] = slices.Clone(hashes[max(0, len(hashes)-setLimits[kind]):])
		s.addToFamily(e)
	}
}

func (s *State) has(kind set, hash uint64) bool {
	for member := range s.readFamily {
		if slices.Contains(member.sets[kind], hash) {
			return true
		}
	}
	return false
}

// AddWritten remembers the hashes of passages that the session wrote itself.
func (s *State) AddWritten(hashes ...uint64) { s.addTo(ownText, hashes) }

// Wrote reports whether the family wrote a passage itself.
func (s *State) Wrote(hash uint64) bool { return s.has(ownText, hash) }

// AddMade remembers what a call is about to make.
func (s *State) AddMade(a *action.Action) {
	hashes := make([]uint64, len(a.Made))
	for i, key := range a.Made {
		hashes[i] = hashOf(key)
	}
	s.addTo(made, hashes)
}

// Made reports whether a key was among those in [action.Action.Made] of an earlier call.
func (s *State) Made(key string) bool { return s.has(made, hashOf(key)) }

// AddApproved remembers that a person approved the call with a hash of its arguments.
func (s *State) AddApproved(argsHash string) { s.addTo(approved, []uint64{hashOf(argsHash)}) }

// Approved reports whether a person approved a call in this session.
func (s *State) Approved(argsHash string) bool { return s.has(approved, hashOf(argsHash)) }
