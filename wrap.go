package sentinel

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
)

// A toolLayer is what a Gate, a TraceTool, or one of each says about a function.
type toolLayer struct {
	gated     bool
	traceName string
	opts      []ToolOption
}

// wrapped is how a wrapper hands its parts to the wrapper around it. A func value has no
// fields, so it returns them as its error for a nil context, which no real call has.
type wrapped[C context.Context, In, Out any] struct {
	toolLayer
	fn   func(C, In) (Out, error)
	name string
}

func (*wrapped[C, In, Out]) Error() string { return "sentinel: a tool was called with a nil context" }

// wrap folds a Gate and a TraceTool that are directly around each other into one layer, in
// either order. It is not inlined, so that its closure keeps the name that unwrap looks for.
//
//go:noinline
func wrap[C context.Context, In, Out any](fn func(C, In) (Out, error), layer toolLayer) func(C, In) (Out, error) {
	if fn == nil {
		panic("sentinel: the tool function is nil")
	}
	kind := reflect.TypeFor[C]().Kind()
	nilable := kind == reflect.Interface || kind == reflect.Pointer

	fullName := fullNameOf(fn)
	self := &wrapped[C, In, Out]{layer, fn, nameOfFunc(fullName)}
	if nilable && strings.HasPrefix(fullName, reflect.TypeFor[tool]().PkgPath()+".wrap[") {
		self.fold()
	}
	t := newTool(cmp.Or(self.traceName, self.name), self.gated, self.opts)
	self.name = t.name

	return func(ctx C, in In) (out Out, err error) {
		var none C
		if nilable && any(ctx) == any(none) {
			return out, self
		}
		return run(t, self.fn, ctx, in)
	}
}

// fold takes over the wrapper that w.fn is, unless both are gates or both are traces.
func (w *wrapped[C, In, Out]) fold() {
	var none C
	var in In
	_, err := w.fn(none, in)
	inner, ok := errors.AsType[*wrapped[C, In, Out]](err)
	if !ok {
		return
	}
	w.name = inner.name
	if inner.gated && w.gated || inner.traceName != "" && w.traceName != "" {
		return
	}
	w.fn = inner.fn
	w.toolLayer = toolLayer{
		gated:     w.gated || inner.gated,
		traceName: cmp.Or(w.traceName, inner.traceName),
		opts:      slices.Concat(inner.opts, w.opts),
	}
}
