package condition

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/vm/runtime"
)

var errMissing = errors.New("is missing")

func (e *env) args([]any) (any, error) {
	if e.Args == nil {
		e.Args = decode(e.context.Arguments())
	}
	return e.Args, usable(e.Args, "args")
}

// resolved takes a list and its name, and fails if an item holds a variable that the reader could not resolve.
func (*env) resolved(params []any) (any, error) {
	if slices.ContainsFunc(params[0].([]string), func(item string) bool { return strings.Contains(item, "${") }) {
		return nil, fmt.Errorf("one of the %s is only known when the call runs", params[1])
	}
	return params[0], nil
}

// turn passes on the value of one turn of a loop.
func (e *env) turn(params []any) (any, error) { return params[0], e.spend(1) }

// field takes a value, a key or an index, how the field was written, and whether it may be missing. null counts as missing.
func (e *env) field(params []any) (any, error) {
	v, err := e.part(params[0], params[1])
	switch {
	case errors.Is(err, errMissing) && params[3].(bool):
		return nil, nil
	case errors.Is(err, errTooMuchWork):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%s %w", params[2], err)
	}
	return v, usable(v, params[2])
}

func (e *env) part(whole, at any) (any, error) {
	key, isKey := at.(string)
	switch whole := whole.(type) {
	case nil:
		return nil, errMissing
	case map[string]any:
		return member(e, whole, key)
	case map[string]string:
		return member(e, whole, key)
	case []any:
		if i, ok := at.(int); ok && (i >= len(whole) || i < -len(whole)) {
			return nil, errMissing
		}
	}
	if isKey && kindOf(whole) != anObject {
		return nil, fmt.Errorf("is looked for in %s", kindOf(whole))
	}
	return runtime.Fetch(whole, at), nil
}

// member fails where the key also stands in another case. Go's decoder would take that one, and others would not.
func member[V any](e *env, members map[string]V, key string) (any, error) {
	if err := e.spend(len(members)); err != nil {
		return nil, err
	}
	for other := range members {
		if other != key && strings.EqualFold(other, key) {
			return nil, errors.New("is spelt in another case")
		}
	}
	if v, ok := members[key]; ok && any(v) != nil {
		return v, nil
	}
	return nil, errMissing
}

// ordered takes one side of < or >, how it was written, and whether it must be a number.
func (*env) ordered(params []any) (any, error) {
	v, name := params[0], params[1]
	if x, ok := v.(float64); ok && math.IsNaN(x) {
		return nil, fmt.Errorf("%s is not a number", name)
	}
	if kind := kindOf(v); params[2].(bool) && kind != aNumber {
		return nil, fmt.Errorf("%s is %s, not a number", name, kind)
	}
	return v, nil
}

// equal takes two values of one kind, and how the first was written. Anything may be compared with nil.
func (*env) equal(params []any) (any, error) { return equal(params[0], params[1], params[2]) }

func equal(a, b, name any) (bool, error) {
	if a != nil && b != nil && (kindOf(a) != kindOf(b) || usable(a, name) != nil) {
		return false, fmt.Errorf("%s is %s, and is compared with %s", name, kindOf(a), kindOf(b))
	}
	return runtime.Equal(a, b), nil
}

// in takes a value, a list or an object, and how the first was written.
func (e *env) in(params []any) (any, error) {
	v, within, name := params[0], params[1], params[2]
	if kindOf(within) == aList {
		items := reflect.ValueOf(within)
		for i := range items.Len() {
			if found, err := equal(v, items.Index(i).Interface(), name); found || err != nil {
				return found, err
			}
		}
		return false, e.spend(items.Len() / 16)
	}
	switch _, err := e.part(within, v); {
	case errors.Is(err, errMissing):
		return false, nil
	case err != nil:
		return nil, fmt.Errorf("the key %w", err)
	}
	return true, nil
}
