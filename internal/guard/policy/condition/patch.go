package condition

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

// A patcher makes an expression strict, by turning its lenient operators into calls of the
// functions in strict.go. Their names have a space, so no user can spell them.
type patcher struct {
	written map[ast.Node]string // how the user wrote each field, for messages
}

type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

// strictly returns the options that compile an expression through a patcher.
func strictly() []expr.Option {
	p := patcher{written: map[ast.Node]string{}}
	options := []expr.Option{expr.Patch(visitor(p.note)), expr.Patch(visitor(p.patch))}
	for name, fn := range map[string]func(*env, []any) (any, error){
		"args": (*env).args, "resolved": (*env).resolved, "field": (*env).field, "ordered": (*env).ordered,
		"equal": (*env).equal, "in": (*env).in, "turn": (*env).turn,
	} {
		options = append(options, expr.Function("strict "+name, func(params ...any) (any, error) { return fn(params[0].(*env), params[1:]) }))
	}
	return options
}

func (p *patcher) note(node *ast.Node) {
	if n, ok := (*node).(*ast.MemberNode); ok {
		p.written[n] = n.String()
	}
}

// mistakes finds those that expr can't know of.
type mistakes struct{ err error }

func (p *mistakes) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if n.Value == "$env" {
			p.err = errors.New("unknown name $env")
		}
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok && name.Value == "done" {
			p.checkVerbs(n.Arguments...)
		}
	case *ast.BinaryNode:
		m, ok := n.Left.(*ast.MemberNode)
		if ok && m.Node.Type() == reflect.TypeFor[operation]() && m.Property.String() == `"verb"` && slices.Contains([]string{"==", "!=", "in"}, n.Operator) {
			p.checkVerbs(n.Right)
		}
	}
}

func (p *mistakes) checkVerbs(nodes ...ast.Node) {
	verbs := []string{"read", "write", "delete", "send", "publish", "pay", "grant", "run", "install"}
	for _, node := range nodes {
		switch n := node.(type) {
		case *ast.ArrayNode:
			p.checkVerbs(n.Nodes...)
		case *ast.StringNode:
			if !slices.Contains(verbs, n.Value) {
				p.err = fmt.Errorf("unknown verb %q: use %s", n.Value, strings.Join(verbs, ", "))
			}
		}
	}
}

func strict(name string, args ...ast.Node) *ast.CallNode {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: "strict " + name}, Arguments: append([]ast.Node{&ast.IdentifierNode{Value: "$env"}}, args...)}
}

func text(s string) ast.Node { return &ast.StringNode{Value: s} }

// patch is given each node after those inside it.
func (p *patcher) patch(node *ast.Node) {
	replace := func(by ast.Node) {
		by.SetNature(*(*node).Nature())
		p.written[by] = p.written[*node]
		ast.Patch(node, by)
	}
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		switch n.Value {
		case "args":
			replace(strict("args"))
		case "recipients", "hosts", "paths":
			replace(strict("resolved", n, text(n.Value)))
		}
	case *ast.MemberNode:
		if !n.Method {
			replace(strict("field", n.Node, n.Property, text(p.written[n]), &ast.BoolNode{}))
		}
	case *ast.ChainNode:
		mayBeMissing(n.Node)
	case *ast.PredicateNode:
		n.Node = strict("turn", n.Node)
	case *ast.BinaryNode:
		switch n.Operator {
		case "??":
			mayBeMissing(n.Left)
		case "in":
			replace(strict("in", n.Left, n.Right, p.name(n.Left)))
		case "==", "!=":
			if isNil(n.Left) || isNil(n.Right) {
				mayBeMissing(n.Left)
				mayBeMissing(n.Right)
			}
			if replace(strict("equal", n.Left, n.Right, p.name(n.Left))); n.Operator == "!=" {
				replace(&ast.UnaryNode{Operator: "!", Node: *node})
			}
		case "<", "<=", ">", ">=":
			// Two arguments are compared as numbers, or "900" would be less than "95".
			numeric := &ast.BoolNode{Value: mayBeNumber(n.Left) && mayBeNumber(n.Right)}
			n.Left, n.Right = strict("ordered", n.Left, p.name(n.Left), numeric), strict("ordered", n.Right, p.name(n.Right), numeric)
		}
	}
}

func (p *patcher) name(n ast.Node) ast.Node { return text(cmp.Or(p.written[n], "a value")) }

func isNil(n ast.Node) bool {
	_, ok := n.(*ast.NilNode)
	return ok
}

func mayBeNumber(n ast.Node) bool {
	return slices.Contains([]reflect.Kind{reflect.Interface, reflect.Int, reflect.Float64}, n.Type().Kind())
}

// mayBeMissing lets a field, and those that lead to it, give nil where they are not there.
func mayBeMissing(n ast.Node) {
	if call, ok := n.(*ast.CallNode); ok && call.Callee.String() == "strict field" {
		call.Arguments[4] = &ast.BoolNode{Value: true}
		mayBeMissing(call.Arguments[1])
	}
}
