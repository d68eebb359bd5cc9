package policy

import (
	"path/filepath"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/guard/policy/condition"
)

// A Call is a call that is being judged. It is not safe for concurrent use.
type Call struct {
	condition.Facts
	// These are worked out once for all the rules.
	commands, args []text
	access         map[string]action.Access
}

// A text is a command or an argument, which rules search in lower case.
type text struct{ written, lowered string }

func (t *text) lower() string {
	if t.lowered == "" {
		t.lowered = strings.ToLower(t.written)
	}
	return t.lowered
}

// accessTo returns all that the call does to a path.
func (c *Call) accessTo(path string) action.Access {
	if c.access == nil {
		c.access = map[string]action.Access{}
		for _, f := range c.Action.Files {
			c.access[filepath.ToSlash(f.Path)] |= f.Access
		}
	}
	return c.access[path]
}

func (c *Call) command(i int) *text {
	if c.commands == nil {
		c.commands = make([]text, len(c.Action.Commands))
	}
	if c.commands[i].written == "" {
		c.commands[i].written = c.Action.Commands[i].String()
	}
	return &c.commands[i]
}

// asWritten returns the arguments that are not prose.
func (c *Call) asWritten() []text {
	if c.args == nil {
		for _, arg := range c.Action.Args {
			if arg.Role != action.RoleProse {
				c.args = append(c.args, text{arg.Value, strings.ToLower(arg.Value)})
			}
		}
	}
	return c.args
}

// Alone returns the call of an action that has no arguments, agent or session.
func Alone(a *action.Action, workspace string) *Call {
	return &Call{Facts: condition.Facts{Action: a, Workspace: workspace, Context: noContext{}}}
}

type noContext struct{}

func (noContext) Arguments() []byte                            { return nil }
func (noContext) Attributes() map[string]string                { return nil }
func (noContext) Done() (tools, verbs map[string]int, ok bool) { return nil, nil, false }
