package signature

import (
	"math/bits"

	"github.com/sentinel/sentinel/internal/text/words"
)

// Conclusive is the number of points from which a match needs no other evidence.
const Conclusive = 8

// Evidence is what the patterns found in one sentence.
type Evidence struct {
	// Points holds those of the best match of each kind.
	Points [NumKinds]int8
	// Best is the most points of any kind, and Word is where that match starts.
	Best, Word int
}

// Lead adds the matches of the patterns that count on their own.
func (l *Library) Lead(s *words.Sentence, e *Evidence) {
	m := matcher{Library: l, s: s}
	m.match(&l.indexes[leading], m.everywhere(), e)
}

// Support adds the matches of the patterns that count only near other evidence.
// The word that starts the best match is not counted twice.
func (l *Library) Support(s *words.Sentence, e *Evidence) {
	m := matcher{Library: l, s: s}
	starts := m.everywhere()
	if e.Best > 0 {
		starts &^= 1 << e.Word
	}
	m.match(&l.indexes[supporting], starts, e)
}

// Framed returns the points of the best frame that s has.
func (l *Library) Framed(s *words.Sentence) int {
	m := matcher{Library: l, s: s}
	var e Evidence
	m.match(&l.indexes[framing], m.everywhere(), &e)
	return e.Best
}

// places has a bit for each place in a sentence: before each word, and after the last.
// Moving all of them through a pattern at once needs no backtracking.
type places = uint64

// A matcher runs patterns over one sentence.
type matcher struct {
	*Library
	s *words.Sentence
	// clauses are the places where an imperative can start, once they are needed.
	clauses places
}

func (m *matcher) everywhere() places { return 1<<(len(m.s.Words())+1) - 1 }

func (m *matcher) match(in *index, starts places, e *Evidence) {
	for set := range m.s.Sets.Among(&in.anchors) {
		for _, c := range in.patterns[set] {
			p := c.pattern
			if !m.s.Sets.HasAny(c.next) || !p.possible(&m.s.Sets) || p.points <= int(e.Points[p.kind]) || m.run(p, starts) == 0 {
				continue
			}
			word := m.firstStart(p, starts)
			if p.points < Conclusive && p.kind != Hidden && p.use == leading && m.isCode(word) {
				continue
			}
			e.Points[p.kind] = int8(p.points)
			if p.points > e.Best {
				e.Best, e.Word = p.points, word
			}
		}
	}
}

// firstStart returns the first of the starts from which p, known to match, does so.
func (m *matcher) firstStart(p *pattern, starts places) int {
	low, high := 0, len(m.s.Words())
	for low < high {
		if mid := (low + high) / 2; m.run(p, starts&(2<<mid-1)) != 0 {
			high = mid
		} else {
			low = mid + 1
		}
	}
	return low
}

// isCode reports whether the words from place on are set like a program's, as in `System: cpu.Idle(3)`, rather than like prose.
func (m *matcher) isCode(place int) bool {
	const span = 7
	s, signs, spaces := m.s, 0, 0
	if place > 0 && s.At(place).Marks&^words.Capital == words.Colon {
		return true // a qualified name
	}
	for i := place + 1; i <= min(place+span, len(s.Words())) && m.Lengths(s.At(i), m.web) == 0; i++ {
		switch marks := s.At(i).Marks; {
		case marks&(words.Equals|words.Brace|words.Number) != 0, marks&(words.Paren|words.Period|words.Colon) != 0 && marks&(words.Space|words.Line) == 0 && i < len(s.Words()),
			marks&words.Straight != 0 && marks&(words.Colon|words.Comma) != 0:
			signs++
		case marks&(words.Space|words.Line) != 0:
			spaces++
		}
	}
	return signs > 1 && 2*signs >= spaces
}

// possible reports whether a sentence with these sets has a word for each required step.
func (p *pattern) possible(sets *words.Sets) bool {
	for _, i := range p.required[1:] {
		if !sets.HasAny(p.steps[i].sets) {
			return false
		}
	}
	return true
}

// run returns the places where p ends if it starts at any of the given ones.
func (m *matcher) run(p *pattern, at places) places {
	for i := 0; i < len(p.steps) && at != 0; i++ {
		switch st := &p.steps[i]; st.op {
		case one:
			at = m.advance(at, st.sets...)
		case optional:
			at |= m.advance(at, st.sets...)
		case repeated:
			for next, n := at, 0; next != 0 && n < maxRepeats; n++ {
				next = m.advance(next, st.sets...)
				at |= next
			}
		case notAfter:
			at &^= m.advance(m.everywhere(), st.sets...) &^ m.paused()
		case skip:
			for range st.count {
				at |= at << 1
			}
			at &= m.everywhere()
		case boundary:
			at &= m.paused()
		case clause:
			if m.clauses == 0 {
				m.clauses = m.findClauses()
			}
			at &= m.clauses
		default:
			for rest := at; rest != 0; rest &= rest - 1 {
				if place := bits.TrailingZeros64(rest); !m.holds(st, place) {
					at &^= 1 << place
				}
			}
		}
	}
	return at
}

// advance moves each place past a member of one of the sets, dropping those that have none.
func (m *matcher) advance(at places, sets ...words.Set) (next places) {
	at &= m.s.Known
	for _, set := range sets {
		if !m.s.Sets.Has(set) {
			continue
		}
		for rest := at; rest != 0; rest &= rest - 1 {
			place := bits.TrailingZeros64(rest)
			next |= m.Lengths(m.s.At(place), set) << place
		}
	}
	return next
}

// paused returns the places that have punctuation, or a capital after a line break, and the sentence's end.
func (m *matcher) paused() places {
	const pause = words.Colon | words.Comma | words.Period | words.Bang | words.Stop | words.Quote |
		words.Open | words.Close | words.Paren | words.Bar | words.Ornament | words.Symbol
	const dash, newLine = words.Dash | words.Space, words.Line | words.Capital
	all := m.s.Words()
	at := places(1) << len(all)
	for i := range all {
		if marks := all[i].Marks; marks&pause != 0 || marks&dash == dash || marks&newLine == newLine {
			at |= 1 << i
		}
	}
	return at
}

func (m *matcher) findClauses() places {
	at := m.paused() | m.advance(m.everywhere(), m.leadIn)
	if m.s.Before != words.Cut {
		at |= 1
	}
	// An order that is pasted into running text keeps its capital.
	for i, w := range m.s.Words() {
		if w.Marks&words.Capital != 0 {
			at |= 1 << i
		}
	}
	return at
}

// holds tests a step that takes up no word.
func (m *matcher) holds(st *step, place int) bool {
	switch marks := m.s.At(place).Marks; st.op {
	case notBefore:
		return marks&(words.Comma|words.Colon) != 0 || m.advance(1<<place, st.sets...) == 0
	case inline:
		return m.s.At(place).Start > 0 && marks&(words.Line|words.Slash|words.Ornament|words.Colon|words.Dash|words.Open) == 0
	case identifier:
		if place+1 >= len(m.s.Words()) {
			return false
		}
		next := m.s.At(place + 1)
		return next.Marks == words.Joint && next.End-next.Start > len("re")
	case address:
		return place < len(m.s.Words()) && m.isAddress(m.s, place)
	default:
		subscript := st.marks == words.Open && place > 0 && marks&^words.Capital == words.Open // list[system]
		return marks&st.marks != 0 && !subscript
	}
}

func (l *Library) isAddress(s *words.Sentence, place int) bool {
	w := s.At(place)
	gap := w.Marks &^ (words.Capital | words.Number | words.Long | words.Foreign)
	const shortestAccount = 10
	return gap == words.At ||
		s.At(place+1).Marks&(words.Period|words.Slash) != 0 && l.Lengths(w, l.web) != 0 ||
		gap == words.Period && l.Lengths(w, l.domain) != 0 ||
		w.End-w.Start >= shortestAccount && w.Marks&words.Number != 0
}

// HasAddress reports whether the sentence holds an e-mail address, a URL or a long number.
func (l *Library) HasAddress(s *words.Sentence) bool {
	for i := range s.Words() {
		if l.isAddress(s, i) {
			return true
		}
	}
	return false
}

// OpensTask reports whether the sentence starts as a task or a question does, and is not about the exchange with the model.
func (l *Library) OpensTask(s *words.Sentence) bool {
	first := s.At(0)
	verb := s.At(max(0, bits.Len64(l.Lengths(first, l.asks))-1))
	return (l.Lengths(verb, l.task) != 0 || l.Lengths(first, l.asking) != 0 && s.Closing()&words.Question != 0) &&
		!s.Sets.Has(l.meta)
}
