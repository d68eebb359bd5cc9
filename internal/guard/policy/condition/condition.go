// Package condition compiles and evaluates a rule's "when": an expression in the language of
// github.com/expr-lang/expr, about one call.
//
// It takes expr's lexer and precedences, and evaluates by itself, for two reasons. expr reads a
// missing field as nil and compares unlike types as unequal, where a guard must see an error. And
// its other packages look methods up by name, which makes the linker keep every exported method of
// the program that imports Sentinel. A test holds the two to the same answers.
package condition

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/pack"
)

const (
	// maxSource is the length of the longest condition, in bytes.
	maxSource = 16 << 10
	// maxSteps bounds the work of all the conditions on one call. A step is an operator, a member or
	// bytesPerStep of text.
	maxSteps     = 4 << 20
	bytesPerStep = 64
)

var errTooMuchWork = errors.New("the call is too large for the policy's conditions")

// A Condition is a compiled expression. It is safe for concurrent use.
type Condition struct{ root *node }

// Holds evaluates the condition. An error means that it is not known whether it holds.
func (c *Condition) Holds(f *Facts) (bool, error) { return eval[bool](c.root, f) }

// A Context gives the facts that cost something to get. It is asked only for those that a condition uses.
type Context interface {
	// Arguments returns the call's arguments as JSON, or nil where the action came as text.
	Arguments() []byte
	// Attributes returns the session's attributes.
	Attributes() map[string]string
	// Done counts the session's calls so far, by tool and by verb. ok is false where there is no session.
	Done() (tools, verbs map[string]int, ok bool)
}

// Facts are what conditions see of one call. They are not safe for concurrent use.
type Facts struct {
	Action *action.Action
	// Agent makes the call, and works for those in Around.
	Agent     string
	Around    []string
	Workspace string
	Context   Context

	values map[string]any // of the names that were asked for
	items  []any          // what # stands for in each open predicate
	steps  int
}

func (f *Facts) spend(steps int) error {
	if f.steps += steps; f.steps > maxSteps {
		return errTooMuchWork
	}
	return nil
}

// A name is something that a condition can ask about.
type name struct {
	name  string
	shape shape
	value func(*Facts) any
}

var verbs = []string{"read", "write", "delete", "send", "publish", "pay", "grant", "run", "install"}

func names() []name {
	text := shape{kind: aText}
	operation := shape{kind: anObject, fields: map[string]shape{"verb": {kind: aText, oneOf: verbs}, "target": text, "destination": text}}
	return []name{
		{"tool", text, func(f *Facts) any { return f.Action.Tool }},
		{"args", shape{}, (*Facts).arguments},
		{"agent", text, func(f *Facts) any { return f.Agent }},
		{"agents", listOf(text), func(f *Facts) any { return append(texts(f.Around), f.Agent) }},
		{"recipients", listOf(text), func(f *Facts) any { return listFrom(f.Action.Recipients, resolved) }},
		{"hosts", listOf(text), func(f *Facts) any { return listFrom(f.Action.Hosts, resolved) }},
		{"paths", listOf(text), (*Facts).paths},
		{"operations", listOf(operation), (*Facts).operations},
		{"workspace", text, func(f *Facts) any { return filepath.ToSlash(f.Workspace) }},
		{"session", shape{kind: anObject, item: &text}, (*Facts).session},
	}
}

func (f *Facts) value(n name) any {
	v, ok := f.values[n.name]
	if !ok {
		if f.values == nil {
			f.values = map[string]any{}
		}
		v = n.value(f)
		f.values[n.name] = v
	}
	return v
}

func (f *Facts) arguments() any {
	if data := f.Context.Arguments(); data != nil {
		return decode(data)
	}
	return object{}
}

// resolved returns a recipient, host or path, unless part of it is a variable that the reader could not resolve.
func resolved(text string) any {
	if strings.Contains(text, "${") {
		return unusable("is only known when the call runs")
	}
	return text
}

func (f *Facts) paths() any {
	return listFrom(f.Action.Files, func(file action.File) any { return resolved(filepath.ToSlash(file.Path)) })
}

func (f *Facts) operations() any {
	return listFrom(f.Action.Operations, func(o action.Operation) any {
		return object{{"verb", string(o.Verb)}, {"target", resolved(o.Target)}, {"destination", resolved(o.Destination)}}
	})
}

func (f *Facts) session() any {
	var members object
	attributes := f.Context.Attributes()
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		members = append(members, member{key, attributes[key]})
	}
	return members
}

// count returns how many of the session's calls were of the tools, or had the verbs, that a glob names.
func (f *Facts) count(glob string, byVerb bool) (any, error) {
	counts, ofVerbs, ok := f.Context.Done()
	if !ok {
		return nil, errors.New("needs a session")
	}
	if byVerb {
		counts = ofVerbs
	}
	total := 0
	for name, n := range counts {
		if pack.Glob(glob, name) {
			total += n
		}
	}
	return float64(total), f.spend(len(counts) * (1 + cost(glob)))
}
