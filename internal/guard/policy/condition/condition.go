// Package condition compiles and runs a rule's "when": an expression of github.com/expr-lang/expr
// about one call. Where expr would take a missing field for nil, or unlike types for unequal, it fails.
package condition

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/pack"
)

const (
	maxSource = 16 << 10
	// maxSteps and maxTime bound all the conditions on one call together. A step is a turn of a
	// loop or a key that is compared. expr itself bounds their memory.
	maxSteps = 1 << 18
	maxTime  = 2 * time.Second
)

var errTooMuchWork = errors.New("the call is too large for the policy's conditions")

// A Condition is a compiled expression. It is safe for concurrent use.
type Condition struct {
	// program is made when it is first needed: a hook loads every rule, and reaches few.
	program func() (*vm.Program, error)
}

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

	env *env
}

// env holds the names that a condition may use.
type env struct {
	Tool       string                    `expr:"tool"`
	Args       any                       `expr:"args"` // decoded when it is first used
	Agent      string                    `expr:"agent"`
	Agents     []string                  `expr:"agents"`
	Recipients []string                  `expr:"recipients"`
	Hosts      []string                  `expr:"hosts"`
	Paths      []string                  `expr:"paths"`
	Operations []operation               `expr:"operations"`
	Workspace  string                    `expr:"workspace"`
	Session    map[string]string         `expr:"session"`
	Calls      func(string) (int, error) `expr:"calls"`
	Done       func(string) (int, error) `expr:"done"`

	machine vm.VM
	context Context
	steps   int
	spent   time.Duration // by the conditions before this one
	started time.Time
}

const envNames = "tool, args, agent, agents, recipients, hosts, paths, operations, workspace, session, calls(TOOL) or done(VERB)"

type operation struct {
	Verb        string `expr:"verb"`
	Target      string `expr:"target"`
	Destination string `expr:"destination"`
}

// Compile checks an expression's syntax, names and types.
func Compile(source string) (*Condition, error) {
	if len(source) > maxSource {
		return nil, errors.New("the condition is over the limit of 16 KiB")
	}
	// get would be a way around the strict reading of fields, and uniq takes quadratic time.
	options := []expr.Option{expr.Env(new(env)), expr.Optimize(false), expr.DisableBuiltin("get"), expr.DisableBuiltin("uniq")}
	// The types are checked on the expression as it was written, since the strict one hides them.
	var m mistakes
	_, err := expr.Compile(source, append(options, expr.AsBool(), expr.Patch(&m))...)
	if err = cmp.Or(err, m.err); err != nil {
		return nil, explain(err)
	}
	return &Condition{sync.OnceValues(func() (*vm.Program, error) { return expr.Compile(source, append(options, strictly()...)...) })}, nil
}

// explain returns expr's message without its picture of the source, and with the fix for the usual mistakes.
func explain(err error) error {
	message := err.Error()
	if e, ok := errors.AsType[*file.Error](err); ok {
		message = e.Message
	}
	switch {
	case strings.HasPrefix(message, "unknown name"):
		message += ": use " + envNames + ", and put text in quotes"
	case strings.Contains(message, "unexpected token EOF"):
		message = "the condition ends too soon: if it has a # after a space, put all of it in single quotes"
	case strings.Contains(message, "mismatched types []string"):
		message += ": test the items of a list, as in any(recipients, # endsWith ...)"
	}
	return errors.New(message)
}

// Holds runs the condition. An error means that it is not known whether it holds.
func (c *Condition) Holds(f *Facts) (bool, error) {
	program, err := c.program()
	if err != nil {
		return false, explain(err)
	}
	if f.env == nil {
		f.env = newEnv(f)
	}
	f.env.started = time.Now()
	defer func() { f.env.spent += time.Since(f.env.started) }()
	if err := f.env.spend(1); err != nil {
		return false, err
	}
	result, err := f.env.machine.Run(program, f.env)
	if err != nil {
		return false, explain(err)
	}
	holds, ok := result.(bool)
	if !ok {
		return false, fmt.Errorf("it gives %s, not true or false", kindOf(result))
	}
	return holds, nil
}

func newEnv(f *Facts) *env {
	a := f.Action
	e := &env{
		Tool: a.Tool, Agent: f.Agent, Agents: append(slices.Clone(f.Around), f.Agent), Recipients: a.Recipients, Hosts: a.Hosts,
		Workspace: filepath.ToSlash(f.Workspace), Session: f.Context.Attributes(),
		context: f.Context,
	}
	for _, file := range a.Files {
		e.Paths = append(e.Paths, filepath.ToSlash(file.Path))
	}
	for _, o := range a.Operations {
		e.Operations = append(e.Operations, operation{string(o.Verb), o.Target, o.Destination})
	}
	e.Calls = func(glob string) (int, error) {
		tools, _, ok := e.context.Done()
		return count(tools, glob, ok)
	}
	e.Done = func(verb string) (int, error) {
		_, verbs, ok := e.context.Done()
		return count(verbs, verb, ok)
	}
	return e
}

func count(counts map[string]int, glob string, inSession bool) (total int, _ error) {
	if !inSession {
		return 0, errors.New("there is no session whose calls could be counted")
	}
	for name, n := range counts {
		if pack.Glob(glob, name) || pack.Glob(glob, action.BareName(name)) {
			total += n
		}
	}
	return total, nil
}

func (e *env) spend(steps int) error {
	if e.steps += steps; e.steps > maxSteps || e.spent+time.Since(e.started) > maxTime {
		return errTooMuchWork
	}
	return nil
}
