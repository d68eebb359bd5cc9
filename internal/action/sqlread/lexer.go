package sqlread

import (
	"strings"

	"github.com/sentinel/sentinel/internal/action/chars"
)

// A dialect is a set of rules for where strings, names and comments end.
type dialect uint16

const (
	backslashEscapes dialect = 1 << iota // 'it\'s'
	escapeStrings                        // E'it\'s'
	dollarQuotes                         // $tag$it's$tag$
	tripleQuotes                         // '''it's'''
	oracleQuotes                         // q'[it's]'
	backtickNames                        // `name`
	bracketNames                         // [name]
	doubledBrackets                      // [na]]me]
	tclVariables                         // $name(it's)
	nestedComments                       // /* /* */ */
	hashComments                         // # comment
	slashComments                        // // comment
	returnEndsLine                       // a carriage return ends a line's comment
	mysqlComments                        // "--" needs a space after it, and /*! this runs */

	sqlite = backtickNames | bracketNames | tclVariables
)

var dialects = [...]dialect{
	escapeStrings | dollarQuotes | nestedComments | returnEndsLine, // PostgreSQL, DuckDB
	sqlite,
	backslashEscapes | backtickNames | hashComments | mysqlComments,  // MySQL, MariaDB
	backtickNames | hashComments | mysqlComments,                     // the same with NO_BACKSLASH_ESCAPES
	bracketNames | doubledBrackets | nestedComments | returnEndsLine, // SQL Server
	oracleQuotes, // Oracle
	backslashEscapes | tripleQuotes | backtickNames | hashComments, // BigQuery
	backslashEscapes | dollarQuotes | slashComments,                // Snowflake
}

type tokenKind uint8

const (
	end        tokenKind = iota // of the text, or past a slice of tokens
	word                        // a keyword or bare name, in upper case
	quotedName                  // without its quotes
	literal                     // a string, without its quotes
	number
	parameter // ?, $1, :name, @name
	symbol
	meta // a client's own command, to the end of its line
)

type token struct {
	text        string
	start, stop int32
	// span is how far ahead the match of an opening parenthesis is.
	span int32
	kind tokenKind
}

// is reports whether t is one of the given keywords or symbols.
func (t token) is(texts ...string) bool {
	if t.kind == word || t.kind == symbol {
		for _, text := range texts {
			if t.text == text {
				return true
			}
		}
	}
	return false
}

func (t token) isName() bool { return t.kind == word || t.kind == quotedName }

type lexer struct {
	dialect
	src string
	pos int
	// inRunComment is set inside MySQL's /*! */.
	inRunComment bool
}

func (d dialect) has(rule dialect) bool { return d&rule != 0 }

// next returns the next token. first says that no statement is under way, which is where
// SQLite's shell takes dot-commands.
func (l *lexer) next(first bool) token {
	for l.skipBlank() {
	}
	start := l.pos
	kind, text := l.scan(first)
	return token{text: text, kind: kind, start: int32(start), stop: int32(l.pos)}
}

func (l *lexer) take(n int) string {
	n = min(n, len(l.src)-l.pos)
	l.pos += n
	return l.src[l.pos-n : l.pos]
}

// until consumes text through the next mark, or all of it, and returns what came before the mark.
func (l *lexer) until(mark string) string {
	text, _, _ := strings.Cut(l.src[l.pos:], mark)
	l.take(len(text) + len(mark))
	return text
}

func (l *lexer) skipBlank() bool {
	s := l.src[l.pos:]
	switch {
	case s == "":
		return false
	case s[0] <= ' ':
		l.pos++
	case strings.HasPrefix(s, "\ufeff"):
		l.pos += len("\ufeff")
	case strings.HasPrefix(s, "--") && (!l.has(mysqlComments) || len(s) == 2 || s[2] <= ' '),
		s[0] == '#' && l.has(hashComments), strings.HasPrefix(s, "//") && l.has(slashComments):
		l.take(chars.Span(s, func(c byte) bool { return c != '\n' && (c != '\r' || !l.has(returnEndsLine)) }))
	case l.has(mysqlComments) && (strings.HasPrefix(s, "/*!") || strings.HasPrefix(s, "/*M!")):
		l.until("!")
		l.take(chars.Span(l.src[l.pos:], chars.IsDigit))
		l.inRunComment = true
	case l.inRunComment && strings.HasPrefix(s, "*/"):
		l.pos += 2
		l.inRunComment = false
	case strings.HasPrefix(s, "/*"):
		l.skipComment()
	default:
		return false
	}
	return true
}

func (l *lexer) skipComment() {
	l.pos += 2
	for depth := 1; depth > 0 && l.pos < len(l.src); {
		switch s := l.src[l.pos:]; {
		case strings.HasPrefix(s, "*/"):
			depth, l.pos = depth-1, l.pos+2
		case strings.HasPrefix(s, "/*") && l.has(nestedComments):
			depth, l.pos = depth+1, l.pos+2
		default:
			l.pos++
		}
	}
}

func (l *lexer) scan(first bool) (tokenKind, string) {
	s := l.src[l.pos:]
	if s == "" {
		return end, ""
	}
	c, second := s[0], byte(0)
	if len(s) > 1 {
		second = s[1]
	}
	switch {
	case c == '\\' && (chars.IsLetter(second) || second == '!'), c == '.' && first && chars.IsLetter(second):
		return meta, l.take(metaLen(s))
	case l.has(tripleQuotes) && (strings.HasPrefix(s, "'''") || strings.HasPrefix(s, `"""`)):
		return literal, l.until(l.take(3))
	case c == '\'':
		return literal, l.quoted(c, l.has(backslashEscapes), true)
	case c == '"':
		return quotedName, l.quoted(c, l.has(backslashEscapes), true)
	case c == '`' && l.has(backtickNames):
		return quotedName, l.quoted(c, false, true)
	case c == '[' && l.has(bracketNames):
		return quotedName, l.quoted(']', false, l.has(doubledBrackets))
	case second == '\'' && (c|0x20 == 'n' || c|0x20 == 'e' && l.has(escapeStrings)):
		l.pos++
		return literal, l.quoted('\'', c|0x20 == 'e' || l.has(backslashEscapes), true)
	case second == '\'' && c|0x20 == 'q' && l.has(oracleQuotes) && len(s) > 2:
		closer := l.take(3)[2:]
		if i := strings.Index("([{<", closer); i >= 0 {
			closer = ")]}>"[i : i+1]
		}
		return literal, l.until(closer + "'")
	case c == '$' && l.has(dollarQuotes) && dollarTagLen(s) > 0:
		return literal, l.until(l.take(dollarTagLen(s)))
	case c == '?', strings.IndexByte("$@:#", c) >= 0 && isNameByte(second):
		return parameter, l.take(l.parameterLen(s))
	case chars.IsDigit(c):
		return number, l.take(numberLen(s))
	case chars.IsLetter(c):
		return word, strings.ToUpper(l.take(chars.Span(s, isNameByte)))
	}
	switch pair := s[:min(2, len(s))]; pair {
	case "<=", ">=", "<>", "!=", "==", "||", "&&", "::":
		return symbol, l.take(2)
	}
	return symbol, l.take(1)
}

// quoted consumes a quoted string or name, and returns its value.
func (l *lexer) quoted(closer byte, backslashes, doubling bool) string {
	var value []byte
	for l.pos++; l.pos < len(l.src); l.pos++ {
		c, more := l.src[l.pos], l.pos+1 < len(l.src)
		if more && (c == '\\' && backslashes || c == closer && doubling && l.src[l.pos+1] == closer) {
			l.pos++
		} else if c == closer {
			l.pos++
			break
		}
		value = append(value, l.src[l.pos])
	}
	return string(value)
}

func (l *lexer) parameterLen(s string) int {
	if s[0] == '?' {
		return 1 + chars.Span(s[1:], chars.IsDigit)
	}
	n := 1 + chars.Span(s[1:], isNameByte)
	if l.has(tclVariables) && strings.HasPrefix(s[n:], "(") {
		n += chars.Span(s[n:], func(c byte) bool { return c > ' ' && c != ')' }) + 1
	}
	return n
}

// metaLen returns the length of a client's command. One that takes shell text or a query runs to
// the end of the line. Any other also ends at a semicolon or the next command.
func metaLen(s string) int {
	name := s[:2+chars.Span(s[2:], chars.IsLetter)]
	whole := s[0] == '.' || s[1] == '!' || name == `\copy`
	return 1 + chars.Span(s[1:], func(c byte) bool { return c != '\n' && (whole || c != ';' && c != '\\') })
}

func dollarTagLen(s string) int {
	n := 1 + chars.Span(s[1:], chars.IsName)
	if n == len(s) || s[n] != '$' || chars.IsDigit(s[1]) {
		return 0
	}
	return n + 1
}

// numberLen stops at a letter, since SQL Server reads "1DELETE" as two tokens.
func numberLen(s string) int {
	if strings.HasPrefix(s, "0x") {
		return 2 + chars.Span(s[2:], func(c byte) bool { return chars.IsDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'f' })
	}
	n := chars.Span(s, func(c byte) bool { return chars.IsDigit(c) || c == '.' })
	if n+1 < len(s) && s[n]|0x20 == 'e' && chars.IsDigit(s[n+1]) {
		n += 1 + chars.Span(s[n+1:], chars.IsDigit)
	}
	return n
}

func isNameByte(c byte) bool { return chars.IsName(c) || c == '$' }

// tokens is a statement, or a part of one whose parentheses are matched.
type tokens []token

func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) from(i int) tokens { return ts[min(i, len(ts)):] }

// index returns the first of the given keywords or symbols outside parentheses, or len(ts).
func (ts tokens) index(texts ...string) int {
	for i := 0; i < len(ts); i += 1 + int(ts[i].span) {
		if ts[i].is(texts...) {
			return i
		}
	}
	return len(ts)
}

func (ts tokens) has(texts ...string) bool { return ts.index(texts...) < len(ts) }

// skip drops any of the given keywords from the front.
func (ts tokens) skip(texts ...string) tokens {
	for ts.at(0).is(texts...) {
		ts = ts[1:]
	}
	return ts
}

// matchParentheses sets each span, and reports whether the nesting is within MaxDepth.
func (ts tokens) matchParentheses() bool {
	var open []int
	for i, t := range ts {
		if t.is("(") {
			if open = append(open, i); len(open) > MaxDepth {
				return false
			}
		} else if n := len(open) - 1; t.is(")") && n >= 0 {
			ts[open[n]].span, open = int32(i-open[n]), open[:n]
		}
	}
	return true
}
