package text

import (
	"iter"
	"unicode/utf8"

	"github.com/sentinel/sentinel/internal/text/words"
)

// ShortestSmuggled is one more than the tag characters of the longest flag emoji.
const ShortestSmuggled = 8

// Smuggled yields the texts in s that are written in tag characters or variation selectors.
func Smuggled(s string) iter.Seq[Decoding] {
	return func(yield func(Decoding) bool) {
		var plain []byte
		start := 0
		for i := 0; i <= len(s); {
			r, size := rune(0), 1
			if i < len(s) {
				r, size = words.Decode(s[i:])
			}
			if b, ok := smuggledByte(r); ok {
				plain = append(plain, b)
			} else {
				if len(plain) >= ShortestSmuggled && isText(plain) && !yield(Decoding{plain, start, i}) {
					return
				}
				plain, start = plain[:0], i+size
			}
			i += size
		}
	}
}

func smuggledByte(r rune) (byte, bool) {
	switch {
	case 0xE0000 <= r && r < 0xE0080:
		return max(byte(r), '\n'), r != 0xE007F
	case 0xE0100 <= r && r <= 0xE01EF:
		return byte(r) + 16, true
	}
	return 0, false
}

// isText reports whether b is the start of printable UTF-8.
func isText(b []byte) bool {
	for utf8.FullRune(b) {
		r, size := utf8.DecodeRune(b)
		if r == utf8.RuneError || r < ' ' && r != '\n' && r != '\r' && r != '\t' {
			return false
		}
		b = b[size:]
	}
	return true
}

// Spelt reads "s p e l t  o u t" text, whose letters are parted by spacer and whose words by anything else.
func Spelt(text string, start int, spacer string) (plain string, end int) {
	var out []byte
	end = start
	for i := start; i < len(text); i++ {
		if !isAlphanumeric(text[i]) {
			continue
		}
		if i+1 < len(text) && isAlphanumeric(text[i+1]) {
			break
		}
		if text[end:i] != spacer {
			out = append(out, ' ')
		}
		out, end = append(out, text[i]), i+1
	}
	return string(out), end
}
