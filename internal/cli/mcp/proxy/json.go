package proxy

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/sentinel/sentinel/internal/action/value"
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

// readObject reads params or a result, where nothing at all counts as an empty object.
func readObject(raw json.RawMessage) (o object, err error) {
	if len(raw) > 0 && json.Unmarshal(raw, &o) != nil {
		return nil, failure(jsonrpc.CodeInvalidParams, "the params or the result must be a JSON object")
	}
	return o, nil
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

// legible returns a result as a model would read it: binary content that is text is decoded,
// and the rest of it, which no scanner of text can judge, is left out.
func legible(result json.RawMessage) any {
	signs := []string{`"blob"`, `"image"`, `"audio"`, `\u006`, `\u007`} // JSON may write their letters as escapes
	if !slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(result, []byte(sign)) }) {
		return result
	}
	// A tree of very many values takes many times the memory of its text, in which the scanner still reads base64.
	if bytes.Count(result, []byte(","))+bytes.Count(result, []byte("["))+bytes.Count(result, []byte("{")) > value.MaxFields {
		return result
	}
	tree := decode(result)
	decodeBinary(tree)
	return tree
}

func decodeBinary(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			decodeBinary(item)
		}
	case map[string]any:
		for _, member := range v {
			decodeBinary(member)
		}
		key := "blob"
		if v["type"] == "image" || v["type"] == "audio" {
			key = "data"
		}
		encoded, _ := v[key].(string)
		data, err := base64.StdEncoding.DecodeString(encoded)
		if encoded == "" || err != nil {
			return
		}
		mime, _ := v["mimeType"].(string)
		if v[key] = nil; strings.HasPrefix(mime, "text/") || strings.HasPrefix(http.DetectContentType(data), "text/") {
			v[key] = string(data)
		}
	}
}

func failure(code int64, format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: "sentinel: " + fmt.Sprintf(format, args...)}
}
