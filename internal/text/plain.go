package text

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sentinel/sentinel/internal/text/words"
)

// Plain returns s as a model reads it: without the escapes of JSON, YAML, Python or HTML and
// without invisible characters, with wide and ornate letters made ordinary, and with
// "evil[.]example" as the address that it stands for. Case and accents are kept, and the result
// is never longer than s. Compare a value with a field's text only after both went through it.
func Plain(s string) string {
	var out []byte
	done := 0
	for i := 0; i < len(s); {
		if c := s[i]; c < utf8.RuneSelf && c != '\\' && c != '&' {
			i++
			continue
		}
		read, size := words.Decode(s[i:])
		escaped := s[i] < utf8.RuneSelf && size > 1 && utf8.ValidRune(read)
		if r := words.Ordinary(read); r != utf8.RuneError && (escaped || r != read) {
			if out == nil {
				out = make([]byte, 0, len(s))
			}
			if out = append(out, s[done:i]...); r >= 0 {
				out = utf8.AppendRune(out, r)
			}
			done = i + size
		}
		i += size
	}
	if done > 0 {
		s = string(append(out, s[done:]...))
	}
	for _, mark := range [...]string{"[.]", "[dot]", "(dot)", "[at]", "(at)"} {
		if strings.Contains(s, mark) {
			return refanger().Replace(s)
		}
	}
	return s
}

var refanger = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("[.]", ".", " [dot] ", ".", "[dot]", ".", " (dot) ", ".", "(dot)", ".",
		" [at] ", "@", "[at]", "@", " (at) ", "@", "(at)", "@")
})

// isNoise reports whether r has no place in text. Colour codes and a manual's overstrikes have.
func isNoise(r rune) bool {
	return r == utf8.RuneError || r < ' ' && (r < '\b' || r > '\r') && r != '\x1b'
}

// isBinary goes by the start of s.
func isBinary(s string) bool {
	const sample = 512
	s = s[:min(len(s), sample)]
	noise := 0
	for _, r := range s {
		if isNoise(r) {
			noise++
		}
	}
	return noise > 2 && noise*8 > len(s)
}

// readable returns the stretches of text among other bytes, one to a line, so that padding hides nothing.
func readable(s string) string {
	const shortest = 24
	var out strings.Builder
	for run := range strings.FieldsFuncSeq(s, isNoise) {
		if len(run) >= shortest && strings.Contains(run, " ") {
			out.WriteString(run)
			out.WriteByte('\n')
		}
	}
	return out.String()
}
