package condition

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
)

// unusable stands for a value that no condition may rely on. expr has no operator for it.
type unusable struct{ what string }

// MarshalJSON fails, or toJSON would hide the value from a search of the text.
func (u unusable) MarshalJSON() ([]byte, error) { return nil, usable(u, "a value") }

func usable(v, name any) error {
	if u, ok := v.(unusable); ok {
		return fmt.Errorf("%s is %s", name, u.what)
	}
	return nil
}

const (
	aNumber  = "a number"
	aList    = "a list"
	anObject = "an object"
)

// kindOf names the type of a value as JSON has it.
func kindOf(v any) string {
	switch v := v.(type) {
	case nil:
		return "missing"
	case unusable:
		return v.what
	case bool:
		return "true or false"
	case string:
		return "text"
	}
	switch r := reflect.ValueOf(v); {
	case r.CanInt(), r.CanFloat():
		return aNumber
	case r.Kind() == reflect.Slice:
		return aList
	}
	return anObject
}

// decode reads arguments. Numbers are float64, so that no product of them wraps around.
func decode(data []byte) any {
	switch {
	case data == nil || string(data) == "null":
		return map[string]any{}
	case !json.Valid(data): // which also bounds the nesting
		return unusable{"not JSON"}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decodeNext(decoder)
}

// decodeNext reads a value from JSON that is known to be valid.
func decodeNext(decoder *json.Decoder) any {
	token, _ := decoder.Token()
	switch token {
	case json.Delim('['):
		list := []any{}
		for decoder.More() {
			item := decodeNext(decoder)
			if item == nil {
				item = unusable{"null"}
			}
			list = append(list, item)
		}
		_, _ = decoder.Token()
		return list
	case json.Delim('{'):
		members := map[string]any{}
		for decoder.More() {
			key, _ := decodeNext(decoder).(string)
			_, repeated := members[key]
			if members[key] = decodeNext(decoder); repeated {
				members[key] = unusable{"given twice"} // decoders disagree on which one counts
			}
		}
		_, _ = decoder.Token()
		return members
	}
	n, ok := token.(json.Number)
	if !ok {
		return token
	}
	// A tool might round a larger number, or wrap it around.
	if x, _ := n.Float64(); math.Abs(x) < 1<<53 {
		return x
	}
	return unusable{"too large to compare exactly"}
}
