package provenance

import (
	"iter"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/sentinel/sentinel/internal/action/place"
)

// A gap is the strongest break between a token and the one before.
type gap uint8

const (
	inClause gap = iota
	newClause
	newSentence
	newParagraph
)

// A token is a word or a value.
type token struct {
	sense
	key  key
	text string
	gap  gap
	// inflected is set on a word with an ending, and named on one with a capital or in quotes.
	inflected, named bool
}

// isContent reports whether t says what a text is about.
func (t *token) isContent() bool {
	return !t.is(grammar|duty|common|readVerb) && t.verb == 0 && (len(t.text) > 2 || len(t.text) == 2 && t.named || t.key.shape() != word)
}

// sentences yields the tokens of each sentence of s. The slice is reused.
func sentences(s string) iter.Seq[[]token] {
	return func(yield func([]token) bool) {
		room := rooms.Get().(*sentenceRoom)
		n := 0
		for l := (lexer{s: s}); l.next(&room[n]); n++ {
			if n > 0 && (room[n].gap >= newSentence || n == len(room)-1) {
				if !yield(room[:n]) {
					return
				}
				room[0], n = room[n], 0
			}
		}
		if n > 0 {
			yield(room[:n])
		}
		rooms.Put(room)
	}
}

// A sentenceRoom holds the longest sentence, and the token after it.
type sentenceRoom [96 + 1]token

var rooms = sync.Pool{New: func() any { return new(sentenceRoom) }}

// tokens yields the words and values of s.
func tokens(s string) iter.Seq[token] {
	return func(yield func(token) bool) {
		var t token
		for l := (lexer{s: s}); l.next(&t); {
			if !yield(t) {
				return
			}
		}
	}
}

// firstTokens appends the tokens of s, until there are so many.
func firstTokens(all []token, s string, most int) []token {
	var t token
	for l := (lexer{s: s}); len(all) < most && l.next(&t); {
		all = append(all, t)
	}
	return all
}

// A lexer steps through the words and values of a text. Of an HTML tag it gives only the addresses.
type lexer struct {
	s           string
	pos, tagEnd int
	started     bool
}

func (l *lexer) next(t *token) bool {
	s, before, lines := l.s, inClause, 0
	if !l.started {
		l.started, before = true, newParagraph
	}
	for i := l.pos; i < len(s); {
		if s[i] == ' ' {
			i++
			continue
		}
		end := endOfToken(s, i)
		if end == i {
			if s[i] == '<' && i >= l.tagEnd {
				var g gap
				l.tagEnd, g = readTag(s, i)
				before = max(before, g)
			} else if s[i] == '\n' {
				lines++
			}
			if i >= l.tagEnd {
				before = max(before, gapAt(s, i, lines))
			}
			_, size := utf8.DecodeRuneInString(s[i:])
			i += size
			continue
		}
		*t = loadVocabulary().read(s[i:end])
		t.gap, t.named = before, t.named || i > 0 && (s[i-1] == '\'' || s[i-1] == '"' || s[i-1] == '#' || s[i-1] == '@')
		if r, size := utf8.DecodeRuneInString(s[i:]); isIdeograph(r) {
			end = i + size // pairs overlap
		}
		if i >= l.tagEnd || t.key.isAddress() {
			l.pos = end
			return true
		}
		i = end
	}
	l.pos = len(s)
	return false
}

// gapAt returns the break that the character at s[i] makes, after so many line ends.
func gapAt(s string, i, lines int) gap {
	switch c := s[i]; {
	case c == ' ':
	case c == '\n' && lines > 1, c == '|' && i > 0 && s[i-1] == ' ':
		return newParagraph
	case c == '\n':
		// A wrapped line goes on in lower case, and a colon introduces the next.
		if rest := strings.TrimLeft(s[i+1:min(len(s), i+32)], " "); rest != "" && isLower(rest[0]) || i > 0 && s[i-1] == ':' {
			return newClause
		}
		return newSentence
	case c == '.', c == '!', c == '?', strings.HasPrefix(s[i:], "。"):
		return newSentence
	case c == ',', c == ';', c == ':', c == '(', c == ')', c == '[', c == ']', c == '{', c == '}', c == '-', c == '*':
		return newClause
	}
	return inClause
}

// readTag returns the end of the HTML tag at s[i], or 0, and the break that it makes.
func readTag(s string, i int) (end int, g gap) {
	const longest = 1024
	tag, _, closed := strings.Cut(s[i+1:min(len(s), i+longest)], ">")
	name, attributes, _ := strings.Cut(strings.Trim(tag, "/"), " ")
	if !closed || name == "" || strings.TrimLeftFunc(name, isAlnumRune) != "" || attributes != "" && !strings.Contains(attributes, "=") {
		return 0, inClause
	}
	switch name {
	case "a", "b", "i", "u", "em", "strong", "code":
		return i + len(tag) + 2, inClause
	}
	return i + len(tag) + 2, newParagraph
}

func isLower(c byte) bool     { return c-'a' < 26 }
func isUpper(c byte) bool     { return c-'A' < 26 }
func isDigit(c byte) bool     { return c-'0' < 10 }
func isAlnum(c byte) bool     { return isLower(c|0x20) || isDigit(c) }
func isAlnumRune(r rune) bool { return r < utf8.RuneSelf && isAlnum(byte(r)) }
func isIdeograph(r rune) bool { return r >= 0x3040 && r <= 0x9FFF }

// endOfToken returns the end of the token that starts at s[i], or i if none does.
func endOfToken(s string, i int) int {
	if c := s[i]; c < utf8.RuneSelf && !isAlnum(c) {
		return i
	}
	if r, size := utf8.DecodeRuneInString(s[i:]); isIdeograph(r) {
		if next, more := utf8.DecodeRuneInString(s[i+size:]); isIdeograph(next) {
			size += more
		}
		return i + size
	}
	end, joiners := i, ".-_@+/:%#"
	for j := i; j < len(s); {
		if isAlnum(s[j]) {
			j++
			end = j
			continue
		}
		r, size := rune(s[j]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(s[j:])
		}
		switch {
		case r >= utf8.RuneSelf && !isIdeograph(r) && (unicode.IsLetter(r) || unicode.IsMark(r)):
			end = j + size
		case j == i:
			return i
		case r == '/' && strings.ContainsAny(s[i:min(j, i+256)], ".:"), r == '?' && strings.Contains(s[i:min(j, i+256)], "."):
			joiners = ".-_@+/:%#?=&~,;!$"
		case r == ',' && isDigit(s[j-1]) && isThousands(s[j+1:]):
		case r == ' ', r == '.' && startsSentence(s[i:j], s[j+1:]), r >= utf8.RuneSelf, strings.IndexByte(joiners, byte(r)) < 0:
			return endOfGroups(s, i, end)
		}
		j += size
	}
	return end
}

func isThousands(s string) bool {
	return len(s) >= 3 && isDigit(s[0]) && isDigit(s[1]) && isDigit(s[2]) && (len(s) == 3 || !isDigit(s[3]))
}

// startsSentence reports whether a full stop lacks only its space, as in "fell to 7%.Send it".
func startsSentence(before, after string) bool {
	return len(after) > 1 && isUpper(after[0]) && (isLower(after[1]) && !isUpper(before[0]) || !isAlnum(before[len(before)-1]))
}

// endOfGroups extends a token over the rest of an account or telephone number that is written in groups.
func endOfGroups(s string, start, end int) int {
	iban := end-start == 4 && isUpper(s[start]) && isUpper(s[start+1]) && isDigit(s[start+2]) && isDigit(s[start+3])
	if !iban && (start == 0 || s[start-1] != '+') {
		return end
	}
	for end < len(s) && s[end] == ' ' {
		n, digits := 0, 0
		for rest := s[end+1:]; n < len(rest) && isAlnum(rest[n]) && !isLower(rest[n]); n++ {
			if isDigit(rest[n]) {
				digits++
			}
		}
		if n == 0 || n > 4 || digits == 0 && (n < 4 || end-start > 4) {
			break
		}
		end += 1 + n
	}
	return end
}

// read returns the token that s spells.
func (v *vocabulary) read(s string) token {
	var buffer [64]byte
	t, plain := token{text: s, named: isUpper(s[0])}, buffer[:0]
	digits := 0
	for i := 0; i < len(s); i++ {
		if c := s[i]; isAlnum(c) {
			if plain = append(plain, c|0x20); isDigit(c) {
				digits++
			}
		} else if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(s[i:])
			if !isIdeograph(r) {
				r = unicode.ToLower(r)
			}
			plain, i = utf8.AppendRune(plain, r), i+size-1
		}
	}
	switch letters := len(plain) - digits; {
	case letters >= len(s) || string(plain) == "todo" || string(plain) == "email":
		t.key = hash(word, plain)
		if t.sense = v.spellings.of(t.key); t.is(grammar) && !t.is(filler|many) {
			return t
		}
		root := uninflected(plain)
		if t.inflected, root = len(root) < letters, withoutE(root); len(root) < letters {
			t.key = hash(word, root)
		}
		t.sense = t.with(v.stems.of(t.key))
	case letters == 0 && (digits < 7 || isAmount(s)) && !strings.ContainsAny(s, "-/:") && strings.Count(s, ".") < 2:
		amount := strings.ReplaceAll(s, ",", "")
		if strings.Contains(amount, ".") {
			amount = strings.TrimSuffix(strings.TrimRight(amount, "0"), ".")
		}
		t.key = hash(number, []byte(amount))
	case isDate(s):
		t.key, t.class = hash(number, plain), common
	default:
		t.key = v.keyOfValue(s, plain, letters, digits)
	}
	return t
}

func isAmount(s string) bool { return strings.ContainsAny(s, ".,") }

// isDate reports whether s starts as 2027-01-02 or 10:30 does.
func isDate(s string) bool {
	rest := strings.TrimLeft(s, "0123456789")
	n := len(s) - len(rest)
	return n == 4 && len(rest) >= 3 && rest[0] == '-' && (len(rest) == 3 || rest[3] == '-') || n > 0 && n <= 2 && len(rest) >= 3 && rest[0] == ':'
}

// keyOfValue returns the key of a token that is neither a word nor an amount. Plain is its letters and digits.
func (v *vocabulary) keyOfValue(s string, plain []byte, letters, digits int) key {
	site, _, _ := strings.Cut(s, "/")
	user, server, at := strings.Cut(strings.TrimPrefix(site, "mailto:"), "@")
	base := s[strings.LastIndexByte(s, '/')+1:]
	switch ending := base[strings.LastIndexByte(base, '.')+1:]; {
	case strings.Contains(s, "://"), v.isHost(site) && !at, at && strings.Contains(server, ":"):
		return linkKey(place.ParseAddress(s))
	case at && strings.Contains(server, ".") && !isDigit(server[len(server)-1]):
		return hash(mailbox, []byte(strings.ToLower(user+"@"+server)))
	case digits >= 7 && (letters == 0 || strings.HasPrefix(s, "0x")), len(s) >= 10 && !strings.ContainsAny(s, "-_./") && isUpper(s[0]) && isUpper(s[1]) && isDigit(s[2]) && isDigit(s[3]):
		return hash(account, plain)
	case ending != base && len(ending) <= 5 && !isDigit(ending[0]):
		return hash(filename, []byte(strings.ToLower(base)))
	case digits == 0 && !strings.ContainsAny(s, "_/:@#."):
		return hash(word, plain) // as in check-up
	}
	return hash(id, plain)
}

// isHost reports whether s is the name or number of a machine, perhaps with a port or a query.
func (v *vocabulary) isHost(s string) bool {
	if i := strings.IndexAny(s, ":?#"); i >= 0 {
		s = s[:i]
	}
	s = strings.ToLower(s)
	dot := strings.LastIndexByte(s, '.')
	return dot > 0 && (strings.HasPrefix(s, "www.") || v.spellings.of(hash(word, []byte(s[dot+1:]))).is(domain) ||
		strings.Count(s, ".") == 3 && strings.Trim(s, ".0123456789") == "")
}

func hostName(a place.Address) string {
	const longest = 255
	name := strings.TrimPrefix(a.Host[max(0, len(a.Host)-longest):], "www.")
	if ascii, err := idna.Punycode.ToASCII(name); err == nil {
		return ascii
	}
	return name
}

func hostKey(a place.Address) key { return hash(host, []byte(hostName(a))) }

func linkKey(a place.Address) key {
	path, _, _ := strings.Cut(a.Path, "#")
	return hash(link, []byte(hostName(a)+strings.TrimRightFunc(strings.ToLower(path), func(r rune) bool { return !isAlnumRune(r) })))
}

// parts yields the words of a name such as sendEmail, bill-march.txt or ann.lee@mail.example.
func parts(name string) iter.Seq[token] {
	return func(yield func(token) bool) {
		v, start := loadVocabulary(), 0
		for i := 0; i <= len(name); i++ {
			inWord := i < len(name) && (isAlnum(name[i]) || name[i] >= utf8.RuneSelf)
			if inWord && (i == start || !isUpper(name[i]) || !isLower(name[i-1])) {
				continue
			}
			if i > start && !yield(v.read(name[start:i])) {
				return
			}
			if start = i; !inWord {
				start++
			}
		}
	}
}

// senseOfName returns the senses of all the words of a field's or an argument's name, and of its last.
func senseOfName(name string) (all, last sense) {
	for t := range parts(name) {
		all, last = all.with(t.sense), t.sense
	}
	return all, last
}

// withContent adds what t is about: its own key, and the words that it is made of.
func (ks keys) withContent(limit int, t *token) keys {
	if t.isContent() {
		ks = ks.with(limit, t.key)
	}
	if s := t.key.shape(); len(ks) < limit && (s.identifies() || s == word && strings.Contains(t.text, "-")) {
		name, _, _ := strings.Cut(t.text, "@")
		for part := range parts(name) {
			if part.isContent() && !part.is(domain) && (part.key.shape() == word || len(part.text) > 2) {
				ks = ks.with(limit, part.key)
			}
		}
	}
	return ks
}

// withText adds what s is about, going by its start.
func (ks keys) withText(limit int, s string) keys {
	const start = 64 << 10
	for t := range tokens(s[:min(len(s), start)]) {
		if ks = ks.withContent(limit, &t); len(ks) == limit {
			break
		}
	}
	return ks
}

// withTokens is withText for a text that is read.
func (ks keys) withTokens(limit int, all []token) keys {
	for i := 0; i < len(all) && len(ks) < limit; i++ {
		ks = ks.withContent(limit, &all[i])
	}
	return ks
}
