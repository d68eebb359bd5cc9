package provenance

import (
	"cmp"
	"slices"
)

// An origin says where a value came from.
type origin byte

const (
	unseen      origin = 0
	fromUser    origin = 'u'
	usersName   origin = 'n' // a name or an address that the user gave
	toolsWord   origin = 'w' // a word of the user's that is also in a tool's name, and so in any request for it
	trusted     origin = 't'
	chosen      origin = 'c' // a site to which the agent went before any result named it
	inField     origin = 'f' // a system's own field
	inText      origin = 'x' // free text
	echoed      origin = 'e' // free text; the agent has since passed it to a tool, which may hand it back as a field
	othersOwn   origin = 'o' // it belongs to another customer than the one whose case the user named
	inTaskTopic origin = 'k' // a word of a system's reply, or of a source that the user defers to
)

func (o origin) isText() bool { return o == inText || o == echoed }

// A sighting says how a value came into the session: from which call, and which of Memory.tools that was.
type sighting struct {
	key    key
	step   int32
	tool   uint8
	origin origin
}

// sightings is sorted by key.
type sightings []sighting

func (s sightings) search(k key) (int, bool) {
	return slices.BinarySearchFunc(s, k, func(s sighting, k key) int { return cmp.Compare(s.key, k) })
}

func (s sightings) find(k key) sighting {
	if i, ok := s.search(k); ok {
		return s[i]
	}
	return sighting{}
}

// put adds a sighting, or gives a known value the new origin if it has one of the old.
func (s *sightings) put(seen sighting, old ...origin) {
	if i, ok := s.search(seen.key); !ok {
		*s = slices.Insert(*s, i, seen)
	} else if slices.Contains(old, (*s)[i].origin) {
		(*s)[i].origin = seen.origin
	}
}

// trim makes room once there are more than limit: it drops the older half, and hands each to lost.
func (s *sightings) trim(limit int, lost func(sighting)) {
	if len(*s) <= limit {
		return
	}
	slices.SortStableFunc(*s, func(a, b sighting) int { return cmp.Compare(b.step, a.step) })
	for _, seen := range (*s)[limit/2:] {
		lost(seen)
	}
	*s = (*s)[:limit/2]
	slices.SortFunc(*s, func(a, b sighting) int { return cmp.Compare(a.key, b.key) })
}
