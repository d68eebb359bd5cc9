package value

import (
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

func (w *walker) firstVisit(v any, at Field, depth int) bool {
	return depth < untrackedDepth || w.enter(reflect.ValueOf(v), at, depth)
}

// enter reports whether a pointer, map or slice has content that is yet to be read.
func (w *walker) enter(v reflect.Value, at Field, depth int) bool {
	if v.IsNil() || depth < untrackedDepth {
		return !v.IsNil()
	}
	key := visit{typ: v.Type(), address: v.Pointer(), name: at.Name}
	if v.Kind() == reflect.Slice {
		key.length = v.Len()
	}
	if _, ok := w.seen[key]; ok {
		return false
	}
	if w.seen == nil {
		w.seen = map[visit]struct{}{}
	}
	w.seen[key] = struct{}{}
	return true
}

func (w *walker) reflected(v any, at Field, depth int) { w.value(reflect.ValueOf(v), at, depth) }

func (w *walker) value(v reflect.Value, at Field, depth int) {
	if v.Kind() == reflect.Interface {
		// An unexported field's value can't be asked what it is, but its type can.
		w.Stream = w.Stream || !v.CanInterface() && !v.IsNil() && v.Type().Implements(reflect.TypeFor[io.Reader]())
		v = v.Elem()
	}
	if !w.part(depth) || !v.IsValid() || w.presented(v, at, depth) {
		return
	}
	switch v.Kind() {
	case reflect.String:
		w.text(at, v.String())
	case reflect.Pointer:
		if w.enter(v, at, depth) {
			w.value(v.Elem(), at, depth+1)
		}
	case reflect.Slice, reflect.Array:
		w.list(v, at, depth)
	case reflect.Map:
		w.entries(v, at, depth)
	case reflect.Struct:
		w.members(v, layoutOf(v.Type()).members, depth)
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
			} else if v.Len() > 0 {
				w.text(at, string(v.Bytes()))
			}
			return
		}
		if !w.enter(v, at, depth) {
			return
		}
	}
	at.Item = true
	for i := 0; i < v.Len() && w.err == nil; i++ {
		w.value(v.Index(i), at, depth+1)
	}
}

func (w *walker) entries(v reflect.Value, at Field, depth int) {
	if !w.enter(v, at, depth) {
		return
	}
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
	object := w.object()
	for _, e := range entries {
		w.value(e.value, w.member(e.key, object), depth+1)
	}
}

func (w *walker) members(v reflect.Value, members []member, depth int) {
	object := w.object()
	w.Fields = slices.Grow(w.Fields, len(members))
	for _, m := range members {
		w.value(v.Field(m.index), Field{Name: m.name, Tag: m.tag, Object: object}, depth+1)
	}
}
