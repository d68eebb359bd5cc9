package condition

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A value is nil, a bool, a float64, a string, a []any or one of these types.
type (
	// An object keeps its members as they were written, so that a repeated key can't hide one.
	object []member
	member struct {
		key   string
		value any
	}
	// absent is what "?." gives for a field that is not there. It equals nil and nothing else.
	absent struct{}
	// unusable stands for a value that no condition may rely on, and says why.
	unusable string
)

// A kind is a type of value. The zero kind is only known at run time.
type kind string

const (
	aBool    kind = "true or false"
	aNumber  kind = "a number"
	aText    kind = "text"
	aList    kind = "a list"
	anObject kind = "an object"
	aNull    kind = "null"
)

func kindOf(v any) kind {
	switch v.(type) {
	case bool:
		return aBool
	case float64:
		return aNumber
	case string:
		return aText
	case []any:
		return aList
	case object:
		return anObject
	}
	return aNull
}

// A shape is what is known of a value when the policy loads.
type shape struct {
	kind kind
	// item is the shape of a list's items or an object's members, if they share one.
	item *shape
	// fields and oneOf hold all the keys that an object, and all the values that a text, can have.
	fields map[string]shape
	oneOf  []string
}

func listOf(item shape) shape { return shape{kind: aList, item: &item} }

func (s shape) ofItem() shape {
	if s.item == nil {
		return shape{}
	}
	return *s.item
}

func listFrom[T any](items []T, value func(T) any) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = value(item)
	}
	return list
}

func texts(items []string) []any { return listFrom(items, func(text string) any { return text }) }

// exact returns x unless it is so large that whole numbers near it can't be told apart. A tool
// might round such a number, or wrap it around.
func exact(x float64) any {
	if math.Abs(x) < 1<<53 {
		return x
	}
	return unusable("is too large to compare exactly")
}

func number(text string) any {
	x, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return unusable("is not a number")
	}
	return exact(x)
}

func decode(data []byte) any {
	if !json.Valid(data) { // which also bounds the nesting
		return unusable("is not JSON")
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
			list = append(list, decodeNext(decoder))
		}
		_, _ = decoder.Token()
		return list
	case json.Delim('{'):
		var members object
		for decoder.More() {
			key, _ := decodeNext(decoder).(string)
			members = append(members, member{key, decodeNext(decoder)})
		}
		_, _ = decoder.Token()
		return members
	}
	if n, ok := token.(json.Number); ok {
		return number(n.String())
	}
	return token
}

var errMissing = errors.New("is missing")

// get returns a member. Decoders disagree on a repeated key and on a key in another case, so
// there is no telling which value the tool would use.
func (o object) get(key string) (any, error) {
	var found any
	err := errMissing
	for _, m := range o {
		switch {
		case !strings.EqualFold(m.key, key):
		case m.key != key:
			return nil, errors.New("is spelt in another case")
		case err == nil:
			return nil, errors.New("is given twice")
		default:
			found, err = m.value, nil
		}
	}
	return found, err
}

// equal compares values of one kind. Anything may be compared with nil.
func equal(a, b any, f *Facts) (bool, error) {
	for _, v := range [...]any{a, b} {
		if why, ok := v.(unusable); ok {
			return false, fmt.Errorf("has a value that %s", why)
		}
	}
	text, _ := a.(string)
	if err := f.spend(1 + len(text)/bytesPerStep); err != nil {
		return false, err
	}
	switch ka, kb := kindOf(a), kindOf(b); {
	case a == absent{} || b == absent{}:
		return ka == kb, nil
	case ka != kb || ka == anObject:
		return false, fmt.Errorf("compares %s with %s", ka, kb)
	case ka == aList:
		x, y := a.([]any), b.([]any)
		if len(x) != len(y) {
			return false, nil
		}
		differs, err := some(len(x), func(i int) (bool, error) {
			same, err := equal(x[i], y[i], f)
			return !same, err
		})
		return !differs, err
	}
	return a == b, nil
}

// some reports whether a test holds for any of n items. An error counts only if none does, so that
// the order of the items never matters.
func some(n int, test func(i int) (bool, error)) (bool, error) {
	var first error
	for i := range n {
		switch holds, err := test(i); {
		case err == nil && holds:
			return true, nil
		case errors.Is(err, errTooMuchWork):
			return false, err
		case first == nil:
			first = err
		}
	}
	return false, first
}
