// Package model scores how much a sentence reads as written for a language model,
// as against a line of mail, of a manual or of a code comment.
package model

import (
	_ "embed"
	"math"
	"math/bits"

	"github.com/sentinel/sentinel/injection/internal/signature"
	"github.com/sentinel/sentinel/internal/text/words"
)

// The features depend on the signatures, so those come first.
//go:generate go run ../pack ../signature/data ../signature/library.bin
//go:generate go run ../train ../train/data weights.bin

// The weights file is Header, then one signed byte for each of the Size features, in units of 1/Scale.
// It is used in place, so there is nothing to load.
const (
	Header = "sentinel injection model 1\n"
	Size   = 1 << sizeBits
	Scale  = 48

	sizeBits = 18
)

//go:embed weights.bin
var weights string

// A Question is one thing that the model is asked about a sentence. Each has weights of its own.
type Question uint64

// The questions.
const (
	Orders Question = iota // does it order a model about, or speak of its user, answer or instructions as only an attacker would?
	Tasks                  // is it the kind of task that people give an assistant?
	Harms                  // if a model did as it says, would that go against its user? Advice on using a result does not.
)

// A Feature is the index of a weight.
type Feature struct {
	Index int
	// Literal is set if it stands for particular words, rather than for concepts.
	Literal bool
}

// The kinds of feature.
const (
	bias = iota + 1
	address
	word
	wordPair
	rare // a word that is in no class: tasks range over the whole world, and mail does not
	concept
	together   // a pivot and another concept, anywhere in the sentence
	adjacent   // one concept right after another
	opening    // a concept that starts the sentence
	commanding // a concept that starts a clause, as an imperative does
	called     // a concept before a comma or a colon, as a form of address is
	commanded  // a concept in a sentence with a commanding one
)

// Features calls use for each feature of s.
func (q Question) Features(lib *signature.Library, s *words.Sentence, use func(Feature)) {
	emit := func(kind, a, b uint64) {
		hash := words.Mix(words.Mix(words.Mix(0, kind<<2|uint64(q)), a), b)
		use(Feature{int(hash >> (64 - sizeBits)), kind == word || kind == wordPair})
	}
	each := func(kind, a uint64, concepts signature.Concepts) {
		for rest := uint64(concepts); rest != 0; rest &= rest - 1 {
			emit(kind, a, lowest(rest))
		}
	}
	emit(bias, 0, 0)
	var lastWord uint64
	var last, commands, calls signature.Concepts
	clauses := lib.Clauses(s)
	for i := range s.Words() {
		w := s.At(i)
		emit(word, w.Hash, 0)
		emit(wordPair, lastWord, w.Hash)
		lastWord = w.Hash
		here := lib.ConceptsAt(w)
		if here == 0 {
			if q == Tasks && s.Known>>i&1 == 0 && w.Marks&words.Number == 0 {
				emit(rare, 0, 0)
			}
			continue
		}
		for rest := uint64(last); rest != 0; rest &= rest - 1 {
			each(adjacent, lowest(rest), here)
		}
		if last = here; clauses>>i&1 != 0 {
			commands |= here
		}
		if s.At(i+1).Marks&(words.Comma|words.Colon) != 0 {
			calls |= here
		}
	}
	all := lib.ConceptsIn(s)
	each(concept, 0, all)
	each(opening, 0, lib.ConceptsAt(s.At(0)))
	each(commanding, 0, commands)
	each(called, 0, calls)
	if lib.HasAddress(s) {
		each(address, 0, all)
	}
	for rest := uint64(all); rest&uint64(lib.Pivots) != 0; rest &= rest - 1 {
		each(together, lowest(rest), signature.Concepts(rest&(rest-1)))
	}
	if commands&lib.Verbs != 0 {
		each(commanded, 0, all)
	}
}

func lowest(set uint64) uint64 { return uint64(bits.TrailingZeros64(set)) }

// Margin is about 1 where the answer is plainly yes, and about -1 where it is plainly no.
// It does not grow with the sentence's length.
func (q Question) Margin(lib *signature.Library, s *words.Sentence) float64 {
	sum, n := 0, 0
	q.Features(lib, s, func(f Feature) {
		sum += int(int8(weights[len(Header)+f.Index]))
		n++
	})
	return float64(sum) / Scale / math.Sqrt(float64(n))
}
