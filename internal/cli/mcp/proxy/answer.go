package proxy

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"iter"
	"strings"
	"unicode/utf8"
)

const (
	// longText is the size from which a string is no id, name or key.
	longText = 2 << 10
	// shortestStretch is more than chance often gives in compressed data.
	shortestStretch = 32
)

// legible returns the JSON that is inspected in place of an answer. Binary content gives way to the
// text in it. A long text is read only once, though servers give it as content and as structured content.
func legible(answer json.RawMessage) json.RawMessage {
	seen := map[string]bool{}
	return replaceStrings(answer, func(key, quoted []byte) []byte {
		if data := binaryIn(key, quoted); data != nil {
			texts := []string{}
			for _, text := range stretches(data) {
				texts = append(texts, string(text))
			}
			if len(texts) > 0 || len(quoted) >= longText {
				return encode(texts)
			}
		} else if len(quoted) >= longText {
			if seen[string(quoted)] {
				return []byte(`""`)
			}
			seen[string(quoted)] = true
		}
		return nil
	})
}

// rewritten makes the changes that inspecting made to an answer's legible form in the answer
// itself, wherever the same text stands. Every other byte stays.
func rewritten(answer, before, after json.RawMessage) json.RawMessage {
	if bytes.Equal(before, after) {
		return answer
	}
	edits := map[string][]byte{}
	next, stop := iter.Pull2(stringsOf(after))
	defer stop()
	for _, was := range stringsOf(before) {
		if _, now, _ := next(); !bytes.Equal(was, now) {
			edits[unquote(was)] = now
		}
	}
	return replaceStrings(answer, func(key, quoted []byte) []byte {
		var out []byte
		data, kept := binaryIn(key, quoted), 0
		for start, text := range stretches(data) {
			if now, ok := edits[unquote(encode(string(text)))]; ok { // JSON has no stray bytes
				out, kept = append(append(out, data[kept:start]...), unquote(now)...), start+len(text)
			}
		}
		if kept > 0 {
			return encode(append(out, data[kept:]...))
		}
		return edits[unquote(quoted)]
	})
}

// binaryIn decodes a resource's blob, or an image's or a sound's data. It gives nil for any other string.
func binaryIn(key, quoted []byte) []byte {
	if name := unquote(key); name != "blob" && name != "data" {
		return nil
	}
	text := strings.TrimRight(unquote(quoted), "=\r\n")
	// The decoder skips line breaks, and would take a word to a line for base64.
	const narrowest = 64
	for line := range strings.Lines(text) {
		if len(line) < narrowest && strings.HasSuffix(line, "\n") {
			return nil
		}
	}
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		return nil
	}
	return data
}

// stretches yields the text in data with its offsets, whatever type data claims to have. A stretch
// goes on over a single stray byte, and ends at two in a row.
func stretches(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start, strays := 0, 0
		for i := 0; i < len(data); {
			r, size := utf8.DecodeRune(data[i:])
			if strays++; r >= ' ' && r != utf8.RuneError || r >= '\t' && r <= '\r' {
				strays = 0
			}
			if strays >= 2 {
				if i-start >= shortestStretch && !yield(start, data[start:i]) {
					return
				}
				start = i + size
			}
			i += size
		}
		if len(data)-start >= shortestStretch || start == 0 && len(data) > 0 && utf8.Valid(data) {
			yield(start, data[start:])
		}
	}
}
