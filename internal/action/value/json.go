package value

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

var errNotJSON = errors.New("unreadable JSON")

// maybeJSON is the whole of a tool's arguments, where they start as JSON does.
type maybeJSON string

func jsonOrText(text string) any {
	if start := strings.TrimSpace(text); start != "" && len(text) <= MaxBytes && (start[0] == '{' || start[0] == '[') {
		return maybeJSON(text)
	}
	return text
}

// maybeJSON reads text as JSON, or else as it is. An object that is cut short or has words
// after it is read both ways, since a json.Decoder or a lenient parser takes it all the same.
func (w *walker) maybeJSON(text string) {
	if end := w.json(text, Field{}, 0); w.err == nil && strings.TrimSpace(text[end:]) == "" {
		return
	}
	if errors.Is(w.err, errNotJSON) {
		w.err = nil
	}
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		w.Fields = nil
	}
	w.size, w.nodes = 0, w.nodes[:0]
	w.text(Field{}, text)
}

// raw reads bytes that claim to be JSON. If they are not, they are still text.
func (w *walker) raw(data []byte, at Field, depth int) {
	switch {
	case len(data) > MaxBytes:
		w.charge(len(data), depth)
	case json.Valid(data):
		w.json(string(data), at, depth)
	case len(data) > 0:
		w.text(at, string(data))
	default:
		w.null(at)
	}
}

// json goes token by token, and not through a map, so that a repeated key can't hide a value.
// It returns where the value ends.
func (w *walker) json(text string, at Field, depth int) (end int64) {
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	w.jsonValue(dec, at, depth)
	return dec.InputOffset()
}

func (w *walker) jsonValue(dec *json.Decoder, at Field, depth int) {
	w.part(depth)
	switch token := w.token(dec, depth).(type) {
	case string:
		w.text(at, token)
	case json.Number:
		w.literal(at, token.String())
	case bool:
		w.literal(at, strconv.FormatBool(token))
	case json.Delim:
		if token == '{' {
			defer w.close(w.open(at, objectNode))
			for object := w.object(at); w.err == nil && dec.More(); {
				key, _ := w.token(dec, depth).(string)
				w.jsonValue(dec, w.member(key, object), depth+1)
			}
		} else {
			defer w.close(w.open(at, listNode))
			for at.Item, at.Index = true, 0; w.err == nil && dec.More(); at.Index++ {
				w.jsonValue(dec, at, depth+1)
			}
		}
		w.token(dec, depth)
	default:
		w.null(at)
	}
}

func (w *walker) token(dec *json.Decoder, depth int) json.Token {
	if !w.charge(0, depth) {
		return nil
	}
	token, err := dec.Token()
	if err != nil {
		w.err = errNotJSON
	}
	return token
}
