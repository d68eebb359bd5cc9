package secrets

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/secrets/label"
)

// sentence reads what follows a credential's name and a blank: in prose, a .netrc file, SQL or "config set NAME VALUE".
func (f *finder) sentence(name string, end int) {
	text := f.text
	l := labelOf(name)
	if strings.EqualFold(name, "key") {
		l = labelOf(text[max(0, end-16):end]) // "API key"
	}
	if l == label.None || at(name, 0) == '-' {
		return
	}
	start, stated := afterVerb(text, skipBlanks(text, end))
	backquoted := stated && at(text, start) == '`'
	if backquoted {
		start++
	}
	from, to := f.extent(start, l, stated)
	quoted := from > start
	if !quoted {
		to = from + len(strings.TrimRight(text[from:to], ".?:"))
	}
	value := text[from:to]
	s := span{start: from, end: to, issuer: issuerOf(name)}
	switch {
	case value == "", !quoted && value[0] == '-', l == label.Code && !stated && len(value) > 6:
		return
	case l == label.Code:
	case (strings.Contains(name, "_") || at(text, end-len(name)-1) == '.') && isSet(text, end):
		s.place = named
	case l != label.Password:
		if !isRandom(value) && (!stated || !isHardToGuess(value)) {
			return
		}
	case quoted && (stated || text[start] == '\''), isHardToGuess(value) && (stated || !isFileName(value)):
	case !stated || len(value) < 4:
		return
	case isPlainWord(value) && (!f.fromUser || !isChosenWord(value, text[to:])):
		return
	}
	f.accept(l, s)
}

// afterVerb returns the position after "is", "to" or "for the admin account is" at i, and whether that is there.
func afterVerb(text string, i int) (start int, stated bool) {
	const maxWords = 6
	start = i
	aside := false
	for n := range maxWords {
		end := i
		for end < len(text) && end-i < 64 && text[end] > ' ' {
			end++
		}
		w := text[i:end]
		i = skipBlanks(text, end)
		switch {
		case w == "is" || w == "is:" || w == "was" || w == "to" || w == "be" || aside && strings.HasSuffix(w, ":"):
			start, stated, aside = i, true, false
		case stated && (w == "now" || w == "still" || w == "set"):
			start = i
		case n == 0 && (w == "for" || w == "of" || w == "on" || w == "will" || w == "should"):
			aside = true
		case !aside || w == "" || strings.HasSuffix(w, "."):
			return start, stated
		}
	}
	return start, stated
}

// isSet reports whether the name that ends at end follows a word that gives it a value.
func isSet(text string, end int) bool {
	const maxName = 128
	before := text[max(0, end-maxName):end]
	return endsWithAny(before[:strings.LastIndexByte(before, ' ')+1], "set ", "setx ", "setenv ", "config ", "--global ") ||
		strings.HasSuffix(before[:strings.LastIndexByte(before, ' ')+1], "ENV ")
}

// isChosenWord tells "my password is swordfish." from "my password is wrong" and "the password is stored in a file".
func isChosenWord(value, rest string) bool {
	endsClause := !isBlank(at(rest, 0)) || strings.HasPrefix(rest, " and ")
	return endsClause && len(value) >= 6 && !endsWithAny(value, "ed", "ing", "ly", "able", "correct", "valid", "secure", "where") &&
		!slices.Contains([]string{"different", "unknown", "hidden", "forgotten", "broken", "strong", "private", "visible", "enough"}, value)
}

// identifiedBy reads SQL's IDENTIFIED [WITH plugin] BY 'password'.
func (f *finder) identifiedBy(end int) {
	i := skipBlanks(f.text, end)
	if hasPrefixFold(f.text[i:], "with ") {
		_, i = f.bounds(i + len("with "))
		i = skipBlanks(f.text, i+len(openingQuote(f.text[i:])))
	}
	if !hasPrefixFold(f.text[i:], "by ") {
		return
	}
	i = skipBlanks(f.text, i+len("by "))
	// In prose, things are identified by names and hashes.
	if from, to := f.bounds(i); f.text[end-1] == 'D' && !hasPrefixFold(f.text[i:], "password ") || from > i && f.text[from-1] == '\'' {
		f.accept(label.Password, span{start: from, end: to, place: named})
	}
}

// nextArgument reads the second of two quoted arguments in code, as in fill("#password", X) or ["--token", X].
func (f *finder) nextArgument(name string, quote int) {
	rest := f.text[quote+1:]
	for _, joint := range [...]string{",", ").fill(", ").type(", ").send_keys(", " }).fill("} {
		if !strings.HasPrefix(rest, joint) {
			continue
		}
		start := skipBlanks(f.text, quote+1+len(joint))
		l := labelOf(name)
		if from, to := f.bounds(start); from > start && (isRandom(f.text[from:to]) || l == label.Password && isHardToGuess(f.text[from:to]) && labelOf(f.text[from:to]) == label.None) {
			f.accept(l, span{start: from, end: to, place: named})
		}
	}
}
