package condition

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// apply1 and apply2 make a node of a function. Each operand's kind is checked now where it is known, and else at run time.
func apply1[A, R any](a *node, fn func(A) R) *node {
	a.must(kindOf(*new(A)))
	return &node{shape: shapeOf[R](), run: func(f *Facts) (any, error) {
		x, err := eval[A](a, f)
		if err = cmp.Or(err, f.spend(cost(x))); err != nil {
			return nil, err
		}
		return fn(x), nil
	}}
}

func apply2[A, R any](a, b *node, fn func(A, A) R) *node {
	a.must(kindOf(*new(A)))
	b.must(kindOf(*new(A)))
	return &node{shape: shapeOf[R](), run: func(f *Facts) (any, error) {
		x, errX := eval[A](a, f)
		y, errY := eval[A](b, f)
		if err := cmp.Or(errX, errY, f.spend(cost(x)+cost(y))); err != nil {
			return nil, err
		}
		return fn(x, y), nil
	}}
}

// shapeOf takes an interface for a number that may turn out to be unusable.
func shapeOf[R any]() shape {
	if zero := any(*new(R)); zero != nil {
		return shape{kind: kindOf(zero)}
	}
	return shape{kind: aNumber}
}

func cost(v any) int {
	text, _ := v.(string)
	return len(text) / bytesPerStep
}

func unary(op string, n *node) *node {
	switch op {
	case "-":
		return apply1(n, func(x float64) float64 { return -x })
	case "+":
		return apply1(n, func(x float64) float64 { return x })
	}
	return apply1(n, func(x bool) bool { return !x })
}

func binary(op string, a, b *node) *node {
	switch op {
	case "or", "||":
		return either(a, b, true)
	case "and", "&&":
		return either(a, b, false)
	case "==":
		return equality(a, b)
	case "!=":
		return unary("not", equality(a, b))
	case "in":
		return membership(a, b)
	case "??":
		return fallback(a, b)
	case "contains":
		return apply2(a, b, strings.Contains)
	case "startsWith":
		return apply2(a, b, strings.HasPrefix)
	case "endsWith":
		return apply2(a, b, strings.HasSuffix)
	case "matches":
		return matches(a, b)
	case "<", "<=", ">", ">=":
		// Two arguments are compared as numbers, or "900" would be less than "95".
		if a.kind == aText || b.kind == aText {
			return apply2(a, b, order[string](op))
		}
		return apply2(a, b, order[float64](op))
	case "+":
		if a.kind == aText || b.kind == aText {
			return apply2(a, b, func(x, y string) string { return x + y })
		}
		return apply2(a, b, func(x, y float64) any { return exact(x + y) })
	case "-":
		return apply2(a, b, func(x, y float64) any { return exact(x - y) })
	case "*":
		return apply2(a, b, func(x, y float64) any { return exact(x * y) })
	case "/":
		return apply2(a, b, func(x, y float64) any { return exact(x / y) })
	case "%":
		return apply2(a, b, func(x, y float64) any { return exact(math.Mod(x, y)) })
	}
	fail("a condition has no operator %s", op)
	return nil
}

func order[T cmp.Ordered](op string) func(x, y T) bool {
	less, orEqual := op[0] == '<', len(op) == 2
	return func(x, y T) bool { return x == y && orEqual || x != y && x < y == less }
}

// either is "or" where decisive is true, and "and" where it is false. A side that settles the
// answer does so even if the other one fails.
func either(a, b *node, decisive bool) *node {
	sides := [...]*node{a.must(aBool), b.must(aBool)}
	return &node{shape: shape{kind: aBool}, run: func(f *Facts) (any, error) {
		settled, err := some(len(sides), func(i int) (bool, error) {
			holds, err := eval[bool](sides[i], f)
			return holds == decisive, err
		})
		return settled == decisive, err
	}}
}

func choice(test, then, otherwise *node) *node {
	test.must(aBool)
	return &node{shape: common(then, otherwise), run: func(f *Facts) (any, error) {
		switch holds, err := eval[bool](test, f); {
		case err != nil:
			return nil, err
		case holds:
			return then.value(f)
		}
		return otherwise.value(f)
	}}
}

// common returns the kind that all the nodes are known to have.
func common(nodes ...*node) shape {
	if len(nodes) == 0 || slices.ContainsFunc(nodes, func(n *node) bool { return n.kind != nodes[0].kind }) {
		return shape{}
	}
	return shape{kind: nodes[0].kind}
}

func list(items []*node) *node {
	n := &node{shape: listOf(common(items...)), literal: listFrom(items, func(item *node) any { return item.literal })}
	n.run = func(f *Facts) (_ any, err error) {
		values := make([]any, len(items))
		for i, item := range items {
			if values[i], err = item.value(f); err != nil {
				return nil, err
			}
		}
		return values, nil
	}
	return n
}

// optional runs a node whose author expects that its field may be missing or null. That covers the
// fields that lead to it, and no other that it is worked out from.
func optional(n *node, f *Facts) (any, error) {
	v, err := n.value(f)
	if e, ok := errors.AsType[*failure](err); err == nil && v == nil || ok && errors.Is(err, errMissing) && strings.HasPrefix(n.source, e.node.source) {
		return absent{}, nil
	}
	return v, err
}

func fallback(a, b *node) *node {
	return &node{shape: common(a, b), run: func(f *Facts) (any, error) {
		if v, err := optional(a, f); err != nil || v != (absent{}) {
			return v, err
		}
		return b.value(f)
	}}
}

// mayEqual refuses a comparison that could never hold.
func mayEqual(a *node, b shape, literals ...any) {
	if a.kind != "" && a.kind != aNull && b.kind != "" && b.kind != aNull {
		a.must(b.kind)
	}
	for _, v := range literals {
		if text, ok := v.(string); ok && a.oneOf != nil && !slices.Contains(a.oneOf, text) {
			fail("%s is never %q: use %s", a.source, text, strings.Join(a.oneOf, ", "))
		}
	}
}

func equality(a, b *node) *node {
	mayEqual(a, b.shape, b.literal)
	mayEqual(b, a.shape, a.literal)
	get := (*node).value
	if a.kind == aNull || b.kind == aNull {
		get = optional
	}
	return &node{shape: shape{kind: aBool}, run: func(f *Facts) (any, error) {
		x, errX := get(a, f)
		y, errY := get(b, f)
		if err := cmp.Or(errX, errY); err != nil {
			return nil, err
		}
		return equal(x, y, f)
	}}
}

func membership(a, b *node) *node {
	if b.kind != anObject {
		literals, _ := b.must(aList).literal.([]any)
		mayEqual(a, b.ofItem(), literals...)
	}
	return &node{shape: shape{kind: aBool}, run: func(f *Facts) (any, error) {
		x, errX := a.value(f)
		within, errY := b.value(f)
		if err := cmp.Or(errX, errY); err != nil {
			return nil, err
		}
		if items, ok := within.([]any); ok {
			return some(len(items), func(i int) (bool, error) { return equal(x, items[i], f) })
		}
		members, isObject := within.(object)
		key, isText := x.(string)
		if !isObject || !isText {
			return nil, fmt.Errorf("looks for %s in %s", kindOf(x), kindOf(within))
		}
		_, err := part(members, key, f)
		if errors.Is(err, errMissing) {
			return false, nil
		}
		return true, err
	}}
}

func matches(a, b *node) *node {
	pattern, ok := b.literal.(string)
	if !ok {
		fail("matches takes a regular expression in quotes, not %s", b.source)
	}
	regex, err := regexp.Compile(pattern)
	if err != nil {
		fail("%w", err)
	}
	a.must(aText)
	return &node{shape: shape{kind: aBool}, run: func(f *Facts) (any, error) {
		text, err := eval[string](a, f)
		if err = cmp.Or(err, f.spend(len(text)*len(pattern)/bytesPerStep)); err != nil {
			return nil, err
		}
		return regex.MatchString(text), nil
	}}
}

// index makes of.key and of[key].
func index(of, key *node, isOptional bool) *node {
	n := &node{shape: of.ofItem()}
	if key.kind == aNumber {
		of.must(aList)
	} else if key.kind != "" {
		of.must(anObject)
	}
	if name, ok := key.literal.(string); ok && of.fields != nil {
		if n.shape, ok = of.fields[name]; !ok {
			fail("unknown name %s: use %s", name, strings.Join(slices.Sorted(maps.Keys(of.fields)), ", "))
		}
	}
	get := (*node).value
	if isOptional {
		get = optional
	}
	n.run = func(f *Facts) (any, error) {
		whole, errX := get(of, f)
		at, errY := key.value(f)
		if err := cmp.Or(errX, errY); err != nil {
			return nil, err
		}
		v, err := part(whole, at, f)
		if isOptional && (errors.Is(err, errMissing) || err == nil && v == nil) {
			return absent{}, nil
		}
		return v, err
	}
	return n
}

// part returns an object's member or a list's item.
func part(whole, at any, f *Facts) (any, error) {
	switch whole := whole.(type) {
	case nil, absent:
		return nil, errMissing
	case object:
		if key, ok := at.(string); ok {
			if err := f.spend(len(whole) * (1 + cost(key))); err != nil {
				return nil, err
			}
			return whole.get(key)
		}
	case []any:
		if i, ok := at.(float64); ok && i == math.Trunc(i) {
			if i < 0 {
				i += float64(len(whole))
			}
			if i < 0 || i >= float64(len(whole)) {
				return nil, errMissing
			}
			return whole[int(i)], nil
		}
	}
	return nil, fmt.Errorf("is looked for in %s", kindOf(whole))
}
