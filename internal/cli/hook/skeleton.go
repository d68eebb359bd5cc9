package hook

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"
)

// skeleton returns the shape of a JSON value that may be too large or too deep to decode: long
// strings are cut short, and deep or long containers lose their items. The outermost object keeps
// all of its members, wherever they stand. It takes one pass and little memory.
func skeleton(in io.Reader) []byte {
	const (
		maxDepth  = 16
		maxString = 4 << 10
		// Past these sizes of the output, lists get no more items, then objects get none, and then it ends.
		listsEnd, objectsEnd, end = 64 << 10, 1 << 20, 2 << 20
	)
	r := bufio.NewReader(in)
	var out, open []byte
	skipped := 0 // containers that must close before anything is kept again
	for len(out) < end {
		c, err := r.ReadByte()
		if err != nil {
			break
		}
		switch {
		case c == '"' && skipped > 0:
			readString(r, 0)
		case c == '"':
			out = append(append(append(out, c), readString(r, maxString)...), c)
		case c == '{' || c == '[':
			if skipped == 0 {
				out, open = append(out, c), append(open, c)
			}
			if skipped > 0 || len(open) == maxDepth {
				skipped++
			}
		case c == '}' || c == ']':
			if skipped = max(0, skipped-1); skipped == 0 && len(open) > 0 {
				out, open = append(out, c), open[:len(open)-1]
			}
		case skipped > 0, c <= ' ':
		case c == ',' && len(open) > 0 && (open[len(open)-1] == '[' && len(out) > listsEnd || len(open) > 1 && len(out) > objectsEnd):
			skipped = 1
		default:
			out = append(out, c)
		}
	}
	return out
}

// readString reads past a string's closing quote, and returns about limit bytes of it, with no escape cut in two.
func readString(r *bufio.Reader, limit int) (kept []byte) {
	for inEscape := 0; ; inEscape = max(0, inEscape-1) {
		c, err := r.ReadByte()
		if err != nil || c == '"' {
			return kept
		}
		keep := len(kept) < limit || inEscape > 0
		if keep {
			kept = append(kept, c)
		}
		if c == '\\' {
			if c, _ = r.ReadByte(); keep {
				kept = append(kept, c)
			}
			if keep && c == 'u' {
				inEscape = len("u0000")
			}
		}
	}
}

// emptied returns a result of the same shape with none of its text. The notice stands where the longest text stood.
func emptied(result json.RawMessage, notice string) any {
	v, err := decodeValue(skeleton(bytes.NewReader(result)))
	if err != nil {
		return notice
	}
	longest, place := -1, func() {}
	var empty func(key string, v any, set func(any))
	empty = func(key string, v any, set func(any)) {
		switch v := v.(type) {
		case string:
			if isVariant(key, v) {
				return
			}
			if set(""); len(v) > longest && key != "filePath" && key != "url" {
				longest, place = len(v), func() { set(notice) }
			}
		case []any:
			for i, item := range v {
				empty(key, item, func(to any) { v[i] = to })
			}
		case object:
			for name, member := range v {
				empty(name, member, func(to any) { v[name] = to })
			}
		}
	}
	empty("", v, func(to any) { v = to })
	place()
	return v
}

// isVariant reports whether a member says which shape its object has.
func isVariant(key, text string) bool {
	return (key == "type" || key == "mode" || key == "status") && len(text) <= 24 && !strings.Contains(text, " ")
}

// decodeValue keeps numbers as they were written.
func decodeValue(data []byte) (v any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&v)
	return v, err
}
