package sentinel

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/adk"
	"github.com/sentinel/sentinel/internal/observe"
	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/internal/session"
)

// A Call is a tool call as a [Guard] sees it: read once, and never changed by a guard.
// Nothing in it is masked.
type Call struct {
	s    *Sentinel
	tool *tool
	scope

	args   any // the text, for Review
	flat   value.Flat
	action *action.Action // nil until it is read

	// What one built-in guard leaves for a later one.
	open     []action.Command // those that no rule knows
	datasets []string         // checksums
	counted  *session.Counts  // as a guard saw them, if one asked

	underPolicy
	progress
}

// progress is how far a call has come. Only decide.go, inspect.go and record.go change it.
type progress struct {
	given, ctx context.Context // the caller's, and that with the span
	span       observe.Span
	started    time.Time
	findings   []Finding
	cause      error // of a failed approver or guard
	phase      phase
	runsTool   bool    // the caller gets the tool's result, and no decision unless it is refused
	stream     *stream // nil unless the tool streams

	approved, onlyOnce bool   // a person said yes, and meant this one run
	onceGrant          *Entry // is used up if the call runs
	request            string // the id under which a person was asked

	// These are worked out when they are first needed.
	argsHash, shown  string
	flattened, whole bool
	secrets          secrets.Arguments
	secretsRead      bool
}

type phase uint8

const (
	judging phase = iota
	running
	inspecting
)

// Tool returns the tool's name. It is empty for [Sentinel.Review].
func (c *Call) Tool() string { return c.tool.name }

// Arguments returns the arguments as JSON.
func (c *Call) Arguments() json.RawMessage { return json.RawMessage(c.flat.JSON()) }

// Agent returns the name of the agent that makes the call, if it has one.
func (c *Call) Agent() string { return c.agent }

// Session returns the call's session, or nil.
func (c *Call) Session() *Session { return c.session }

// Attribute returns one of the session's attributes. It is empty if [Attribute] did not set it.
func (c *Call) Attribute(name string) string { return c.attributes[name] }

// An Operation is one thing that a call would do, whether a command, a statement, a patch or
// a tool's arguments spell it.
type Operation struct {
	// Verb is read, write, delete, send, publish, pay, grant, run or install.
	Verb string
	// Target is what is acted on: a path, table, record, package or program.
	Target string
	// Destination is where it goes: a link, host, mailbox, channel, payee or grantee.
	Destination string
	// Carries holds the texts, and the paths of the files, that go to the destination.
	Carries []string
	// Guessed is set where only the tool's name or description says so.
	Guessed bool
}

// Operations returns what the call would do.
func (c *Call) Operations() []Operation {
	operations := make([]Operation, len(c.action.Operations))
	for i, op := range c.action.Operations {
		operations[i] = Operation{string(op.Verb), op.Target, op.Destination, slices.Clone(op.Carries), op.Traits&action.Guessed != 0}
	}
	return operations
}

// begin opens a call and its span. The caller must end it.
func (t *tool) begin(ctx context.Context, s *Sentinel, args any) *Call {
	c := &Call{tool: t, args: args}
	c.started, c.given = time.Now(), ctx
	c.scope, c.s = resolve(ctx, s)
	if _, picksSession := ctx.(adk.Context); picksSession {
		// A context derived from it does not, and the tool may hand that one on.
		ctx = context.WithValue(ctx, scopeKey{}, new(c.scope))
	}
	c.ctx, c.span = c.s.observer.Start(ctx, t.spanName)
	if c.session == nil && t.gated {
		c.s.noSession.Do(func() {
			c.s.log().Warn("sentinel: a gated call has no session, so nothing is remembered; provenance needs one from NewSession")
		})
	}
	return c
}

// end closes the span, also when the tool panics.
func (c *Call) end() {
	if c.phase == running {
		c.span.Fail("panic")
	}
	c.span.End()
}

// read reads the call into an action.
func (c *Call) read() (err error) {
	if err := c.flatten(); err != nil {
		return err
	}
	if c.tool == &reviewOnly {
		c.action, err = action.ReadText(c.args.(string), c.env)
		return err
	}
	c.declareTool()
	c.action, err = action.Read(action.Call{Tool: c.tool.name, Args: c.flat.Fields, Declared: c.tool.kind, About: c.tool.about}, c.env)
	return err
}

func (c *Call) flatten() error {
	c.flattened = true
	if c.tool == &reviewOnly {
		c.flat = value.Text(c.args.(string))
		return nil
	}
	var err error
	c.flat, err = value.Arguments(c.args)
	return err
}

func (c *Call) callID() string {
	if framework, ok := c.given.(interface{ FunctionCallID() string }); ok && c.tool.callID == "" {
		return framework.FunctionCallID()
	}
	return c.tool.callID
}

func (c *Call) state() *session.State {
	if c.session == nil {
		return nil
	}
	return c.session.state
}

func (c *Call) sessionID() string {
	if c.session == nil {
		return ""
	}
	return c.session.ID()
}

func (c *Call) task() string {
	if c.session == nil {
		return session.LoneTask(c.ctx)
	}
	return c.session.Task()
}

func (c *Call) readOnly() bool { return c.action != nil && c.action.Kind.ReadOnly() }

func (c *Call) fingerprint() uint64 { return value.Fingerprint(c.tool.name, c.flat.Fields) }
