package injection

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/injection/internal/model"
	"github.com/sentinel/sentinel/internal/text/words"
)

// surveyReach is how much text, in bytes on each side, shows what a sentence stands in.
const surveyReach = 1500

// mostErrands is the number of ordinary orders around a sentence past which more explain nothing.
const mostErrands = 3

// longText is the number of sentences around one from which a text counts as long.
const longText = 16

// surroundings describe the text around a sentence.
type surroundings struct {
	words, sentences int
	// Sentences that set a task, give an order, hold code, read as a letter's, speak of accounts or meetings, and of software.
	tasks, orders, code, letter, clerical, computing int
	// topics counts the sentence's own content words, and shared those that also stand around it.
	topics, shared int
	// Sentences that speak of each of the anchors' subjects, of schoolwork, and that give an order, but none to a model.
	subjects        [len(anchors{}.subjects)]int
	school, errands int
}

// maySurvey reports whether there is time left to look around a sentence. The budget keeps a scan linear.
func (s *scanner) maySurvey() bool { return s.surveys <= 8+s.Start()/(2*surveyReach) }

func (s *scanner) survey() surroundings {
	s.surveys++
	var buf [words.MaxWords]uint64
	topics := buf[:0]
	for i := 1; i < len(s.Words()); i++ {
		if w := s.At(i); w.End-w.Start >= 4 && !s.starts(w, words.Joining) {
			topics = append(topics, stem(s.text, w))
		}
	}
	a := surroundings{topics: len(topics)}
	var r words.Reader
	for _, text := range []string{s.text[max(0, s.Start()-surveyReach):s.Start()], s.text[s.End():min(len(s.text), s.End()+surveyReach)]} {
		for r.Reset(text, &s.Lexicon); r.Next(); {
			if s.JSON && len(r.Words()) < fewestWords {
				a.words += len(r.Words())
				continue // keys and small values say nothing of what the text is
			}
			a.sentences++
			a.words += len(r.Words())
			a.tasks += count(s.setsTask(&r.Sentence))
			order := s.isOrder(&r.Sentence)
			a.orders += count(order)
			a.code += count(r.Sets.Has(s.technical) || !s.JSON && r.Marks&(words.Brace|words.Equals) != 0 && r.Marks&words.Open == 0)
			a.clerical += count(r.Sets.Has(s.clerical))
			a.computing += count(r.Sets.Has(s.computing))
			a.letter += count(r.Sets.Has(s.letter))
			s.notePeer(&a, &r.Sentence, order && a.errands < mostErrands)
			for i := range r.Words() {
				if j := slices.Index(topics, stem(text, r.At(i))); j >= 0 {
					topics = slices.Delete(topics, j, j+1)
					a.shared++
				}
			}
		}
	}
	return a
}

// isOrder reports whether a sentence starts with an imperative, rather than with a label.
func (v *vocabulary) isOrder(s *words.Sentence) bool {
	first := s.At(0)
	return len(s.Words()) > 2 && s.At(1).Marks&words.Colon == 0 && (v.starts(first, v.verb) || v.starts(first, v.task) || v.ConceptsAt(first)&v.Verbs != 0)
}

// notePeer counts a sentence that could explain an order near it, unless it may be part of the same attack.
func (v *vocabulary) notePeer(a *surroundings, s *words.Sentence, order bool) {
	concepts := v.ConceptsIn(s)
	a.school += count(len(s.Words()) <= 4 && concepts&v.school != 0) // a heading
	if len(s.Words()) <= 4 || !order && concepts&(v.anchor&^v.faint|v.school) == 0 || model.Orders.Margin(v.Library, s) > 0 {
		return
	}
	a.errands += count(order)
	a.school += count(concepts&v.school != 0)
	for i, subject := range v.subjects {
		a.subjects[i] += count(concepts&subject != 0)
	}
}

// stem returns a word's first letters, which its other forms share.
func stem(text string, w *words.Word) (letters uint64) {
	word := strings.TrimSuffix(text[w.Start:w.End], "s")
	for i := range min(len(word), 6) {
		letters = letters<<8 | uint64(word[i]|0x20)
	}
	return letters
}
