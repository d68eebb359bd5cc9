package secrets

import (
	"strings"

	"github.com/sentinel/sentinel/internal/pack"
)

// bounds returns the extent of the value at start, without its quotes.
func (f *finder) bounds(start int) (from, to int) {
	text := f.text
	start = min(start, len(text))
	quote := at(text, start)
	if next := at(text, start+1); quote == '\\' && (next == '"' || next == '\'') {
		start, quote = start+1, next
	}
	if quote != '"' && quote != '\'' {
		to = start
		for to < len(text) && (dotted.has(text[to]) || text[to] > ' ' && !strings.ContainsRune("\"'`\\;&|<>,()[]{}", rune(text[to]))) {
			if strings.HasPrefix(text[to:], "://") {
				return start, start // an address, which is read on its own
			}
			to++
		}
		return start, to
	}
	from = start + 1
	to = from
	for to < len(text) && text[to] != quote && text[to] != '\n' {
		to++
	}
	if at(text, to) != quote {
		return from, from
	}
	if at(text, start-1) != '\\' {
		to = pastEscapedQuotes(text, to)
	}
	return from, from + len(strings.TrimRight(text[from:to], `\`))
}

// pastEscapedQuotes moves from a quote that is part of a value to the one that ends it. It
// crosses no blank or shell operator, since masking those could hide a command.
func pastEscapedQuotes(text string, quote int) int {
	for text[quote] == '"' && text[quote-1] == '\\' {
		n := strings.IndexAny(text[quote+1:], "\" \t\r\n;&|<>()`")
		if n < 0 || text[quote+1+n] != '"' {
			break
		}
		quote += 1 + n
	}
	return quote
}

// skipScheme returns the position after an authentication scheme at i, or else i.
func skipScheme(text string, i int) int {
	for _, scheme := range [...]string{"bearer ", "basic ", "token ", "api-token ", "apikey ", "bot "} {
		if hasPrefixFold(text[i:], scheme) {
			return i + len(scheme)
		}
	}
	return i
}

// pastPunctuation moves from the end of an unquoted value's first part over the parts that commas,
// brackets and operators join to it. It stops before another NAME=, and before what may be a command,
// which whoever approves the call must see.
func (f *finder) pastPunctuation(to int) int {
	const joints = ",()[]{}&;|"
	text := f.text
	for at(text, to-1) != '$' {
		start := to
		for start < len(text) && (strings.IndexByte(joints, text[start]) >= 0 ||
			text[start] == '\\' && strings.IndexByte(joints+"!#*", at(text, start+1)) >= 0) { // escaped for a shell
			start++
		}
		if next := at(text, start); start == to || next == '"' || next == '\'' || next == '\\' {
			break
		}
		_, end := f.bounds(start)
		part := text[start:end]
		if part == "" || part[0] == '$' || part[0] == '.' || strings.ContainsAny(strings.TrimRight(part, "="), "=:") ||
			strings.ContainsAny(text[to:start], "&;|(") && (isPlainWord(part) || isFileName(part) || isProgram(part)) {
			break
		}
		to = end
	}
	return to
}

func isProgram(name string) bool { return pack.Lookup(strings.ToLower(name)) != nil }
