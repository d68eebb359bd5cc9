package value

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Values this shallow are not checked for cycles, so that ordinary ones need no table.
const untrackedDepth = 2

// A visit includes the name, since one value under two names has two roles.
type visit struct {
	typ     reflect.Type
	address uintptr
	length  int
	name    string
}

func visitOf(v reflect.Value, at Field) visit {
	key := visit{typ: v.Type(), address: v.Pointer(), name: at.Name}
	if v.Kind() == reflect.Slice {
		key.length = v.Len()
	}
	return key
}

// enter reports whether a pointer, map or slice has content that is yet to be read.
func (w *walker) enter(v reflect.Value, at Field, depth int) bool {
	if v.IsNil() {
		w.null(at)
		return false
	}
	if depth < untrackedDepth {
		return true
	}
	key := visitOf(v, at)
	if _, ok := w.seen[key]; ok {
		w.close(w.open(at, cycleNode))
		return false
	}
	if w.seen == nil {
		w.seen = map[visit]struct{}{}
	}
	w.seen[key] = struct{}{}
	return true
}

// leave ends a visit. Arguments show a shared value in each of its places, so only a cycle is cut there.
func (w *walker) leave(v reflect.Value, at Field, depth int) {
	if w.arguments && depth >= untrackedDepth {
		delete(w.seen, visitOf(v, at))
	}
}

func (w *walker) reflected(v any, at Field, depth int) { w.value(reflect.ValueOf(v), at, depth) }

func (w *walker) value(v reflect.Value, at Field, depth int) {
	if v.Kind() == reflect.Interface {
		// An unexported field's value can't be asked what it is, but its type can.
		w.Stream = w.Stream || !v.CanInterface() && !v.IsNil() && v.Type().Implements(reflect.TypeFor[io.Reader]())
		v = v.Elem()
	}
	if !w.part(depth) || v.IsValid() && w.presented(v, at, depth) {
		return
	}
	switch v.Kind() {
	case reflect.Invalid:
		w.null(at)
	case reflect.String:
		at.Literal = v.Type() == reflect.TypeFor[json.Number]() && isNumber(v.String())
		w.text(at, v.String())
	case reflect.Pointer:
		if w.enter(v, at, depth) {
			w.value(v.Elem(), at, depth+1)
			w.leave(v, at, depth)
		}
	case reflect.Slice, reflect.Array:
		w.list(v, at, depth)
	case reflect.Map:
		w.entries(v, at, depth)
	case reflect.Struct:
		defer w.close(w.open(at, objectNode))
		w.members(v, layoutOf(v.Type()).members, at, depth)
	case reflect.Chan:
		w.Stream = w.Stream || !v.IsNil()
	case reflect.Func:
		w.Stream = w.Stream || !v.IsNil() && (v.Type().CanSeq() || v.Type().CanSeq2())
	default:
		if text, ok := scalar(v); ok {
			w.literal(at, text)
		}
	}
}

func scalar(v reflect.Value) (string, bool) {
	switch {
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool()), true
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), true
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), true
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits()), true
	}
	return "", false
}

func (w *walker) list(v reflect.Value, at Field, depth int) {
	if v.Kind() == reflect.Slice {
		if v.Type().Elem().Kind() == reflect.Uint8 {
			if v.Len() > MaxBytes {
				w.charge(v.Len(), depth)
			} else if v.IsNil() {
				w.null(at)
			} else {
				w.text(at, string(v.Bytes()))
			}
			return
		}
		if !w.enter(v, at, depth) {
			return
		}
		defer w.leave(v, at, depth)
	}
	defer w.close(w.open(at, listNode))
	for i := 0; i < v.Len() && w.err == nil; i++ {
		at.Item, at.Index = true, int32(i)
		w.value(v.Index(i), at, depth+1)
	}
}

func (w *walker) entries(v reflect.Value, at Field, depth int) {
	if !w.enter(v, at, depth) {
		return
	}
	defer w.leave(v, at, depth)
	defer w.close(w.open(at, objectNode))
	if v.Len() > maxParts {
		w.err = errTooManyParts
		return
	}
	type entry struct {
		key   string
		value reflect.Value
	}
	entries := make([]entry, 0, v.Len())
	for key, value := range v.Seq2() {
		if key.Kind() == reflect.String {
			entries = append(entries, entry{key.String(), value})
		} else {
			entries = append(entries, entry{fmt.Sprint(key), value})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	object := w.object(at)
	for _, e := range entries {
		w.value(e.value, w.member(e.key, object), depth+1)
	}
}

func (w *walker) members(v reflect.Value, members []member, at Field, depth int) {
	object := w.object(at)
	w.Fields = slices.Grow(w.Fields, len(members))
	for _, m := range members {
		first := len(w.nodes)
		object.Name, object.Tag = m.name, m.tag
		w.value(v.Field(m.index), object, depth+1)
		if m.inline && first < len(w.nodes) && w.nodes[first].kind == objectNode {
			w.nodes[first].kind = embeddedNode
		}
	}
}
