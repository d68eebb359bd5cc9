package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/verdict"
)

type examples struct {
	Stop exampleList `yaml:"stop"`
	Pass exampleList `yaml:"pass"`
}

// An exampleList is written as a sequence, or as its one item.
type exampleList []example

func (l *exampleList) UnmarshalYAML(node *yaml.Node) error { return oneOrMany(node, (*[]example)(l)) }

// An example is a call, or only its text, that a rule's author expects to be stopped, or not.
type example struct {
	Tool    string            `yaml:"tool"`
	Args    yaml.Node         `yaml:"args"`
	Agent   list              `yaml:"agent"`
	Session map[string]string `yaml:"session"`
	Calls   map[string]int    `yaml:"calls"`
	Verbs   map[string]int    `yaml:"done"`

	text string
	args []byte // as JSON
}

func (e *example) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		e.text = node.Value
		return nil
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if known := keysOf[example](); !slices.Contains(known, pair[0].Value) {
			return fmt.Errorf("line %d: unknown key %s: use %s", pair[0].Line, pair[0].Value, strings.Join(known, ", "))
		}
	}
	datesAsText(node)
	type plain example
	return node.Decode((*plain)(e))
}

// datesAsText keeps a date as it is written, since JSON has no type for it.
func datesAsText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		datesAsText(child)
	}
}

func (e *example) Arguments() []byte                            { return e.args }
func (e *example) Attributes() map[string]string                { return e.Session }
func (e *example) Done() (tools, verbs map[string]int, ok bool) { return e.Calls, e.Verbs, true }

// A Result says how one example came out.
type Result struct{ At, Rule, Action, Problem string }

// Test judges the examples of the policy's rules.
func (p *Policy) Test() []Result {
	env := action.NewEnv("")
	var results []Result
	for _, r := range p.own() {
		if r.spec == nil {
			continue
		}
		first, proved := len(results), false
		var unsure error
		for i, e := range slices.Concat(r.spec.Examples.Stop, r.spec.Examples.Pass) {
			stop := i < len(r.spec.Examples.Stop)
			c, err := p.read(&e, r, &env)
			if err == nil {
				err = p.expect(c, r, stop)
			}
			result := Result{At: r.at, Rule: r.id, Action: cmp.Or(e.text, e.Tool+" "+string(e.args))}
			if err != nil {
				result.Problem = err.Error()
			} else if stop {
				_, why := r.stops(c)
				proved, unsure = proved || why == nil, cmp.Or(unsure, why)
			}
			results = append(results, result)
		}
		// A misspelt argument stops everything, which shows nothing of the condition.
		if unsure != nil && !proved && results[first].Problem == "" {
			results[first].Problem = fmt.Sprintf("is stopped only because the condition can't be checked: %v", unsure)
		}
	}
	return results
}

// firstName returns a name that globs match, if one of them spells it.
func (g globs) firstName() string {
	if i := slices.IndexFunc(g, func(glob string) bool { return glob[0] != '!' }); i >= 0 {
		return g[i]
	}
	return ""
}

// read reads an example as a real call is read: by the first tool and agent of its rule, unless it names its own.
func (p *Policy) read(e *example, r *rule, env *action.Env) (c *Call, err error) {
	c = new(Call)
	c.Agent, c.Workspace, c.Context = r.agents.firstName(), env.Workspace, e
	if last := len(e.Agent) - 1; last >= 0 {
		c.Agent, c.Around = e.Agent[last], e.Agent[:last]
	}
	e.Tool = cmp.Or(e.Tool, r.tools.firstName())
	switch {
	case e.text == "":
		if e.args, err = toJSON(&e.Args); err == nil {
			c.Action, err = p.readCall(e.Tool, e.args, env)
		}
		return c, err
	case e.Tool == "":
		c.Action, err = action.ReadText(e.text, env)
		return c, err
	}
	// Text can stand for a call only where the tool takes a command, a statement, a link or a path.
	e.args, _ = json.Marshal(map[string]string{"command": e.text})
	if c.Action, err = p.readCall(e.Tool, []byte("{}"), env); err != nil || r.spec.Match == nil {
		return c, err
	}
	if slices.ContainsFunc(c.Action.Operations, func(o action.Operation) bool { return o.Verb != action.VerbRun }) {
		e.args, _ = json.Marshal(e.text)
	}
	c.Action, err = p.readCall(e.Tool, e.args, env)
	if err == nil && e.args[0] == '"' && (c.Action.Args[0].Role == action.RoleUnknown || c.Action.Args[0].Role == action.RoleProse) {
		err = fmt.Errorf("is text, which says nothing of how %s is called: write the whole call, as {args: {...}}", e.Tool)
	}
	return c, err
}

func (p *Policy) readCall(tool string, args json.RawMessage, env *action.Env) (*action.Action, error) {
	flat, err := value.Arguments(args)
	if err != nil {
		return nil, err
	}
	declared := p.Declared(tool)
	declared.Tag(flat.Fields)
	return action.Read(action.Call{Tool: tool, Args: flat.Fields, Declared: declared.Kind}, env)
}

func toJSON(node *yaml.Node) ([]byte, error) {
	var v any = struct{}{}
	if !node.IsZero() {
		if err := node.Decode(&v); err != nil {
			return nil, err
		}
	}
	return json.Marshal(v)
}

// expect says how a call's outcome differs from what an example says. An observed finding counts as enforced.
func (p *Policy) expect(c *Call, r *rule, stop bool) error {
	var worst verdict.Finding
	note := func(f verdict.Finding) {
		if f.Verdict > worst.Verdict {
			worst = f
		}
	}
	open := p.Judge(c, note)
	if p.Declared(c.Action.Tool).Approval != "" {
		note(p.Adjust(c, verdict.Finding{Verdict: verdict.Review, Stage: verdict.StageTool, Rule: "tool.needs-approval"}))
	}
	parts, unsure := r.stops(c)
	switch stopped := worst.Verdict >= verdict.Review; {
	case !stop && stopped && unsure != nil && worst.Rule == r.id:
		return fmt.Errorf("should pass, but the condition can't be checked: %w", unsure)
	case !stop && stopped:
		return fmt.Errorf("should pass, but %s gives %s", worst.Rule, worst.Verdict)
	case !stop && len(open) > 0 && slices.Contains(p.allows, r):
		return errors.New("should be allowed, but the rule does not cover " + open[0].Program)
	case stop && !stopped:
		return errors.New("should be stopped, but no rule stops it")
	case stop && parts == nil && r.verdict != verdict.Allow && !isBuiltIn(r.id):
		return fmt.Errorf("is stopped by %s, but this rule does not match it", worst.Rule)
	}
	return nil
}
