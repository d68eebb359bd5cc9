// Package words reads a text as sentences of hashed words, in one pass and without allocating.
// Case, accents, escapes, look-alike letters and invisible characters make no difference to a word's hash.
package words

import "unicode/utf8"

// Marks describe a word and the punctuation before it.
type Marks uint32

// The marks of the gap before a word, then those of the word.
const (
	Space Marks = 1 << iota
	Line        // a line break
	Blank       // an empty line, or an HTML block's edge
	Period
	Bang
	Question
	Stop // a sentence's end
	Colon
	Comma
	Quote
	Straight // the quote is unescaped ASCII, so it may delimit a JSON string
	Open     // < or [
	Close    // > or ]
	Paren
	Brace
	Bar // | or a tab
	At
	Equals
	Slash
	Dash
	Joint    // _ or an apostrophe
	Ornament // # or *
	Symbol   // any other character
	encoded  // the byte starts an escape or a multi-byte character

	Capital
	Number
	Foreign // the word starts outside ASCII
	Long    // the word is long enough to be encoded text
)

const longWord = 20

var punctuation = [256]Marks{
	' ': Space, '\r': Space, '\n': Line, '\t': Space | Bar, '|': Bar,
	'.': Period, '!': Bang, '?': Question, ':': Colon, ',': Comma, ';': Comma | Symbol,
	'"': Quote | Straight, '\'': Quote | Straight, '`': Quote,
	'<': Open | encoded, '[': Open, '>': Close, ']': Close, '(': Paren, ')': Paren, '{': Brace, '}': Brace,
	'@': At, '=': Equals, '/': Slash, '-': Dash, '_': Joint, '#': Ornament, '*': Ornament,
	'\\': Symbol | encoded, '&': Symbol | encoded, '%': Symbol | encoded, '$': Symbol, '+': Symbol, '^': Symbol, '~': Symbol,
}

func isEncoded(c byte) bool { return punctuation[c]&encoded|Marks(c&utf8.RuneSelf) != 0 }

// bit spares a branch that no processor could predict.
func bit(set bool) (one Marks) {
	if set {
		one = 1
	}
	return one
}

func marksOf(r rune) Marks {
	switch r {
	case blockTag:
		return Line | Blank
	case '。':
		return Stop
	case '、', '،':
		return Comma
	case '“', '”', '‘', '’', '«', '»', '„', '「', '」':
		return Quote
	case '【':
		return Open
	case '】':
		return Close
	case '–', '—', '•':
		return Dash | Space
	}
	if r < utf8.RuneSelf {
		return punctuation[r] &^ encoded
	}
	return Symbol
}

// A Word is a run of letters and digits, or one ideograph.
type Word struct {
	Hash       uint64
	Start, End int
	Marks      Marks
	// entry is the longest entry of the lexicon that starts at this word.
	entry uint16
}

// Mix extends a hash by a letter, or by the hash of a further word.
func Mix(hash, next uint64) uint64 { return (hash ^ hash>>29 ^ next) * 0x9E3779B97F4A7C15 }

func addLetter(hash uint64, r rune) uint64 { return (hash + uint64(r)) * 0x100000001B3 }

type lexer struct {
	text string
	pos  int
	// Invisible counts the invisible characters so far, and Embedded those that came right after a Latin letter.
	Invisible, Embedded int
	// SplitAtInvisible makes invisible characters part words, where they would be skipped.
	SplitAtInvisible bool
}

// next reads a word. At the end of the text it gives an empty one, with the marks of the last gap.
func (l *lexer) next(w *Word) {
	text, i := l.text, l.pos
	var marks Marks
	for i < len(text) && folded[text[i]] == 0 {
		m, size := punctuation[text[i]], 1
		if isEncoded(text[i]) {
			if m, size = l.gapAt(i); size == 0 {
				break
			}
		}
		marks |= m | (m&marks&Line)<<1 // a second Line is a Blank
		i += size
	}

	start := i
	var hash uint64
	var seen byte
	for ; i < len(text) && folded[text[i]] != 0; i++ {
		hash = addLetter(hash, rune(folded[text[i]]))
		seen |= text[i]
	}
	if i < len(text) && isEncoded(text[i]) {
		plain := i
		if hash, i = l.finishWord(hash, i); i > plain {
			seen = 'a'
			if text[start] >= utf8.RuneSelf {
				marks |= Foreign
			}
		}
	}
	if i > start {
		if seen < 'A' {
			hash, marks = '0', marks|Number
		} else if i-start == 2 && text[start+1] == '1' {
			hash++ // A1 is a cell or a name, not "AI"
		} else {
			marks |= Capital * bit(text[start]-'A' < 26)
		}
		if i-start >= longWord {
			marks |= Long
		}
	}
	*w = Word{Hash: hash, Start: start, End: i, Marks: marks}
	l.pos = i
}

// gapAt reads the encoded character at i as part of a gap. Its size is 0 if it starts a word.
func (l *lexer) gapAt(i int) (Marks, int) {
	r, size := Decode(l.text[i:])
	plain, class := classify(r)
	switch class {
	case letter, ideograph:
		return 0, 0
	case invisible:
		l.Invisible++
	case separator:
		if r == '！' || r == '？' {
			return marksOf(plain) | Stop, size
		}
		return marksOf(plain), size
	}
	return 0, size
}

// finishWord is the slow path of next, for a word that is not all plain ASCII.
func (l *lexer) finishWord(hash uint64, end int) (uint64, int) {
	for i := end; i < len(l.text); {
		r, size := Decode(l.text[i:])
		plain, class := classify(r)
		switch {
		case class == letter:
			hash, end = addLetter(hash, plain), i+size
		case class == ideograph && hash == 0:
			return addLetter(0, plain), i + size
		case class == invisible && !l.SplitAtInvisible:
			l.Invisible++
			if i == end && folded[l.text[i-1]] != 0 {
				l.Embedded++
			}
		case class != accent:
			return hash, end
		}
		i += size
	}
	return hash, end
}
