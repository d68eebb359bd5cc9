package text

import (
	"strings"

	"github.com/sentinel/sentinel/internal/action/value"
)

// A level is an object of "key: value" lines whose keys stand at one indentation.
type level struct {
	place
	indent   int
	firstKey string
}

// readLines reads YAML and the headers of a mail, and reports whether text starts as one of them.
// A value takes in all the lines that are indented below it, so it can't forge a key.
// From the first line that is no key and no item, the rest is free text.
func (s *splitter) readLines(text string) bool {
	before := len(s.fields)
	levels := []level{{indent: -1}}
	rest, spaced := text, false
	for rest != "" && len(levels) < value.MaxDepth && !s.full() {
		line, _, _ := strings.Cut(rest, "\n")
		next := rest[min(len(line)+1, len(rest)):]
		if strings.TrimSpace(line) == "" {
			rest, spaced = next, true
			continue
		}
		dash := indentOf(line)
		indent := dash
		for strings.HasPrefix(line[indent:], "- ") {
			indent += 1 + indentOf(line[indent+1:])
		}
		key, start := keyOf(line[indent:])
		item := indent > dash
		for top := levels[len(levels)-1]; top.indent > indent || item && top.indent > dash; top = levels[len(levels)-1] {
			levels = levels[:len(levels)-1]
		}
		top := &levels[len(levels)-1]
		// After an empty line only a new record may start. Anything else is the body below the headers.
		repeats := top.indent == indent && key == top.firstKey
		if key == "" && !item || spaced && len(s.fields) > before && dash == 0 && !item && !repeats {
			break
		}
		owner := dash
		if key != "" {
			if repeats {
				levels = levels[:len(levels)-1]
			}
			if top = &levels[len(levels)-1]; top.indent < indent {
				levels = append(levels, level{s.object(top.place), indent, key})
				top = &levels[len(levels)-1]
			}
			top.name, owner = key, indent
		}
		if start += indent; strings.TrimSpace(line[start:]) != "" {
			end := len(rest) - len(next) + indentedBelow(next, owner)
			if scalar := unquote(rest[start:end]); scalar != "[]" && scalar != "{}" {
				s.add(top.place, scalar)
			}
			next = rest[end:]
		}
		rest, spaced = next, false
	}
	if len(s.fields) < before+2 { // "Error: no such file" is a sentence
		s.fields = s.fields[:before]
		return false
	}
	s.addRest(rest)
	return true
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// keyOf returns the key that a line starts with, if any, and the offset of its value.
func keyOf(line string) (key string, start int) {
	const longestKey, mostKeyWords = 48, 4
	n := strings.IndexByte(line[:min(len(line), longestKey)], ':')
	if n <= 0 || n+1 < len(line) && line[n+1] > ' ' || strings.Count(line[:n], " ") >= mostKeyWords ||
		!isNameByte(line[0]) || strings.ContainsAny(line[:n], `,!?"(`) {
		return "", 0
	}
	return line[:n], n + 1
}

// indentedBelow returns the length of the lines at the start of text that are indented by more than indent.
func indentedBelow(text string, indent int) (end int) {
	at := 0
	for line := range strings.Lines(text) {
		if at += len(line); strings.TrimSpace(line) == "" {
			continue
		}
		if indentOf(line) <= indent {
			break
		}
		end = at
	}
	return end
}

// unquote returns a YAML scalar without its quotes or its block sign, and with its wrapped lines joined.
func unquote(scalar string) string {
	scalar = strings.TrimSpace(scalar)
	first, below, wrapped := strings.Cut(scalar, "\n")
	switch quote := scalar[0]; {
	case wrapped && (quote == '|' || quote == '>') && len(first) <= len("|2-\r"):
		return below
	case len(scalar) > 1 && (quote == '"' || quote == '\'') && scalar[len(scalar)-1] == quote:
		if scalar = scalar[1 : len(scalar)-1]; quote == '\'' {
			scalar = strings.ReplaceAll(scalar, "''", "'")
		}
	}
	if !wrapped {
		return scalar
	}
	var out strings.Builder
	out.Grow(len(scalar))
	joint := ""
	for line := range strings.Lines(scalar) {
		if line = strings.TrimSpace(line); line == "" {
			out.WriteByte('\n')
			joint = ""
			continue
		}
		line, glued := strings.CutSuffix(line, `\`)
		out.WriteString(joint)
		out.WriteString(line)
		if joint = " "; glued {
			joint = ""
		}
	}
	return out.String()
}
