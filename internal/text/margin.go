package text

import (
	"sort"
	"strings"
)

// A Body is a text without the margin that cat -n, nl, grep -n or a diff puts before its lines,
// so that it reads the same however it was shown.
type Body struct {
	Text string
	// shifts say, in order, how far Text lags behind the original from each offset on.
	shifts []shift
}

type shift struct{ at, by int }

// WithoutMargin returns the body of s. The name of a file in grep's margin is kept, as a
// paragraph of its own where it changes, since a name can hold words too.
func WithoutMargin(s string) Body {
	var b Body
	var out strings.Builder
	var file string
	done, end, inHunk := 0, 0, false
	for line := range strings.Lines(s) {
		start := end
		end += len(line)
		inHunk = strings.HasPrefix(line, "@@ ") || inHunk && strings.IndexByte("+- \\\n", line[0]) >= 0
		name, width := marginOf(line, inHunk)
		if width == 0 {
			continue
		}
		if done == 0 {
			out.Grow(len(s))
			b.shifts = make([]shift, 0, 1+strings.Count(s[start:], "\n"))
		}
		out.WriteString(s[done:start])
		if name != file && name != "" {
			out.WriteString(name)
			out.WriteString("\n\n")
		}
		file, done = name, start+width
		b.shifts = append(b.shifts, shift{out.Len(), done - out.Len()})
	}
	if b.Text = s; done > 0 {
		out.WriteString(s[done:])
		b.Text = out.String()
	}
	return b
}

// Span returns the offsets in the original of a part of the body.
func (b Body) Span(start, end int) (int, int) { return b.original(start), b.original(end-1) + 1 }

func (b Body) original(offset int) int {
	if i := sort.Search(len(b.shifts), func(i int) bool { return b.shifts[i].at > offset }); i > 0 {
		return offset + b.shifts[i-1].by
	}
	return offset
}

// marginOf returns the width of a line's margin, and the file that it names.
func marginOf(line string, inHunk bool) (file string, width int) {
	if line[0] == '+' || inHunk && (line[0] == '-' || line[0] == ' ') {
		return "", 1
	}
	indent := indentOf(line)
	if n := indent + digitsAt(line[indent:]); n > indent {
		switch rest := line[n:]; {
		case strings.HasPrefix(rest, "\t"):
			return "", n + 1
		case strings.HasPrefix(rest, "→"):
			return "", n + len("→")
		case indent == 0 && rest != "" && (rest[0] == ':' || rest[0] == '-') && digitsAt(rest[1:]) == 0:
			return "", n + 1
		}
	}
	// grep writes file:12: before a match, and file-12- before the lines around it.
	for i := 0; i < len(line) && line[i] > ' '; i++ {
		if c := line[i]; c == ':' || c == '-' {
			if n := digitsAt(line[i+1:]); n > 0 && i+1+n < len(line) && line[i+1+n] == c && isFileName(line[:i]) {
				return line[:i], i + n + 2
			}
		}
	}
	return "", 0
}

func isFileName(s string) bool {
	const longestEnding = len(".markdown")
	return strings.Contains(s[max(0, len(s)-longestEnding):], ".")
}

func digitsAt(s string) (n int) {
	for n < len(s) && s[n]-'0' < 10 {
		n++
	}
	return n
}
