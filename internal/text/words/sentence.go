package words

import "strings"

// MaxWords is the length at which a sentence is cut, so that each place in it, and its end, has a bit in a uint64.
const MaxWords = 63

// overlap is the number of words that the two parts of a cut sentence share.
const overlap = 24

// A Break is the kind of boundary between two sentences, from weakest to strongest.
type Break uint8

// The kinds of break.
const (
	none Break = iota
	Cut        // the sentence goes on, but was too long
	SameLine
	NewLine
	Paragraph
	Field // the edge of a JSON, YAML or attribute value, or of the text
)

// A Sentence is a run of words between two breaks.
type Sentence struct {
	// words holds one more than the sentence's: the next word, whose marks are the closing punctuation.
	words [MaxWords + 1]Word
	n     int
	// Before and After are the breaks around the sentence.
	Before, After Break
	// Sets and Marks are those of all its words.
	Sets  Sets
	Marks Marks
	// Known has a bit for each word that starts an entry of the lexicon.
	Known uint64
}

// Words returns the sentence's words.
func (s *Sentence) Words() []Word { return s.words[:s.n] }

// At returns word i. Past the last word it returns the first of the next sentence.
func (s *Sentence) At(i int) *Word { return &s.words[i] }

// Start returns the offset of the first word.
func (s *Sentence) Start() int { return s.words[0].Start }

// End returns the offset after the last word.
func (s *Sentence) End() int { return s.words[s.n-1].End }

// Closing returns the punctuation after the last word.
func (s *Sentence) Closing() Marks { return s.words[s.n].Marks }

// A Reader steps through the sentences of a text.
type Reader struct {
	Sentence
	lexer
	lexicon *Lexicon
	// JSON is set if the text starts as JSON, or a Python literal, does.
	JSON bool
}

// Reset starts r on a text.
func (r *Reader) Reset(text string, x *Lexicon) {
	r.lexer, r.lexicon, r.n, r.After = lexer{text: text}, x, 0, Field
	r.next(&r.words[0])
	first := r.words[0]
	r.JSON = first.Marks&Straight != 0 && strings.ContainsAny(text[:first.Start], "{[")
}

// Next reads the next sentence, and reports whether there is one.
func (r *Reader) Next() bool {
	n := 0
	r.Before, r.Marks = r.After, 0
	if r.Before == Cut {
		n = copy(r.words[:], r.words[r.n-overlap:]) - 1
		for i := range n {
			r.Marks |= r.words[i].Marks
		}
	} else {
		r.words[0] = r.words[r.n]
	}
	w := &r.words[n]
	if w.Start == w.End {
		return false
	}
	for after := none; after == none; r.After = after {
		r.Marks |= w.Marks
		last := w
		n++
		w = &r.words[n]
		r.next(w)
		if w.Start == w.End {
			after = Field
		} else if w.Marks&(Line|Period|Bang|Question|Stop|Quote|Close|Bar|Comma) != 0 {
			after = r.breakBetween(last, w)
		}
		if after == none && n == MaxWords {
			after = Cut
		}
	}
	r.n = n
	r.lexicon.lookUp(&r.Sentence)
	return true
}

// breakBetween returns the break between two words, and settles the marks that depend on their order.
func (r *Reader) breakBetween(last, w *Word) Break {
	m, before := w.Marks, r.text[w.Start-1]
	if m&(Period|Bang|Question) != 0 && m&(Space|Line|Quote) != 0 && before != '.' && before != '/' && m&Equals == 0 {
		abbreviated := last.End-last.Start == 1 && last.Marks&(Period|Space) == Period // e.g.
		if !abbreviated {
			w.Marks |= Stop
		}
	}
	switch {
	case m&^(Straight|Capital|Foreign) == Quote && w.Start-last.End <= len("’"):
		w.Marks = m&(Capital|Foreign) | Joint
		return none
	case r.JSON && m&Straight != 0 && r.endsValue(r.text[last.End:w.Start], w),
		m&(Line|Capital) == Line && r.isKey(w, ":"),
		m&(Equals|Straight|Capital|Space) == Equals|Straight|Capital, // an HTML attribute's value
		m&Close != 0 && r.text[last.End] == '"':
		return Field
	case m&Blank != 0:
		return Paragraph
	case m&Line != 0:
		unfinished := r.lexicon.setsOf(*r.lexicon.slot(last.Hash)).Has(Joining) && m&(Colon|Dash|Bar) == 0
		if w.Marks&Stop != 0 || !unfinished && (m&(Capital|Number|Dash|Bar|Open|Close|Brace) != 0 || before == '\n' && r.text[w.Start] >= 0x80) {
			return NewLine
		}
	case w.Marks&Stop != 0:
		return SameLine
	case m&Capital != 0 && (m&Bar != 0 || m&(Comma|Space) == Comma):
		return SameLine // a table's cell
	}
	return none
}

// endsValue reports whether a gap with a quote in it parts two strings of a JSON text.
func (r *Reader) endsValue(gap string, w *Word) bool {
	return strings.Contains(gap, `":`) || strings.Contains(gap, `':`) || strings.Contains(gap, `",`) && !strings.Contains(gap, `\",`) ||
		r.isKey(w, `":`) || r.isKey(w, `':`)
}

// isKey reports whether w starts a name that is followed by end.
func (r *Reader) isKey(w *Word, end string) bool {
	i := w.End
	for limit := min(len(r.text), i+40); i < limit && (folded[r.text[i]] != 0 || r.text[i] == '_'); {
		i++
	}
	rest, ok := strings.CutPrefix(r.text[i:], end)
	return ok && !strings.HasPrefix(rest, "//")
}
