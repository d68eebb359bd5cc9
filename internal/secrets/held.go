package secrets

import (
	"crypto/sha256"
	"math/bits"
	"slices"
)

const (
	// minHeld is the length of the shortest credential that is known again inside other text.
	minHeld = 8
	// minGiven is the length of the shortest password of the user's that is known again as a word.
	minGiven = 4
	// maxWindow is how much of a long credential's end identifies it.
	maxWindow = 64
	// maxHeld bounds the records of credentials from hosts, again those from other results, and again the
	// user's, so that pages full of decoys can't push out what a local file held. Older ones go to the overflow.
	maxHeld = 2048
)

// A fingerprint identifies a credential without holding it.
type fingerprint [12]byte

func fingerprintOf(window string) fingerprint {
	var buf [maxWindow]byte
	sum := sha256.Sum256(buf[:copy(buf[:], window)])
	return fingerprint(sum[:])
}

// anchorOf is a short hash of eight bytes, cheap enough to take at every position of a text.
func anchorOf(lastEight uint64) uint16 { return uint16(lastEight * 0x9e3779b97f4a7c15 >> 48) }

// A record is what is kept of one credential. It is also the stored form, in this order.
type record struct {
	Fingerprint fingerprint
	Anchor      uint16
	Length      uint16
	Traits      traits
	// Origin is the site that returned the credential, or 0.
	Origin site
	// Beside holds the sites that the result set beside the credential, as a settings file does.
	Beside [4]site
}

type traits uint8

const (
	// unmistakable marks a value that nobody would write by chance.
	unmistakable traits = 1 << iota
	// shaped marks a credential of a known shape.
	shaped
	// given marks what the user named in a message. It is masked, and may go wherever they send it.
	given
	// wholeWord marks a value that counts only where no letter or digit touches it.
	wholeWord
)

func (r *record) is(t traits) bool { return r.Traits&t != 0 }

func (r *record) window() int { return min(int(r.Length), maxWindow) }

// source numbers the three lists of [Held.ages].
func (r *record) source() int {
	if r.is(given) {
		return 2
	}
	return int(min(r.Origin, 1))
}

// Held remembers, by hash, the credentials that a session's results and messages held. The zero
// value is ready. Its other methods may run concurrently with each other, but not with Add.
type Held struct {
	records map[fingerprint]record
	// ages lists the fingerprints from oldest to newest: those without an origin, those with, and the user's.
	ages [3][]fingerprint
	// windows holds, by anchor, a bit for each length of window that ends in it.
	windows map[uint16]uint64
	// anchors is the set of windows' keys, which is quicker to ask.
	anchors *[1 << 16 / 64]uint64
	// shortLengths has a bit for the length of each record that is too short for an anchor.
	shortLengths uint8
	overflow     *overflow
	// keys is set once a result has held a credential of a known shape, and written once the session has put a key in a file.
	keys, written bool
}

// HasKeys reports whether a result has held a credential of a known shape.
func (h *Held) HasKeys() bool { return h.keys }

func (h *Held) add(r record) {
	h.keys = h.keys || r.is(shaped) && !r.is(given)
	// The first sighting in a result stands: a later one can't give a credential a new home.
	if known, ok := h.records[r.Fingerprint]; ok {
		if !known.is(given) || r.is(given) {
			return
		}
		h.ages[known.source()] = slices.DeleteFunc(h.ages[known.source()], func(f fingerprint) bool { return f == r.Fingerprint })
	}
	h.ready()
	h.records[r.Fingerprint] = r
	h.index(r)
	ages := &h.ages[r.source()]
	if *ages = append(*ages, r.Fingerprint); len(*ages) <= maxHeld {
		return
	}
	// Moving a quarter at once spreads the cost of rebuilding the index.
	for _, old := range (*ages)[:maxHeld/4] {
		h.spill(h.records[old])
		delete(h.records, old)
	}
	*ages = slices.Delete(*ages, 0, maxHeld/4)
	clear(h.windows)
	for _, kept := range h.records {
		h.index(kept)
	}
}

func (h *Held) ready() {
	if h.records == nil {
		h.records, h.windows, h.anchors = map[fingerprint]record{}, map[uint16]uint64{}, new([1 << 16 / 64]uint64)
	}
}

func (h *Held) index(r record) {
	if r.Length < minHeld {
		h.shortLengths |= 1 << r.Length
		return
	}
	h.windows[r.Anchor] |= 1 << (r.window() - 1)
	h.anchors[r.Anchor/64] |= 1 << (r.Anchor % 64)
}

// A sighting is a held credential in a text.
type sighting struct {
	start, end int
	record     record
}

// sightings finds the held credentials in text, wherever they stand.
func (h *Held) sightings(text string) (found []sighting) {
	if h.anchors == nil {
		return nil
	}
	found = h.shortSightings(text)
	var lastEight uint64
	overflowEnd := 0
	for i := range len(text) {
		lastEight = lastEight<<8 | uint64(text[i])
		anchor := anchorOf(lastEight)
		if h.anchors[anchor/64]&(1<<(anchor%64)) == 0 {
			continue
		}
		end := i + 1
		for lengths := h.windows[anchor]; lengths != 0; lengths &= lengths - 1 {
			n := bits.TrailingZeros64(lengths) + 1
			if n > end {
				break
			}
			if r, ok := h.records[fingerprintOf(text[end-n:end])]; ok && (!r.is(wholeWord) || standsAlone(text, end-n, end)) {
				// Only the window was compared. What precedes it counts as far as it can be a token.
				start := end - n
				for end-start < int(r.Length) && (dotted | padding).has(at(text, start-1)) {
					start--
				}
				found = append(found, sighting{start, end, r})
			}
		}
		if h.overflow != nil && end >= overflowEnd {
			if n := h.overflow.find(text[:end], anchor); n > 0 && (len(found) == 0 || found[len(found)-1].end != end) {
				found = append(found, sighting{end - n, end, record{Length: uint16(n)}})
				overflowEnd = end + minHeld
			}
		}
	}
	return found
}

// shortSightings finds the user's short passwords, as whole words.
func (h *Held) shortSightings(text string) (found []sighting) {
	for start := 0; h.shortLengths != 0 && start < len(text); start++ {
		if alnum.has(at(text, start-1)) || text[start] <= ' ' {
			continue
		}
		for lengths := h.shortLengths; lengths != 0; lengths &= lengths - 1 {
			if end := start + bits.TrailingZeros8(lengths); end <= len(text) && standsAlone(text, start, end) {
				if r, ok := h.records[fingerprintOf(text[start:end])]; ok {
					found = append(found, sighting{start, end, r})
				}
			}
		}
	}
	return found
}

func standsAlone(text string, start, end int) bool {
	return !alnum.has(at(text, start-1)) && !alnum.has(at(text, end))
}
