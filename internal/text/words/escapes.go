package words

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Stand-ins that Decode returns for markup.
const (
	nothing   = '\u2060' // a line continuation or an inline tag, which does not part a word
	blockTag  = '\u2029'
	lineBreak = '\n'
)

// Decode returns the character that text starts with, as a model would read it, and its length
// in bytes. It undoes JSON, YAML and URL escapes and HTML entities, and reads a plain HTML tag
// as one character. Text must not be empty.
func Decode(text string) (r rune, size int) {
	switch text[0] {
	case '\\':
		return decodeEscape(text)
	case '&':
		return decodeEntity(text)
	case '<':
		return decodeTag(text)
	case '%':
		if r, ok := hexRune(text[1:], 2); ok && r < utf8.RuneSelf {
			return r, 3
		}
	}
	return utf8.DecodeRuneInString(text)
}

func decodeEscape(text string) (rune, int) {
	// JSON inside JSON doubles its backslashes.
	n := 1
	for n < min(len(text), 4) && text[n] == '\\' {
		n++
	}
	if n == len(text) {
		return '\\', n
	}
	digits := 0
	switch c := text[n]; c {
	case 'n':
		return lineBreak, n + 1
	case 'r', 't', ' ':
		return ' ', n + 1
	case '"':
		return '”', n + 1 // not '"', which would end a JSON string
	case '\'':
		return '’', n + 1
	case '/':
		return '/', n + 1
	case '\n':
		return nothing, len(text) - len(strings.TrimLeft(text[n+1:], " "))
	case 'x':
		digits = 2
	case 'u':
		digits = 4
	case 'U':
		digits = 8
	}
	r, ok := hexRune(text[n+1:], digits)
	if !ok {
		return '\\', n
	}
	size := n + 1 + digits
	if utf16.IsSurrogate(r) && strings.HasPrefix(text[size:], text[:n+1]) {
		if low, ok := hexRune(text[size+n+1:], digits); ok {
			return utf16.DecodeRune(r, low), 2 * size
		}
	}
	return r, size
}

func hexRune(text string, digits int) (rune, bool) {
	if digits == 0 || len(text) < digits {
		return 0, false
	}
	var r rune
	for _, c := range []byte(text[:digits]) {
		digit := strings.IndexByte("0123456789abcdef", c|0x20)
		if digit < 0 || c < '0' {
			return 0, false
		}
		r = r<<4 | rune(digit)
	}
	return r, r >= 0
}

func decodeEntity(text string) (rune, int) {
	const longest = len("&ZeroWidthSpace;")
	end := strings.IndexByte(text[:min(len(text), longest)], ';')
	if end < 3 {
		return '&', 1
	}
	// html.UnescapeString allocates, so numbers and the usual names are read here.
	name := text[1:end]
	if digits, ok := strings.CutPrefix(name, "#"); ok {
		base := 10
		if digits[0]|0x20 == 'x' {
			digits, base = digits[1:], 16
		}
		if r, err := strconv.ParseUint(digits, base, 21); err == nil {
			return rune(r), end + 1
		}
	}
	if name == "nbsp" {
		return ' ', end + 1
	}
	plain := html.UnescapeString(text[:end+1])
	if r, size := utf8.DecodeRuneInString(plain); size == len(plain) {
		return r, end + 1
	}
	return '&', 1
}

// decodeTag reads tags without attributes. The words of other tags stay in the text, since attributes can hold orders.
func decodeTag(text string) (rune, int) {
	end := strings.IndexByte(text[:min(len(text), len("</blockquote>"))], '>')
	if end < 0 {
		return '<', 1
	}
	switch strings.Trim(text[1:end], "/ ") {
	case "b", "i", "u", "em", "strong", "span", "font", "small", "mark", "wbr", "a", "!----":
		return nothing, end + 1
	case "br":
		return lineBreak, end + 1
	case "p", "div", "li", "ul", "ol", "td", "th", "tr", "table", "h1", "h2", "h3", "h4", "title", "head", "body", "html", "section", "article", "footer":
		return blockTag, end + 1
	}
	return '<', 1
}
