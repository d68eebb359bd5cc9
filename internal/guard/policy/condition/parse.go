package condition

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/parser/operator"
)

// A node is a compiled part of an expression.
type node struct {
	shape
	source string
	run    func(*Facts) (any, error)
	// literal is the value of a node that is written out.
	literal any
}

// value runs a node. Its error starts with the part of the expression that it is about.
func (n *node) value(f *Facts) (any, error) {
	if err := f.spend(1); err != nil {
		return nil, err
	}
	v, err := n.run(f)
	if why, ok := v.(unusable); ok {
		err = errors.New(string(why))
	}
	if _, placed := errors.AsType[*failure](err); err != nil && !placed && n.source != "" && !errors.Is(err, errTooMuchWork) {
		err = &failure{n, err}
	}
	return v, err
}

// A failure says what is wrong with the value of a node. It never quotes the call.
type failure struct {
	node *node
	err  error
}

func (e *failure) Error() string { return e.node.source + " " + e.err.Error() }
func (e *failure) Unwrap() error { return e.err }

// eval runs a node whose value must be a T.
func eval[T any](n *node, f *Facts) (T, error) {
	v, err := n.value(f)
	t, ok := v.(T)
	if err == nil && !ok {
		err = &failure{n, fmt.Errorf("is %s, not %s", kindOf(v), kindOf(t))}
	}
	return t, err
}

func literal(v any) *node {
	return &node{shape: shape{kind: kindOf(v)}, literal: v, run: func(*Facts) (any, error) { return v, nil }}
}

// A parser compiles tokens as it reads them. It panics with a mistake at the first one.
type parser struct {
	source []rune
	tokens []lexer.Token
	at     int
	items  []shape // of # in each open predicate
}

type mistake struct{ error }

func fail(format string, args ...any) { panic(mistake{fmt.Errorf(format, args...)}) }

// Compile checks an expression's syntax, names and types.
func Compile(source string) (_ *Condition, err error) {
	if len(source) > maxSource {
		return nil, errors.New("the condition is over the limit of 16 KiB")
	}
	p := parser{source: []rune(source)}
	if p.tokens, err = lexer.Lex(file.NewSource(source)); err != nil {
		message, _, _ := strings.Cut(err.Error(), "\n")
		return nil, errors.New(message)
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case mistake:
			err = r.error
		default:
			panic(r)
		}
	}()
	root := p.expression(0)
	if p.peek().Kind != lexer.EOF {
		p.unexpected()
	}
	return &Condition{root: root.must(aBool)}, nil
}

// must refuses a node that is known not to be of a kind.
func (n *node) must(k kind) *node {
	if n.kind != "" && n.kind != k {
		if n.kind == aList {
			fail("%s is a list, not %s: test its items, as in any(%[1]s, # == ...)", n.source, k)
		}
		fail("%s is %s, not %s", n.source, n.kind, k)
	}
	return n
}

func (p *parser) peek() lexer.Token {
	if p.at >= len(p.tokens) {
		return lexer.Token{Kind: lexer.EOF}
	}
	return p.tokens[p.at]
}

// accept reads an operator or a bracket, if it comes next.
func (p *parser) accept(symbol string) bool {
	t := p.peek()
	if ok := t.Is(lexer.Operator, symbol) || t.Is(lexer.Bracket, symbol); !ok {
		return false
	}
	p.at++
	return true
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.unexpected()
	}
}

func (p *parser) unexpected() {
	switch t := p.peek(); {
	case t.Kind == lexer.EOF:
		fail("the condition ends too soon: if it has a # after a space, put all of it in single quotes")
	case t.Is(lexer.Operator, "="):
		fail("unexpected =: compare with ==")
	default:
		fail("unexpected %s", t.Value)
	}
}

// from gives a node the source from a token up to the last one that was read.
func (p *parser) from(start int, n *node) *node {
	n.source = string(p.source[p.tokens[start].From:min(p.tokens[p.at-1].To, p.tokens[start].From+200, len(p.source))])
	return n
}

// expression reads operators that bind at least as tightly as precedence.
func (p *parser) expression(precedence int) *node {
	start := p.at
	left := p.operand()
	for {
		before := p.at
		negated := p.accept("not")
		t := p.peek()
		op, ok := operator.Binary[t.Value]
		if t.Kind != lexer.Operator || !ok || op.Precedence < precedence || negated && !operator.AllowedNegateSuffix(t.Value) {
			p.at = before
			break
		}
		p.at++
		left = p.from(start, binary(t.Value, left, p.expression(op.Precedence+1)))
		if negated {
			left = p.from(start, unary("not", left))
		}
	}
	if precedence == 0 && p.accept("?") {
		then := p.expression(0)
		p.expect(":")
		left = p.from(start, choice(left, then, p.expression(0)))
	}
	return left
}

func (p *parser) operand() *node {
	start, t := p.at, p.peek()
	if op, ok := operator.Unary[t.Value]; ok && p.accept(t.Value) {
		return p.from(start, unary(t.Value, p.expression(op.Precedence)))
	}
	n := p.primary()
	if p.at > start {
		p.from(start, n)
	}
	for optional := false; ; p.from(start, n) {
		// "?." makes the rest of its chain optional.
		marked := p.accept("?.")
		optional = optional || marked
		switch {
		case p.accept("["):
			n = index(n, p.expression(0), optional)
			p.expect("]")
		case marked || p.accept("."):
			key := p.peek()
			if key.Kind != lexer.Identifier && !key.Is(lexer.Operator, "in", "not", "matches", "contains", "if", "else", "let") {
				p.unexpected()
			}
			if p.at++; p.accept("(") {
				fail("there are no methods such as .%s(): write len(x), lower(x), x contains y or x endsWith y", key.Value)
			}
			n = index(n, literal(key.Value), optional)
		default:
			return n
		}
	}
}

func (p *parser) primary() *node {
	t := p.peek()
	switch {
	case p.accept("("):
		n := p.expression(0)
		p.expect(")")
		return n
	case p.accept("["):
		return list(p.until("]"))
	case len(p.items) > 0 && (p.accept("#") || t.Is(lexer.Operator, ".")):
		return &node{shape: p.items[len(p.items)-1], run: (*Facts).item}
	case t.Kind == lexer.String:
		p.at++
		return literal(t.Value)
	case t.Kind == lexer.Number:
		p.at++
		x, err := strconv.ParseFloat(strings.ReplaceAll(t.Value, "_", ""), 64)
		if _, ok := exact(x).(float64); err != nil || !ok {
			fail("%s is not a decimal number below 2^53", t.Value)
		}
		return literal(x)
	case t.Kind != lexer.Identifier:
		p.unexpected()
	}
	if p.at++; p.accept("(") {
		return p.call(t.Value)
	}
	return named(t.Value)
}

// until reads expressions between commas, and the bracket that closes them.
func (p *parser) until(bracket string) (items []*node) {
	for !p.accept(bracket) {
		if items = append(items, p.expression(0)); !p.accept(",") {
			p.expect(bracket)
			break
		}
	}
	return items
}

func named(word string) *node {
	switch word {
	case "true", "false":
		return literal(word == "true")
	case "nil":
		return literal(absent{})
	}
	var known []string
	for _, n := range names() {
		if n.name == word {
			return &node{shape: n.shape, run: func(f *Facts) (any, error) { return f.value(n), nil }}
		}
		known = append(known, n.name)
	}
	fail("unknown name %s: use %s, or put text in quotes", word, strings.Join(known, ", "))
	return nil
}
