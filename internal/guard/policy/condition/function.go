package condition

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// call reads a function's arguments, after the opening bracket.
func (p *parser) call(name string) *node {
	switch name {
	case "any", "all", "none", "one", "count", "filter", "map", "sum":
		return p.loop(name)
	}
	args := p.until(")")
	takes := func(n int) *node {
		if len(args) != n {
			fail("%s takes %d in its brackets, and has %d", name, n, len(args))
		}
		return args[0]
	}
	switch name {
	case "calls", "done":
		return count(takes(1), name == "done")
	case "len":
		return length(takes(1))
	case "float":
		return toNumber(takes(1))
	case "abs":
		return apply1(takes(1), math.Abs)
	case "lower":
		return apply1(takes(1), strings.ToLower)
	case "upper":
		return apply1(takes(1), strings.ToUpper)
	case "trim":
		return apply1(takes(1), strings.TrimSpace)
	case "split":
		return split(takes(2), args[1])
	case "keys":
		return keys(takes(1))
	}
	fail("unknown function %s: use any, all, none, one, count, filter, map, sum, len, keys, float, abs, lower, upper, trim, split, calls or done", name)
	return nil
}

// over makes a node whose value comes from that of another, of any kind.
func over(n *node, result shape, fn func(v any, f *Facts) (any, error)) *node {
	return &node{shape: result, run: func(f *Facts) (any, error) {
		v, err := n.value(f)
		if err = cmp.Or(err, f.spend(cost(v))); err != nil {
			return nil, err
		}
		return fn(v, f)
	}}
}

func count(of *node, byVerb bool) *node {
	glob, _ := of.literal.(string)
	if byVerb && !slices.Contains(verbs, glob) {
		fail("done takes a verb in quotes: %s", strings.Join(verbs, ", "))
	}
	if glob == "" || strings.ContainsAny(glob, "!,|") {
		fail("calls takes one tool's name or glob, in quotes")
	}
	return &node{shape: shape{kind: aNumber}, run: func(f *Facts) (any, error) { return f.count(glob, byVerb) }}
}

func length(n *node) *node {
	return over(n, shape{kind: aNumber}, func(v any, _ *Facts) (any, error) {
		switch v := v.(type) {
		case string:
			return float64(utf8.RuneCountInString(v)), nil
		case []any:
			return float64(len(v)), nil
		case object:
			return float64(len(v)), nil
		}
		return nil, fmt.Errorf("is asked of %s", kindOf(v))
	})
}

func toNumber(n *node) *node {
	return over(n, shape{kind: aNumber}, func(v any, _ *Facts) (any, error) {
		switch v := v.(type) {
		case string:
			return number(v), nil
		case float64:
			return v, nil
		}
		return nil, fmt.Errorf("is asked of %s", kindOf(v))
	})
}

func keys(n *node) *node {
	return over(n.must(anObject), listOf(shape{kind: aText}), func(v any, f *Facts) (any, error) {
		members, ok := v.(object)
		if !ok {
			return nil, fmt.Errorf("is asked of %s", kindOf(v))
		}
		return listFrom(members, func(m member) any { return m.key }), f.spend(len(members))
	})
}

func split(n, separator *node) *node {
	by, ok := separator.literal.(string)
	if !ok {
		fail("split takes its separator in quotes")
	}
	return over(n.must(aText), listOf(shape{kind: aText}), func(v any, f *Facts) (any, error) {
		text, ok := v.(string)
		if !ok {
			return nil, fmt.Errorf("is asked of %s", kindOf(v))
		}
		if err := f.spend(strings.Count(text, by)); err != nil {
			return nil, err
		}
		return texts(strings.Split(text, by)), nil
	})
}

// loop reads the arguments of a function that runs its second one for each item of its first.
func (p *parser) loop(name string) *node {
	items := p.expression(0).must(aList)
	body := &node{shape: items.ofItem(), source: "an item of " + items.source, run: (*Facts).item}
	if name != "sum" && name != "count" || !p.accept(")") {
		p.expect(",")
		p.items = append(p.items, items.ofItem())
		braced := p.accept("{")
		if body = p.expression(0); braced {
			p.expect("}")
		}
		p.items = p.items[:len(p.items)-1]
		p.expect(")")
	}
	switch name {
	case "any":
		return anyIs(true, items, body)
	case "none":
		return unary("not", anyIs(true, items, body))
	case "all":
		return unary("not", anyIs(false, items, body))
	case "map":
		return gather(items, body, listOf(body.shape), func(kept []any, _, v any) []any { return append(kept, v) })
	case "sum":
		return gather(items, body.must(aNumber), shape{kind: aNumber}, func(total float64, _ any, x float64) float64 { return total + x })
	}
	kept := gather(items, body.must(aBool), listOf(items.ofItem()), func(kept []any, item any, keep bool) []any {
		if keep {
			return append(kept, item)
		}
		return kept
	})
	switch name {
	case "count":
		return length(kept)
	case "one":
		return equality(length(kept), literal(1.0))
	}
	return kept
}

// item returns what # stands for.
func (f *Facts) item() (any, error) { return f.items[len(f.items)-1], nil }

// evalFor runs the body of a loop for one item.
func evalFor[T any](item any, body *node, f *Facts) (T, error) {
	f.items = append(f.items, item)
	v, err := eval[T](body, f)
	f.items = f.items[:len(f.items)-1]
	return v, err
}

func anyIs(want bool, items, body *node) *node {
	body.must(aBool)
	return &node{shape: shape{kind: aBool}, run: func(f *Facts) (any, error) {
		list, err := eval[[]any](items, f)
		if err != nil {
			return nil, err
		}
		return some(len(list), func(i int) (bool, error) {
			holds, err := evalFor[bool](list[i], body, f)
			return holds == want, err
		})
	}}
}

// gather folds the body's value for each item into one result.
func gather[R, T any](items, body *node, result shape, add func(so R, item any, v T) R) *node {
	return &node{shape: result, run: func(f *Facts) (any, error) {
		list, err := eval[[]any](items, f)
		if err != nil {
			return nil, err
		}
		var so R
		for _, item := range list {
			v, err := evalFor[T](item, body, f)
			if err != nil {
				return nil, err
			}
			so = add(so, item, v)
		}
		return so, nil
	}}
}
