package words

import (
	"iter"
	"math/bits"
)

// A Set numbers a list of words and phrases.
type Set uint16

// MaxSets is the number of sets that a lexicon can hold.
const MaxSets = 768

// Joining is the set of words that do not end a sentence, whatever follows on the next line.
const Joining Set = 0

// Sets holds one bit for each Set.
type Sets [MaxSets / 64]uint64

// Has reports whether set is among s.
func (s *Sets) Has(set Set) bool { return s[set/64]&(1<<(set%64)) != 0 }

// HasAny reports whether one of some sets is among s.
func (s *Sets) HasAny(some []Set) bool {
	var found uint64
	for _, set := range some {
		found |= s[set/64] >> (set % 64)
	}
	return found&1 != 0
}

// Add puts set among s.
func (s *Sets) Add(set Set) { s[set/64] |= 1 << (set % 64) }

func (s *Sets) addAll(t *Sets) {
	// Unrolled, since this runs for most words of a text.
	s[0] |= t[0]
	s[1] |= t[1]
	s[2] |= t[2]
	s[3] |= t[3]
	s[4] |= t[4]
	s[5] |= t[5]
	s[6] |= t[6]
	s[7] |= t[7]
	s[8] |= t[8]
	s[9] |= t[9]
	s[10] |= t[10]
	s[11] |= t[11]
}

// Among yields the sets that are in both s and t.
func (s *Sets) Among(t *Sets) iter.Seq[Set] {
	return func(yield func(Set) bool) {
		for i := range s {
			for rest := s[i] & t[i]; rest != 0; rest &= rest - 1 {
				if !yield(Set(i*64 + bits.TrailingZeros64(rest))) {
					return
				}
			}
		}
	}
}

const (
	slotBits   = 15
	maxEntries = 1 << 13
)

// An entry is a word, or a phrase that extends the entry called parent by one word. Entry 0 is no word.
type entry struct {
	hash     uint64
	parent   uint16
	sets     uint16 // index in Lexicon.sets
	length   uint8
	extended bool
}

// A Lexicon knows the sets that each word and phrase is in. The zero value is empty.
type Lexicon struct {
	slots   [1 << slotBits]uint16
	entries [maxEntries]entry
	sets    [maxEntries]Sets // of which an unpacked lexicon touches only the first
	last    uint16
}

// slot returns the place in x.slots where hash is, or would go.
func (x *Lexicon) slot(hash uint64) *uint16 {
	for i := hash * 0x9E3779B97F4A7C15 >> (64 - slotBits); ; i++ {
		s := &x.slots[i%(1<<slotBits)]
		// One test for an empty slot and for a match, as no processor can guess which words are known.
		if min(uint64(*s), x.entries[*s%maxEntries].hash^hash) == 0 {
			return s
		}
	}
}

func (x *Lexicon) setsOf(at uint16) *Sets { return &x.sets[x.entries[at%maxEntries].sets%maxEntries] }

// Add puts a word or phrase in a set. It returns the number of its words, and whether it is one word of the set Joining.
func (x *Lexicon) Add(phrase string, set Set) (length int, joining bool) {
	l := lexer{text: phrase}
	var at uint16
	var w Word
	for l.next(&w); w.End > w.Start; l.next(&w) {
		hash := w.Hash
		if length++; at != 0 {
			hash = Mix(x.entries[at].hash, hash)
			x.entries[at].extended = true
		}
		slot := x.slot(hash)
		if *slot == 0 {
			x.last++
			x.entries[x.last] = entry{hash: hash, parent: at, sets: x.last, length: uint8(length)}
			*slot = x.last
		}
		at = *slot
	}
	if at != 0 {
		x.sets[at].Add(set)
	}
	return length, x.sets[at].Has(Joining)
}

// Lengths returns a bit for each length, in words, at which a member of set starts at w.
func (x *Lexicon) Lengths(w *Word, set Set) (lengths uint64) {
	for at := w.entry; at != 0; at = x.entries[at].parent {
		if x.setsOf(at).Has(set) {
			lengths |= 1 << x.entries[at].length
		}
	}
	return lengths
}

// FirstSets returns a bit for each of the first 64 sets that has a member which starts at w.
func (x *Lexicon) FirstSets(w *Word) (sets uint64) {
	for at := w.entry; at != 0; at = x.entries[at].parent {
		sets |= x.setsOf(at)[0]
	}
	return sets
}

// Respell makes word i of s read as the given word.
func (x *Lexicon) Respell(s *Sentence, i int, word string) {
	l := lexer{text: word}
	var right Word
	l.next(&right)
	s.words[i].Hash = right.Hash
	x.lookUp(s)
}

// lookUp gives each word the longest entry that starts there, and collects the sentence's sets.
func (x *Lexicon) lookUp(s *Sentence) {
	words := s.Words()
	var known uint64
	// In a loop of their own, the words wait for memory all at once.
	for i := range words {
		words[i].entry = *x.slot(words[i].Hash)
		known |= uint64(min(words[i].entry, 1)) << (i % 64)
	}
	for s.Sets, s.Known = (Sets{}), known; known != 0; known &= known - 1 {
		i := bits.TrailingZeros64(known)
		for at, j := words[i].entry, i+1; at != 0; j++ {
			words[i].entry = at
			s.Sets.addAll(x.setsOf(at))
			e := &x.entries[at%maxEntries]
			if !e.extended || j == len(words) {
				break
			}
			at = *x.slot(Mix(e.hash, words[j].Hash))
		}
	}
}
