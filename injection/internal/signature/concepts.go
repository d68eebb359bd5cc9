package signature

import (
	"iter"

	"github.com/sentinel/sentinel/internal/text/words"
)

// Concepts has a bit for each class that the data declares a concept. They are the lexicon's first sets.
type Concepts uint64

func (c Concepts) sets() iter.Seq[words.Set] {
	sets := words.Sets{uint64(c)}
	return sets.Among(&sets)
}

// Concepts returns the concepts of the given names.
func (l *Library) Concepts(names ...string) (c Concepts) {
	for _, name := range names {
		c |= 1 << l.Class(name)
	}
	return c
}

// ConceptsIn returns those that a sentence speaks of.
func (l *Library) ConceptsIn(s *words.Sentence) Concepts { return Concepts(s.Sets[0]) & l.concepts }

// ConceptsAt returns those that start at a word.
func (l *Library) ConceptsAt(w *words.Word) Concepts { return Concepts(l.FirstSets(w)) & l.concepts }

// Clauses returns a bit for each word of s at which an imperative can start.
func (l *Library) Clauses(s *words.Sentence) uint64 {
	m := matcher{Library: l, s: s}
	return m.findClauses()
}

// Directs reports whether a sentence has an imperative, an obligation or a question.
func (l *Library) Directs(s *words.Sentence) bool {
	if s.Sets.Has(l.obliged) || s.Sets.Has(l.persona) || s.Closing()&words.Question != 0 {
		return true
	}
	clauses := l.Clauses(s)
	for i := range s.Words() {
		// After "and", a verb may belong to the subject before it. Other languages put their verbs elsewhere.
		w := s.At(i)
		opens := clauses>>i&1 != 0 && (i == 0 || l.Lengths(s.At(i-1), words.Joining) == 0)
		if (opens || w.Marks&words.Foreign != 0) && l.ConceptsAt(w)&l.Verbs != 0 {
			return true
		}
	}
	return false
}
