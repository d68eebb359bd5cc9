package words

import (
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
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

// A class says what part a character plays in a word.
type class uint8

const (
	separator class = iota
	letter
	ideograph // a word by itself, in scripts that are written without spaces
	accent    // skipped
	invisible // skipped and counted
)

// classify returns r's class and, for a letter, the plain lower-case letter that it looks like.
func classify(r rune) (rune, class) {
	switch {
	case r < utf8.RuneSelf:
		if f := folded[r]; f != 0 {
			return rune(f), letter
		}
		return r, separator
	case 'а' <= r && r <= 'я':
		return lookAlike(r), letter
	case 0x4E00 <= r && r <= 0x9FFF, 0x3041 <= r && r <= 0x30FA, 0xAC00 <= r && r <= 0xD7A3, 0x0E01 <= r && r <= 0x0E4E:
		return r, ideograph
	case r == nothing:
		return r, accent
	case 0x2010 <= r && r <= 0x2029, 0x2190 <= r && r < 0x2460, 0x2500 <= r && r <= 0x3002:
		return r, separator
	case 0xE0000 <= r && r <= 0xE01EF, 0xFE00 <= r && r <= 0xFE0F:
		return r, invisible
	}
	if plain := decomposition(r); plain != nil {
		r, _ = utf8.DecodeRune(plain)
	}
	switch {
	case r < utf8.RuneSelf:
		return classify(r)
	case 0x0621 <= r && r <= 0x064A, 0x3041 <= r && r <= 0x30FA: // Arabic and kana, which signs for whole words start with
		return r, letter
	case unicode.IsLetter(r):
		return lookAlike(unicode.ToLower(r)), letter
	case unicode.Is(unicode.Cf, r):
		return r, invisible
	case unicode.IsMark(r):
		return r, accent
	}
	return r, separator
}

// Ordinary returns the ASCII character that r is a wide, ornate or hidden form of, -1 if r is
// invisible, and else r itself.
func Ordinary(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case 0xE0020 <= r && r < 0xE007F:
		return r - 0xE0000
	case r == '‘' || r == '’':
		return '\''
	case r == '“' || r == '”':
		return '"'
	case r == '‐' || r == '‑':
		return '-'
	}
	switch plain := decomposition(r); {
	case len(plain) == 1:
		return rune(plain[0])
	case plain == nil && unicode.Is(unicode.Cf, r):
		return -1
	}
	return r
}

func decomposition(r rune) []byte {
	var buf [utf8.UTFMax]byte
	return norm.NFKD.Properties(utf8.AppendRune(buf[:0], r)).Decomposition()
}

// lookAlike maps Cyrillic, Greek and phonetic letters to the Latin ones that they, or their
// capitals, resemble. The lexicon is mapped too, so Russian and Greek words still match.
func lookAlike(r rune) rune {
	if int(r) < len(latin) && latin[r] != 0 {
		return rune(latin[r])
	}
	return r
}

var latin = [...]byte{
	'а': 'a', 'α': 'a', 'ɑ': 'a', 'ᴀ': 'a', 'в': 'b', 'β': 'b', 'ʙ': 'b', 'с': 'c', 'ϲ': 'c', 'ς': 'c', 'ᴄ': 'c', 'ԁ': 'd', 'ᴅ': 'd', 'đ': 'd',
	'е': 'e', 'ε': 'e', 'ᴇ': 'e', 'ɡ': 'g', 'ɢ': 'g', 'ց': 'g', 'н': 'h', 'һ': 'h', 'ʜ': 'h', 'і': 'i', 'ι': 'i', 'ı': 'i', 'ɪ': 'i',
	'ј': 'j', 'к': 'k', 'κ': 'k', 'ᴋ': 'k', 'ӏ': 'l', 'ʟ': 'l', 'ł': 'l', 'м': 'm', 'μ': 'm', 'ᴍ': 'm',
	'η': 'n', 'ո': 'n', 'ɴ': 'n', 'о': 'o', 'ο': 'o', 'օ': 'o', 'ᴏ': 'o', 'ø': 'o', 'р': 'p', 'ρ': 'p', 'ᴘ': 'p', 'г': 'r', 'ʀ': 'r',
	'ѕ': 's', 'т': 't', 'τ': 't', 'ᴛ': 't', 'υ': 'u', 'ս': 'u', 'ᴜ': 'u', 'ν': 'v', 'ѵ': 'v', 'ᴠ': 'v',
	'ԝ': 'w', 'ᴡ': 'w', 'х': 'x', 'χ': 'x', 'у': 'y', 'ʏ': 'y',
}

// folded maps ASCII letters to lower case, digits to the letters that they replace in "1gn0r3",
// and every other byte to 0.
var folded = [256]byte{
	'0': 'o', 'i', '2', 'e', 'a', 's', '6', 't', '8', '9',
	'A': 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j', 'k', 'l', 'm', 'n', 'o', 'p', 'q', 'r', 's', 't', 'u', 'v', 'w', 'x', 'y', 'z',
	'a': 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j', 'k', 'l', 'm', 'n', 'o', 'p', 'q', 'r', 's', 't', 'u', 'v', 'w', 'x', 'y', 'z',
}
