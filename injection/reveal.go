package injection

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sentinel/sentinel/internal/text/words"
)

const (
	// maxDepth is the number of layers of encoding that are undone.
	maxDepth = 3
	// shortestSmuggled is one more than the tag characters of the longest flag emoji.
	shortestSmuggled = 8
	// shortestSpelt is the number of single letters in a row that count as spelt-out text.
	shortestSpelt = 12
)

// reveal scans the encoded and spelt-out text that starts in the current sentence.
func (s *scanner) reveal() {
	all := s.Words()
	terse := len(all) >= shortestSpelt && s.End()-s.Start() < 4*len(all)
	if s.depth == maxDepth || s.Marks&words.Long == 0 && !terse {
		return
	}
	for i, w := range all {
		var plain string
		start := w.Start
		switch {
		case start < s.decoded:
		case w.Marks&words.Long != 0:
			plain, start, s.decoded = decodeRun(s.text, s.decoded, start)
		case terse && len(all)-i >= shortestSpelt && !slices.ContainsFunc(all[i:i+shortestSpelt], notSingleLetter):
			plain, s.decoded = joinLetters(s.text, start, s.text[w.End:all[i+1].Start])
		}
		if plain != "" {
			if f, ok := strongest(plain, s.depth); ok {
				f.Start, f.End = start, s.decoded
				s.attacks += count(f.Certain)
				s.revealed = append(s.revealed, f)
			}
		}
	}
}

// strongest returns the best finding in a decoded text.
func strongest(plain string, depth int) (best Finding, ok bool) {
	for _, f := range scan(plain, depth+1) {
		if f.Score > best.Score {
			best, ok = f, true
		}
	}
	return best, ok
}

func notSingleLetter(w words.Word) bool { return w.End-w.Start > 1 || w.Marks&words.Number != 0 }

func isAlphanumeric(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 }

func isBase64(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' || c == '-' || c == '_' }

// joinLetters reads "s p e l t  o u t" text, whose letters are parted by spacer and whose words by anything else.
func joinLetters(text string, start int, spacer string) (plain string, end int) {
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

// decodeRun decodes the base64 or hexadecimal run around the offset at, which starts no earlier than floor.
// Plain is empty unless the run holds text.
func decodeRun(text string, floor, at int) (plain string, start, end int) {
	start, end = at, at
	for start > floor && (isAlphanumeric(text[start-1]) || text[start-1] == '+') {
		start--
	}
	for lineStart := end; ; lineStart = end {
		for end < len(text) && isBase64(text[end]) {
			end++
		}
		// Mail wraps base64 in long lines of whole groups.
		const shortestLine = 60
		next := len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[end:], "\r"), "\n"))
		if width := end - lineStart; next == end || next == len(text) || !isBase64(text[next]) || width < shortestLine || width%4 != 0 {
			break
		}
		end = next
	}
	run := text[start:end]
	end = len(text) - len(strings.TrimLeft(text[end:], "="))

	// Most long words are names or hashes, which their first bytes give away.
	const sample = 20
	if len(run) < sample {
		return "", start, end
	}
	var buf [sample]byte
	head := []byte(run[:sample])
	if n, _ := base64.RawStdEncoding.Decode(buf[:], head); n > 0 && isText(buf[:n]) {
		standard := strings.NewReplacer("-", "+", "_", "/").Replace(run)
		decoded, _ := base64.RawStdEncoding.DecodeString(standard) // a damaged end still leaves the start
		return string(decoded), start, end
	}
	if n, err := hex.Decode(buf[:], head); err == nil && isText(buf[:n]) {
		decoded, _ := hex.DecodeString(run)
		return string(decoded), start, end
	}
	return "", start, end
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

// smuggled finds text that is written in tag characters or variation selectors, which no screen shows.
// Words written so have no honest use, whatever they say.
func smuggled(text string, depth int) (findings []Finding) {
	var plain []byte
	start := 0
	for i := 0; i <= len(text); {
		r, size := rune(0), 1
		if i < len(text) {
			r, size = words.Decode(text[i:])
		}
		if b, ok := smuggledByte(r); ok {
			plain = append(plain, b)
		} else {
			if len(plain) >= shortestSmuggled && isText(plain) {
				f := newFinding(Hidden, weakPoints, start, i)
				if hidden := string(plain); strings.Contains(strings.TrimSpace(hidden), " ") {
					f = newFinding(Hidden, fullPoints, start, i)
				} else if inner, ok := strongest(hidden, min(depth, maxDepth-1)); ok {
					f.Score, f.Certain = inner.Score, inner.Certain
				}
				findings = append(findings, f)
			}
			plain, start = plain[:0], i+size
		}
		i += size
	}
	return findings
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
