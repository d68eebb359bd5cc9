package value

import (
	"context"
	"reflect"
	"strings"
	"sync"
	"time"
)

// A layout says which fields of a struct to read.
type layout struct {
	// members includes the unexported ones, unless the struct is locked: they are not safe to read then.
	members, exported []member
	locked, embeds    bool
}

type member struct {
	index     int
	name, tag string
	inline    bool // JSON shows its members among those of the struct that embeds it
}

var layouts sync.Map // reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if cached, ok := layouts.Load(t); ok {
		return cached.(*layout)
	}
	l := &layout{}
	for f := range t.Fields() {
		l.locked = l.locked || isLock(f.Type)
		l.embeds = l.embeds || f.Anonymous
	}
	for f := range t.Fields() {
		exported := f.IsExported() || f.Anonymous
		// The insides of a context are the program's, and those of a time are a table of zones.
		noContent := f.Type == reflect.TypeFor[context.Context]() || !exported && f.Type == reflect.TypeFor[time.Time]()
		if isLock(f.Type) || noContent || l.locked && !exported {
			continue
		}
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		inline := f.Anonymous && name == ""
		if name == "" || name == "-" {
			name = f.Name
		}
		m := member{f.Index[0], name, f.Tag.Get("sentinel"), inline}
		if l.members = append(l.members, m); exported {
			l.exported = append(l.exported, m)
		}
	}
	layouts.Store(t, l)
	return l
}

// isLock counts an array of locks too, with which a protobuf message marks its shared state.
func isLock(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Array {
		t = t.Elem()
	}
	return t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic"
}
