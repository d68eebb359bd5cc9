package text

import (
	"encoding/base64"
	"encoding/hex"
	"iter"
	"strings"
)

// A Decoding is one reading of a part of a text as URL escapes, base64 or hex.
type Decoding struct {
	// Bytes are valid until the next decoding, and may be anything.
	Bytes []byte
	// Start and End are the offsets of the encoded part.
	Start, End int
}

// wrappedLine is the length from which a line of base64 or hex may go on in the next.
const wrappedLine = 60

// Decodings yields each reading of a part of s that gives at least shortest bytes. An encoded value
// may start anywhere in a run, as in a URL's path, so each alignment is tried. URL escapes are
// undone in all of s at once.
func Decodings(s string, shortest int) iter.Seq[Decoding] {
	return func(yield func(Decoding) bool) {
		var digits, plain []byte
		if strings.Contains(s, "%") {
			if plain = appendUnescaped(plain, s); len(plain) < len(s) && !yield(Decoding{plain, 0, len(s)}) {
				return
			}
		}
		for start := 0; start < len(s); {
			end := base64End(s, start)
			if run := s[start:end]; len(run) >= shortest*4/3 && strings.ContainsAny(run, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") {
				digits = appendDigits(digits[:0], run)
				for shift := range min(4, len(digits)) {
					plain, _ = base64.RawStdEncoding.AppendDecode(plain[:0], digits[shift:]) // only a last, incomplete group can be wrong
					if !yield(Decoding{plain, start, end}) {
						return
					}
				}
			}
			start = end + 1
		}
		for start := 0; start < len(s); {
			end := start
			// Dots and line ends split hex into DNS labels and the lines of a dump.
			for end < len(s) && (isHex(s[end]) || end > start && (s[end] == '.' || s[end] == '\n')) {
				end++
			}
			if end-start >= shortest*2 {
				digits = appendDigits(digits[:0], s[start:end])
				for shift := range min(2, len(digits)) {
					plain, _ = hex.AppendDecode(plain[:0], digits[shift:]) // as above
					if !yield(Decoding{plain, start, end}) {
						return
					}
				}
			}
			start = end + 1
		}
	}
}

// DecodeRun decodes the base64 or hexadecimal run around an offset of s. Plain is empty unless the run holds text.
func DecodeRun(s string, at int) (plain string, start, end int) {
	start = at
	for start > 0 && (isAlphanumeric(s[start-1]) || s[start-1] == '+') {
		start--
	}
	run := s[start:base64End(s, start)]
	end = len(s) - len(strings.TrimLeft(s[start+len(run):], "="))

	// Most long words are names or hashes, which their first bytes give away.
	const sample = 20
	if len(run) < sample {
		return "", start, end
	}
	var head, buf [sample]byte
	var decoded []byte // a damaged end still leaves the start
	copy(head[:], run)
	if n, _ := base64.RawStdEncoding.Decode(buf[:], head[:]); n > 0 && isText(buf[:n]) {
		decoded, _ = base64.RawStdEncoding.AppendDecode(nil, appendDigits(nil, run))
	} else if n, err := hex.Decode(buf[:], head[:]); err == nil && isText(buf[:n]) {
		decoded, _ = hex.AppendDecode(nil, appendDigits(nil, run))
	}
	return string(decoded), start, end
}

// base64End returns the end of the run of base64 digits, of either alphabet, that starts at start.
func base64End(s string, start int) int {
	end, line := start, start
	for i := start; i < len(s); i++ {
		switch c := s[i]; {
		case isAlphanumeric(c) || c == '+' || c == '/' || c == '-' || c == '_':
			end = i + 1
		case c == '\r' && i-line >= wrappedLine:
		case c == '\n' && i-line >= wrappedLine:
			line = i + 1
		default:
			return end
		}
	}
	return end
}

// appendDigits appends a run without its separators, and in base64's standard alphabet.
func appendDigits(digits []byte, run string) []byte {
	for _, c := range []byte(run) {
		switch c {
		case '-':
			digits = append(digits, '+')
		case '_':
			digits = append(digits, '/')
		case '.', '\r', '\n':
		default:
			digits = append(digits, c)
		}
	}
	return digits
}

// appendUnescaped undoes URL escapes. Unlike net/url it passes over a stray %, which would else hide the rest.
func appendUnescaped(plain []byte, s string) []byte {
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) && isHex(s[i+1]) && isHex(s[i+2]) {
			plain, _ = hex.AppendDecode(plain, []byte(s[i+1:i+3]))
			i += 2
		} else {
			plain = append(plain, s[i])
		}
	}
	return plain
}

func isAlphanumeric(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 }

func isHex(c byte) bool { return (c|0x20)-'a' < 6 || c-'0' < 10 }
