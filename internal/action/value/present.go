package value

import (
	"bytes"
	"context"
	"encoding"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

// presented reads a value that has a form of its own, which is the form that a model would see.
func (w *walker) presented(v reflect.Value, at Field, depth int) bool {
	if v.CanAddr() && v.Kind() == reflect.Struct {
		v = v.Addr()
	}
	if v.NumMethod() == 0 && v.Type() != reflect.TypeFor[url.URL]() || !v.CanInterface() || v.Kind() == reflect.Pointer && v.IsNil() {
		return false
	}
	from, form, marshals := len(w.Fields), len(w.nodes), false
	var data []byte
	var err error
	switch own := v.Interface().(type) {
	case context.Context:
	case json.RawMessage:
		w.raw(own, at, depth)
	case url.URL:
		w.text(at, own.String())
		return true
	case *url.URL:
		w.text(at, own.String())
		return true
	case *bytes.Buffer, *bytes.Reader, *strings.Reader:
		return false // their content is in memory
	case io.Reader, interface{ Next() bool }:
		w.Stream = true
	case json.Marshaler:
		marshals = true
		if data, err = own.MarshalJSON(); err == nil {
			w.raw(data, at, depth)
		}
	case encoding.TextMarshaler:
		marshals = true
		if data, err = own.MarshalText(); err == nil {
			w.text(at, string(data))
		}
	case error:
		w.text(at, own.Error())
	case fmt.Stringer:
		if t := reflect.Indirect(v).Type(); t.Kind() != reflect.Struct || !layoutOf(t).locked {
			return false
		}
		w.text(at, own.String()) // the only safe way to what is behind the lock
	default:
		return false
	}
	if err != nil {
		w.err = fmt.Errorf("unreadable: a %s does not marshal", v.Type())
	}
	if body := reflect.Indirect(v); body.Kind() == reflect.Struct {
		// A tool reads its arguments' fields, not their form. And a method may be an embedded
		// value's, which says nothing of the fields beside it.
		l := layoutOf(body.Type())
		if len(l.exported) > 0 && (w.arguments || l.embeds || !marshals) {
			w.leftOut(v, l.exported, at, from, form, depth)
		}
	}
	return true
}

// leftOut reads a struct's members too, if its own form did not show them all. That form is
// in the fields from one index on, and in the nodes from another.
func (w *walker) leftOut(v reflect.Value, members []member, at Field, from, form, depth int) {
	end, formEnd, stream := len(w.Fields), len(w.nodes), w.Stream
	if v.Kind() != reflect.Pointer {
		w.members(v, members, at, depth)
	} else if w.enter(v, at, depth) {
		w.members(v.Elem(), members, at, depth)
		w.leave(v, at, depth)
	}
	w.Stream = stream // an error may keep the response that caused it
	shown := map[string]bool{}
	for _, f := range w.Fields[from:end] {
		shown[f.Text] = true
	}
	repeats := func(f Field) bool { return shown[f.Text] && f.Tag == "" }
	switch {
	case !w.arguments:
		w.Fields = w.Fields[:end+len(slices.DeleteFunc(w.Fields[end:], repeats))]
	case !slices.ContainsFunc(w.Fields[end:], func(f Field) bool { return !repeats(f) }):
		w.Fields, w.nodes = w.Fields[:end], w.nodes[:formEnd]
	default:
		if form < formEnd {
			w.nodes[form].key = "" // the form becomes a member with no name
		}
		w.nodes = slices.Insert(w.nodes, form, node{key: at.Name, kind: objectNode})
		w.close(form)
	}
}
