package words

import (
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A class says what part a character plays in a word.
type class uint8

const (
	separator class = iota
	letter
	ideograph // a word by itself, in scripts that are written without spaces
	accent    // skipped
	invisible // skipped and counted
)

// A reading is what is known of one character.
type reading struct {
	plain, ordinary rune
	class           class
}

const blockSize = 128

// readings holds the blocks of characters that have been met. Unicode's tables are slow to
// search, and a process meets few blocks.
var readings [(unicode.MaxRune + 1) / blockSize]atomic.Pointer[[blockSize]reading]

func readingOf(r rune) *reading {
	if r > unicode.MaxRune {
		r = utf8.RuneError
	}
	block := readings[r/blockSize].Load()
	if block == nil {
		block = new([blockSize]reading)
		for i := range block {
			c := r - r%blockSize + rune(i)
			block[i].plain, block[i].class = workOut(c)
			block[i].ordinary = workOutOrdinary(c)
		}
		readings[r/blockSize].Store(block)
	}
	return &block[r%blockSize]
}

// classify returns r's class and, for a letter, the plain lower-case letter that it looks like.
func classify(r rune) (rune, class) {
	read := readingOf(r)
	return read.plain, read.class
}

// Ordinary returns the ASCII character that r is a wide, ornate or hidden form of, -1 if r is
// invisible, and else r itself.
func Ordinary(r rune) rune { return readingOf(r).ordinary }

func workOut(r rune) (rune, class) {
	switch {
	case r < utf8.RuneSelf:
		if f := folded[r]; f != 0 {
			return rune(f), letter
		}
		return r, separator
	case 'а' <= r && r <= 'я': // before decomposition, which would take the breve off й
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
		return workOut(r)
	case unicode.IsLetter(r):
		return lookAlike(unicode.ToLower(r)), letter
	case unicode.Is(unicode.Cf, r):
		return r, invisible
	case unicode.IsMark(r):
		return r, accent
	}
	return r, separator
}

func workOutOrdinary(r rune) rune {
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
