package proxy

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// An object is a JSON object whose values stay as they were written. Unlike a struct, it keeps
// the fields of later protocol versions, and matches a key only in its exact case.
type object map[string]json.RawMessage

// get decodes one field. It gives the zero value for a field that is missing or of another type.
func get[T any](o object, key string) (v T) {
	if err := json.Unmarshal(o[key], &v); err != nil {
		return *new(T)
	}
	return v
}

// with returns a copy of o in which key has the value v.
func (o object) with(key string, v any) object {
	changed := object{}
	maps.Copy(changed, o)
	changed[key] = encode(v)
	return changed
}

// readObject reads the params or the result of a valid message, where nothing at all counts as an empty object.
func readObject(raw json.RawMessage) (object, error) {
	o := fieldsOf(raw)
	if o == nil && len(raw) > 0 && string(raw) != "null" {
		return nil, failure(jsonrpc.CodeInvalidParams, "the params or the result must be a JSON object")
	}
	return o, nil
}

// fieldsOf splits an object, and gives nil for anything else. It goes by brackets and quotes alone,
// so it finds the id of a message that is cut short or holds NaN, and it skips long strings quickly.
func fieldsOf(data []byte) object {
	if !bytes.HasPrefix(data, []byte("{")) {
		return nil
	}
	o := object{}
	var name []byte
	depth, start := 0, 0 // start is where a field's value began, and 0 before its colon
	for i := 0; i < len(data); i++ {
		c := data[i]
		if depth == 1 && start > 0 && (c == ',' || c == '}') {
			o[unquote(name)], start = bytes.TrimSpace(data[start:i]), 0
		}
		switch {
		case c == '"':
			end := endOfString(data, i)
			if start == 0 {
				name = data[i:end]
			}
			i = end - 1
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case c == ':' && start == 0:
			start = i + 1
		}
	}
	if start > 0 {
		o[unquote(name)] = data[start:]
	}
	return o
}

// endOfString returns the offset after the string whose opening quote is at start.
func endOfString(data []byte, start int) int {
	for i := start + 1; ; i++ {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			return len(data)
		}
		i += n
		escaped := false
		for j := i - 1; data[j] == '\\'; j-- {
			escaped = !escaped
		}
		if !escaped {
			return i + 1
		}
	}
}

// stringsOf yields each string in valid JSON, keys too, with its quotes and its offset.
func stringsOf(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for i := 0; i < len(data); i++ {
			if data[i] == '"' {
				end := endOfString(data, i)
				if !yield(i, data[i:end]) {
					return
				}
				i = end - 1
			}
		}
	}
}

// replaceStrings puts what replace returns, unless that is nil, in the place of each string in
// valid JSON. key is that of a string which is a field's value. Every other byte stays.
func replaceStrings(data []byte, replace func(key, quoted []byte) []byte) json.RawMessage {
	var out, last []byte
	kept, lastEnd := 0, 0
	for start, quoted := range stringsOf(data) {
		if string(bytes.TrimSpace(data[lastEnd:start])) != ":" {
			last = nil
		}
		end := start + len(quoted)
		if other := replace(last, quoted); other != nil {
			out, kept = append(append(out, data[kept:start]...), other...), end
		}
		last, lastEnd = quoted, end
	}
	if out == nil {
		return data
	}
	return append(out, data[kept:]...)
}

func unquote(quoted []byte) (text string) {
	if len(quoted) >= 2 && bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return string(quoted[1 : len(quoted)-1])
	}
	_ = json.Unmarshal(quoted, &text) // what is no string says nothing
	return text
}

// encode is for values that are made of valid JSON, and so can't fail.
func encode(v any) json.RawMessage {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(b.Bytes())
}

// decode reads valid JSON, and keeps each number's digits.
func decode(raw json.RawMessage) (v any) {
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber()
	if dec.Decode(&v) != nil {
		return raw
	}
	return v
}
