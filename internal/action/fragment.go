package action

import (
	"encoding/json"
	"fmt"
	"strings"
)

// unseen stands for the parts of a host's settings that an edit does not show. Any of them may be
// Sentinel's hook, so an edit that moves or changes one counts as touching that.
const unseen = "sentinel"

// surroundings returns the text to put before and after a piece of JSON to make an object of it.
// A key that the piece does not show is empty.
func surroundings(piece string) (head, tail string) {
	if piece = strings.TrimSpace(piece); piece == "" {
		return "", ""
	}
	closed, open := unmatchedBrackets(piece)
	if len(closed)+len(open) > MaxDepth {
		return "", ""
	}
	n := 0
	filler := func(bracket byte) string {
		if n++; bracket == '{' {
			return fmt.Sprintf("%q:%d", unseen, n)
		}
		return fmt.Sprintf(`"%s%d"`, unseen, n)
	}
	for _, outer := range []string{"{", "{["} {
		head, tail = "", ""
		for i, bracket := range []byte(outer + closed) {
			if head += string(bracket) + filler(bracket) + ","; bracket == '{' && i+1 < len(outer+closed) {
				head += `"":`
			}
		}
		for _, bracket := range []byte(outer + open) {
			tail = "," + filler(bracket) + string(bracket+('}'-'{')) + tail // ']' is as far from '['
		}
		if strings.ContainsAny(piece[:1], ",]}") {
			head = strings.TrimSuffix(head, ",")
		}
		if strings.ContainsAny(piece[len(piece)-1:], ",[{") {
			tail = tail[1:]
		}
		if json.Valid([]byte(head + piece + tail)) {
			break
		}
	}
	return head, tail
}

// unmatchedBrackets returns the opening brackets, outermost first, of what a piece of JSON closes
// without opening it, and of what it leaves open.
func unmatchedBrackets(piece string) (closed, open string) {
	quoted := false
	for i := 0; i < len(piece) && len(closed)+len(open) <= MaxDepth; i++ {
		switch c := piece[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{', c == '[':
			open += string(c)
		case c != '}' && c != ']':
		case open != "":
			open = open[:len(open)-1]
		default:
			closed = string(c-('}'-'{')) + closed
		}
	}
	return closed, open
}
