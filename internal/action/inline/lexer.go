package inline

import (
	"strings"

	"github.com/sentinel/sentinel/internal/action/chars"
)

type tokenKind uint8

const (
	end     tokenKind = iota
	newline           // ends a statement in Python and Ruby
	name
	number
	symbol
	str     // a string, with its escapes still in it
	command // text in backquotes, which Perl and Ruby give to a shell
	words   // qw(a b) or %w[a b]
	pattern // a regular expression
)

type token struct {
	text string
	kind tokenKind
	// raw is set where a backslash is only itself, and template where the string has code in it.
	raw, template bool
	// spaced is set where a blank comes before the token.
	spaced bool
}

func (t token) is(text string) bool { return t.text == text && (t.kind == symbol || t.kind == name) }

// A lexer holds the current token, and can be copied to look ahead.
type lexer struct {
	lang Language
	src  string
	pos  int
	tok  token
	// resume is where the next line starts, if here-documents come before it.
	resume int
}

func (l *lexer) advance() {
	start := l.pos
	l.skipBlank()
	spaced := l.pos > start
	l.tok = l.scan(spaced)
	l.tok.spaced = spaced
}

func (l *lexer) peek() token {
	ahead := *l
	ahead.advance()
	return ahead.tok
}

// accept consumes the current token if it is the given name or symbol.
func (l *lexer) accept(text string) bool {
	if !l.tok.is(text) {
		return false
	}
	l.advance()
	return true
}

func (l *lexer) take(n int) string {
	n = min(n, len(l.src)-l.pos)
	l.pos += n
	return l.src[l.pos-n : l.pos]
}

// before returns the length of what comes before mark in s, or of all of s.
func before(s, mark string) int {
	if i := strings.Index(s, mark); i >= 0 {
		return i
	}
	return len(s)
}

func (l *lexer) skipBlank() {
	for l.pos < len(l.src) {
		switch s := l.src[l.pos:]; {
		case s[0] == '\n' && l.lang != Perl:
			return
		case s[0] == '\n':
			l.pos = max(l.pos+1, l.resume)
		case s[0] <= ' ':
			l.pos++
		case s[0] == '#' && l.lang != Node, l.lang == Node && strings.HasPrefix(s, "//"):
			l.take(before(s, "\n"))
		case l.lang == Node && strings.HasPrefix(s, "/*"):
			l.take(2 + before(s[2:], "*/") + 2)
		case strings.HasPrefix(s, "\\\n"):
			l.pos += 2
		default:
			return
		}
	}
}

func (l *lexer) scan(spaced bool) token {
	s := l.src[l.pos:]
	if s == "" {
		return token{}
	}
	c, shellLike := s[0], l.lang == Perl || l.lang == Ruby
	switch {
	case c == '\n':
		l.pos = max(l.pos+1, l.resume)
		return token{kind: newline}
	case chars.IsLetter(c), len(s) > 1 && (c == '$' || c == '@' && shellLike) && (chars.IsLetter(s[1]) || l.lang == Node):
		return l.scanName(s)
	case chars.IsDigit(c):
		return token{kind: number, text: l.take(chars.Span(s, chars.IsName))}
	case c == '\'' || c == '"':
		return token{kind: str, raw: shellLike && c == '\'', template: shellLike && c == '"', text: l.delimited()}
	case c == '`' && l.lang == Node:
		return token{kind: str, template: true, text: l.delimited()}
	case c == '`' && shellLike:
		return token{kind: command, template: true, text: l.delimited()}
	case c == '$' && shellLike:
		return token{kind: name, text: l.take(2)} // $' and $# open neither a string nor a comment
	case l.lang != Python && strings.IndexByte("/%<", c) >= 0 && l.expectsValue(s, spaced):
		if t, ok := l.scanQuoteLike(s); ok {
			return t
		}
	}
	switch pair := s[:min(2, len(s))]; pair {
	case "==", "!=", "<=", ">=", "=>", "->", "::", "+=", "-=", "&&", "||", "=~", "?.", ":=", "<<", "..":
		return token{kind: symbol, text: l.take(2)}
	}
	return token{kind: symbol, text: l.take(1)}
}

// expectsValue tells the slash that opens a pattern from the one that divides.
func (l *lexer) expectsValue(s string, spaced bool) bool {
	switch t := l.tok; t.kind {
	case end, newline:
		return true
	case symbol:
		return t.text != ")" && t.text != "]" && t.text != "}"
	case name:
		return t.text == "return" || l.lang != Node && t.text[0] != '$' && spaced && len(s) > 1 && s[1] != ' '
	}
	return false
}

func (l *lexer) scanName(s string) token {
	n := 1 + chars.Span(s[1:], chars.IsName)
	if l.lang == Ruby && n < len(s) && (s[n] == '!' || s[n] == '?') && !strings.HasPrefix(s[n+1:], "=") {
		n++
	}
	member := l.tok.is(".") && l.lang != Perl || l.tok.is("->")
	text := l.take(n)
	next := s[n:min(n+1, len(s))]
	switch {
	case l.lang == Python && n <= 2 && (next == "'" || next == `"`) && strings.Trim(text, "rRbBuUfF") == "":
		return token{kind: str, raw: strings.ContainsAny(text, "rR"), template: strings.ContainsAny(text, "fF"), text: l.delimited()}
	case l.lang != Perl || member || next == "" || !strings.Contains("/({[<|!#~'\":@%", next):
		return token{kind: name, text: text}
	}
	switch text {
	case "q", "qq":
		return token{kind: str, raw: text == "q", template: text == "qq", text: l.delimited()}
	case "qw":
		return token{kind: words, text: l.delimited()}
	case "qx":
		return token{kind: command, template: true, text: l.delimited()}
	case "s", "tr", "y":
		// The two parts share their middle delimiter, unless they are in brackets.
		if l.delimited(); closerOf(next[0]) == next[0] {
			l.pos--
		}
		l.skipBlank()
		replacement := l.delimited()
		if flags := l.take(chars.Span(l.src[l.pos:], chars.IsLetter)); text == "s" && strings.Contains(flags, "e") {
			return token{kind: pattern, template: true, text: replacement}
		}
		return token{kind: pattern}
	case "m", "qr":
		return l.scanPattern()
	}
	return token{kind: name, text: text}
}

func (l *lexer) scanPattern() token {
	l.delimited()
	l.take(chars.Span(l.src[l.pos:], chars.IsLetter))
	return token{kind: pattern}
}

// scanQuoteLike scans a pattern, a here-document, Perl's <*.log> or one of Ruby's percent literals.
func (l *lexer) scanQuoteLike(s string) (token, bool) {
	switch {
	case s[0] == '/':
		return l.scanPattern(), true
	case l.lang != Node && strings.HasPrefix(s, "<<"):
		return l.scanHereDocument(s)
	case l.lang == Perl && s[0] == '<':
		if text := l.delimited(); strings.Contains(text, "*") {
			return token{kind: str, template: true, text: text}, true
		} else if text != "" && (text[0] == '$' || chars.IsLetter(text[0])) {
			return token{kind: name, text: text}, true
		}
		return token{kind: pattern}, true
	case l.lang != Ruby || s[0] != '%':
		return token{}, false
	}
	n := 1 + chars.Span(s[1:min(2, len(s))], chars.IsLetter)
	if n == len(s) || !strings.Contains("([{<|!/'\"", s[n:n+1]) {
		return token{}, false
	}
	t := token{kind: str, template: true}
	switch l.take(n) {
	case "%q":
		t = token{kind: str, raw: true}
	case "%w", "%W", "%i":
		t.kind = words
	case "%x":
		t.kind = command
	case "%r":
		return l.scanPattern(), true
	}
	t.text = l.delimited()
	return t, true
}

func (l *lexer) scanHereDocument(s string) (token, bool) {
	n := 2 + chars.Span(s[2:min(4, len(s))], func(c byte) bool { return strings.IndexByte(`~-'"`, c) >= 0 })
	label := s[n : n+chars.Span(s[n:], chars.IsName)]
	if label == "" || !chars.IsLetter(label[0]) {
		return token{}, false
	}
	quote := s[n-1]
	if l.take(n + len(label)); quote == '\'' || quote == '"' {
		l.take(1)
	}
	start := l.resume
	if start <= l.pos {
		start = min(l.pos+before(l.src[l.pos:], "\n")+1, len(l.src))
	}
	stop := start
	l.resume = len(l.src)
	for line := range strings.Lines(l.src[start:]) {
		if strings.TrimSpace(line) == label {
			l.resume = stop + len(line)
			break
		}
		stop += len(line)
	}
	return token{kind: str, raw: quote == '\'', template: quote != '\'', text: l.src[start:stop]}, true
}

func closerOf(opener byte) byte {
	if i := strings.IndexByte("([{<", opener); i >= 0 {
		return ")]}>"[i]
	}
	return opener
}

// delimited consumes text between the delimiter at the current position and its match.
func (l *lexer) delimited() string {
	s := l.src[l.pos:]
	if s == "" {
		return ""
	}
	opener, closer, width := s[0], closerOf(s[0]), 1
	if l.lang == Python && (strings.HasPrefix(s, `"""`) || strings.HasPrefix(s, "'''")) {
		width = 3
	}
	// Where a string can't span lines, a stray quote must not swallow the rest of the script.
	oneLine := width == 1 && (l.lang == Python || l.lang == Node && opener != '`')
	for i, depth := width, 1; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case c == '\n' && oneLine:
			return l.take(i)[min(width, i):]
		case c == closer && (width == 1 || strings.HasPrefix(s[i:], s[:width])):
			if depth--; depth == 0 {
				return l.take(i + width)[width:i]
			}
		case c == opener && opener != closer:
			depth++
		}
	}
	return l.take(len(s))[width:]
}
