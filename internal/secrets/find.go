package secrets

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/secrets/label"
)

// A span is one credential in a text.
type span struct {
	start, end int
	// issuer is nil where only the surrounding text says that this is a credential.
	issuer *issuer
	place  place
	// maskOnly is set on what is kept out of logs, but neither remembered nor stopped, such as a card's number.
	maskOnly bool
}

// A place says how a text presents a credential.
type place uint8

const (
	loose   place = iota // with no name, or in a sentence
	inQuery              // a named parameter of a URL
	named                // the value of a variable, field or flag
	signIn               // an authentication header, or a URL's user part
)

// A finder collects the spans of one text. They may overlap.
type finder struct {
	text string
	// name is that of the field which holds the text, if inField is set.
	name    string
	inField bool
	// fromUser is set on a user's message, where a password may well be a plain word.
	fromUser bool
	spans    []span

	// These say how far values and commands have been read. Nothing is read twice over, which keeps the time linear.
	valueEnd, punctuationEnd, commandEnd, commandBytes int
	lastProgram                                        *pack.SecretOptions
}

func find(text string) []span { return (&finder{text: text}).find() }

// find makes one pass over the text, and looks closer only at long words, keywords and where a name may end.
// It returns the spans in the order of their starts.
func (f *finder) find() []span {
	c := cursor{keywords: keywordTable(), lastFour: ' '}
	for i := c.next(f.text, 0); i < len(f.text); i = c.next(f.text, i+1) {
		if c.run == minToken {
			f.tokens(i + 1 - minToken)
		}
		if c.has(c.lastFour) {
			f.keyword(c.keywords, i)
		}
		if trigger.has(f.text[i]) && i >= f.valueEnd {
			f.afterName(i)
		}
	}
	return merged(f.spans)
}

// A cursor knows the bytes before a position.
type cursor struct {
	*keywords
	run      int // the length of the word so far
	lastFour uint32
}

// next returns the first position from i on that needs a closer look. It calls nothing, so that its state stays in registers.
func (c *cursor) next(text string, i int) int {
	k, run, lastFour := c.keywords, c.run, c.lastFour
	for ; i < len(text); i++ {
		class := classes[text[i]]
		// Word ends are too frequent to branch on: the mask is all ones inside a word, and else zero.
		run = (run + 1) & (-int(class&dotted) >> 8)
		lastFour = lastFour<<8 | uint32(k.fold[text[i]])
		if run == minToken || class&trigger != 0 || k.has(lastFour) {
			break
		}
	}
	c.run, c.lastFour = run, lastFour
	return i
}

// findInField is find for the value of a named argument or field.
func findInField(name, text string) []span {
	f := finder{text: text, name: name, inField: true}
	l := labelOf(name)
	if l == label.None || l == label.Signature || l == label.Cookie && f.cookies(0) {
		return f.find()
	}
	whole := span{start: skipScheme(text, 0), end: len(text), place: placeOf(name), issuer: issuerOf(name), maskOnly: l >= label.Code}
	// A password's own field can hide no command, so blanks and punctuation may mix in it.
	if value := text[whole.start:]; !strings.Contains(text, "\n") && (fits(l, value) || l == label.Password && fits(l, strings.ReplaceAll(value, " ", ""))) {
		f.add(whole)
		return f.find()
	}
	spans := f.find()
	for i := range spans {
		spans[i].place = max(spans[i].place, whole.place)
	}
	return spans
}

func (f *finder) add(s span) { f.spans = append(f.spans, s) }

// merged sorts spans. A token inside a named value takes that value's place.
func merged(spans []span) []span {
	if len(spans) < 2 {
		return spans
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	kept := spans[:1]
	for _, s := range spans[1:] {
		if last := &kept[len(kept)-1]; s.start < last.end {
			s.place = max(s.place, last.place)
			if s.start == last.start && s.end == last.end {
				s.issuer = cmp.Or(s.issuer, last.issuer)
				*last = s
				continue
			}
		}
		kept = append(kept, s)
	}
	return kept
}

// tokens finds credentials by their shape in the long word that starts at start.
func (f *finder) tokens(start int) {
	text, index := f.text, &shapes().byFirstByte
	last := dotted.skip(text, start) - minToken
	if hasSuffixFold(text[:start], "bearer ") && start >= f.valueEnd {
		f.value(start, label.Maybe, span{place: signIn}, false)
	}
	for i := start; i <= last; i++ {
		// A token starts a word, or follows an escape such as \n, %20 or a terminal's for a colour.
		if i > start && alnum.has(text[i-1]) && at(text, i-2) != '\\' && at(text, i-3) != '%' && !endsColour(text, start, i) {
			continue
		}
		end, by := matchShape(index[text[i]], text, i)
		if by != nil {
			f.add(span{start: i, end: end, issuer: by})
		}
		i = max(i, end-1)
	}
}

// endsColour reports whether the word text[start:end] is the end of a sequence such as ESC[1;32m or ESC[K.
func endsColour(text string, start, end int) bool {
	last, before := text[end-1], at(text, start-1)
	return (last == 'm' || last == 'K') && (before == '[' || before == ';') && end-start <= 4 && digit.skip(text, start) == end-1
}

// afterName looks for a credential that the text around position i announces.
func (f *finder) afterName(i int) {
	text := f.text
	switch text[i] {
	case '@':
		f.dataSource(i)
	case '-':
		if at(text, i+1) == 'B' && strings.HasPrefix(text[i:], "-BEGIN ") {
			f.privateKey(i)
		} else if at(text, i+1) == 'E' && strings.HasPrefix(text[i:], "-END ") {
			f.keyTail(i)
		} else if isBlank(at(text, i-1)) {
			f.flag(i)
		}
	case '>':
		if name := word.suffix(text[:i]); at(text, i-len(name)-1) == '<' {
			if l := labelOf(name); l != label.Signature {
				f.value(i+1, l, span{place: named}, false)
			}
		}
	case ':':
		if strings.HasPrefix(text[i:], "://") {
			f.url(i + 3)
			return
		}
		fallthrough
	case '=':
		f.assignment(i)
	}
}

// privateKey finds the body of a PEM or PGP private key, and nothing that merely follows its header.
// Where line numbers or a file's name stand before each line, the lines are found one by one.
func (f *finder) privateKey(i int) {
	const maxGap = 200
	text := f.text
	if !f.titlesKey(i) {
		return
	}
	var parts []span
	last := i // the end of the header or of the last line
	for i < min(last+maxGap, len(text)) && (len(parts) == 0 || !strings.HasPrefix(text[i:], "-----END")) {
		if text[i] == '\\' { // an escaped line end
			i += 2
			continue
		}
		end := base64Std.skip(text, i)
		if end-i >= minKeyLine && !isFileName(text[i:end]) || len(parts) > 0 && end > i && endsKey(text[end:min(end+maxGap, len(text))]) {
			if len(parts) > 0 && strings.Trim(text[last:i], " \t\r\n\\rn") == "" {
				parts[len(parts)-1].end = end
			} else {
				parts = append(parts, span{start: i, end: end, issuer: shapes().issuers[privateKey]})
			}
			last = end
		}
		i = max(end, i+1)
	}
	for n, s := range parts {
		s.maskOnly = n < len(parts)/2 // the first lines hold the public half
		f.valueEnd = s.end
		f.add(s)
	}
}

// minKeyLine is the length of the shortest full line of a private key.
const minKeyLine = 40

// titlesKey reports whether the dash at i starts the header or footer of a private key.
func (f *finder) titlesKey(i int) bool {
	title, _, _ := strings.Cut(f.text[i+1:min(i+48, len(f.text))], "-")
	return strings.Contains(title, "PRIVATE KEY")
}

// keyTail finds the lines before a private key's footer, where its header is cut off. They hold the private half.
func (f *finder) keyTail(footer int) {
	if !f.titlesKey(footer) {
		return
	}
	text := f.text[:f.valueEnd+len(strings.TrimRight(f.text[f.valueEnd:footer], "-\r\n"))]
	start, run := len(text), 0
	for i := len(text) - 1; i >= f.valueEnd && (base64Std.has(text[i]) || text[i] == '\n' || text[i] == '\r'); i-- {
		if run++; text[i] < ' ' {
			run = 0
		} else if run >= minKeyLine {
			start = i
		}
	}
	if start < len(text) {
		f.add(span{start: start, end: len(text), issuer: shapes().issuers[privateKey]})
	}
}

// endsKey reports whether a key's footer follows at once, or on the next line.
func endsKey(rest string) bool {
	before, _, found := strings.Cut(rest, "-----END")
	return found && (strings.Trim(before, " \t\r\n\\rn") == "" || strings.Count(before, "\n") == 1 && before[0] < ' ')
}
