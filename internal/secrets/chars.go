package secrets

import "strings"

// A class is a set of bytes.
type class uint8

const (
	lower class = 1 << iota
	upper
	digit
	joiner  // - _
	dot     // .
	padding // + / =
	trigger // may follow a credential's name
	hexLetter

	letter    = lower | upper
	alnum     = letter | digit
	word      = alnum | joiner
	dotted    = word | dot
	base64Std = alnum | padding
)

var classes = [256]class{
	'a': lower | hexLetter, lower | hexLetter, lower | hexLetter, lower | hexLetter, lower | hexLetter, lower | hexLetter,
	lower, lower, lower, lower, lower, lower, lower,
	lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower,
	'A': upper | hexLetter, upper | hexLetter, upper | hexLetter, upper | hexLetter, upper | hexLetter, upper | hexLetter,
	upper, upper, upper, upper, upper, upper, upper,
	upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper,
	'0': digit, digit, digit, digit, digit, digit, digit, digit, digit, digit,
	'-': joiner | trigger, '_': joiner, '.': dot, '+': padding, '/': padding, '=': padding | trigger,
	':': trigger, '>': trigger, '@': trigger,
}

func (c class) has(b byte) bool { return classes[b]&c != 0 }

// skip returns the end of the run of c that starts at i.
func (c class) skip(text string, i int) int {
	for i < len(text) && c.has(text[i]) {
		i++
	}
	return i
}

// suffix returns the run of c that ends text, up to a length that no name reaches.
func (c class) suffix(text string) string {
	const maxName = 64
	i := len(text)
	for i > 0 && len(text)-i < maxName && c.has(text[i-1]) {
		i--
	}
	return text[i:]
}

// classesIn returns the classes of all the bytes in text.
func classesIn(text string) (c class) {
	for i := range len(text) {
		c |= classes[text[i]]
	}
	return c
}

// at returns text[i], or 0 outside text.
func at(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

func skipBlanks(text string, i int) int {
	for isBlank(at(text, i)) {
		i++
	}
	return i
}

// wordBefore returns the word that ends before i, past the blanks, quotes and brackets between them.
func wordBefore(text string, i int) string {
	const maxGap = 48
	for limit := max(0, i-maxGap); i > limit && (!alnum.has(text[i-1]) || at(text, i-2) == '\\'); {
		i--
	}
	return word.suffix(text[:i])
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

func hasSuffixFold(text, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}

func endsWithAny(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if hasSuffixFold(text, suffix) {
			return true
		}
	}
	return false
}

// mentions reports whether text holds one of the lower-case parts, in any case.
func mentions(text string, parts ...string) bool {
	text = strings.ToLower(text)
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
