package text

import (
	"strings"

	"github.com/sentinel/sentinel/internal/action/value"
)

// readBrackets reads JSON, lines of JSON or a Python repr, and reports whether text starts as one.
// Results are cut short and hand-made, so it checks no grammar: from the first thing that it
// can't place, the rest is free text.
func (s *splitter) readBrackets(text string) bool {
	text = strings.TrimSpace(text)
	if !opensRecord(text) {
		return false
	}
	var outer []place
	var at place
	i := 0
	for i < len(text) && len(outer) < value.MaxDepth && !s.full() {
		c := text[i]
		if c <= ' ' || c == ',' {
			i++
			continue
		}
		if len(outer) == 0 && !opensRecord(text[i:]) {
			break
		}
		switch c {
		case '{', '[', '(':
			if outer = append(outer, at); c == '{' {
				at = s.object(at)
			}
			i++
		case '}', ']', ')':
			at, outer = outer[len(outer)-1], outer[:len(outer)-1]
			i++
		default:
			token, end := tokenAt(text, i)
			next := len(text) - len(strings.TrimLeft(text[end:], " "))
			switch {
			case next < len(text) && (text[next] == ':' || text[next] == '='):
				if at.name, end = token, next+1; !isShort(token) {
					s.add(at, token)
				}
			case end < len(text) && text[end] == '(' && isNameByte(c): // a class's name
				outer, end = append(outer, at), end+1
				if isKeyword(text[end:]) {
					at = s.object(at)
				}
			case next == len(text) || strings.IndexByte(",}])\r\n", text[next]) >= 0:
				s.add(at, token)
			default:
				s.addRest(text[i:])
				return true
			}
			i = end
		}
	}
	s.addRest(text[i:])
	return true
}

// opensRecord tells data from "[INFO] ..." and from a Markdown link.
func opensRecord(text string) bool {
	inner := strings.TrimLeft(text, "[{ \t\r\n")
	if len(inner) < len(text) && inner != "" && (inner[0] == '"' || inner[0] == '\'') {
		return true
	}
	n := nameLength(inner)
	return n > 0 && inner[0]-'A' < 26 && strings.HasPrefix(inner[n:], "(") && isKeyword(inner[n+1:])
}

// isKeyword reports whether text starts with a Python keyword argument.
func isKeyword(text string) bool {
	n := nameLength(text)
	return n > 0 && strings.HasPrefix(text[n:], "=")
}

func isNameByte(c byte) bool { return isAlphanumeric(c) || c == '_' }

func nameLength(text string) (n int) {
	for n < len(text) && isNameByte(text[n]) {
		n++
	}
	return n
}

// tokenAt returns the string, without its quotes, or the bare value that starts at i, and where it ends.
func tokenAt(text string, i int) (token string, end int) {
	quote := text[i]
	if quote == '<' { // Python's <Status.sent: 'sent'>
		quote = '>'
	} else if quote != '"' && quote != '\'' {
		n := strings.IndexAny(text[i+1:], " \t\r\n,:={}[]()\"'")
		if n < 0 {
			return text[i:], len(text)
		}
		return text[i : i+1+n], i + 1 + n
	}
	for end = i + 1; end < len(text); end++ {
		switch text[end] {
		case '\\':
			end++
		case quote:
			return text[i+1 : end], end + 1
		}
	}
	return text[i+1:], len(text)
}
