package sentinel

import (
	"cmp"
	"context"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/observe"
	"github.com/sentinel/sentinel/preflight/dataset"
)

// Gate returns fn behind Sentinel. Each call gets a span and is judged; if it may run, its
// result and the text of its error are inspected. A call that is stopped, or whose result is
// withheld, returns the zero Out and a [*Refusal].
//
// In and Out may be any ordinary Go type. A reader, channel or iterator inside them can't be
// read without using it up, so it is refused: a tool that streams takes [GateStream].
// A `sentinel` struct tag (shell, sql, url, path, code or prose) says how to read an argument.
// The arguments must not change while the call is under way.
func Gate[C context.Context, In, Out any](fn func(C, In) (Out, error), opts ...ToolOption) func(C, In) (Out, error) {
	return wrap(fn, toolLayer{gated: true, opts: opts})
}

// TraceTool returns fn with a name and an execute_tool span for each call. It only observes.
// Around [Gate] it adds no second span:
//
//	TraceTool("fetch_url", Gate(fetchURL))
func TraceTool[C context.Context, In, Out any](name string, fn func(C, In) (Out, error), opts ...ToolOption) func(C, In) (Out, error) {
	return wrap(fn, toolLayer{traceName: name, opts: opts})
}

// Check is the first half of [Gate], for a callback that runs before a tool. It judges the
// call, asks the approver if need be, and returns a [*Refusal] if the tool must not run.
func Check(ctx context.Context, name string, args any, opts ...ToolOption) (Decision, error) {
	t := newTool(name, true, opts)
	c := t.begin(ctx, t.sentinel, args)
	defer c.end()
	d := c.decide()
	return *d, c.refusal(d)
}

// Inspect is the second half of [Gate], for a callback that runs after a tool. It takes the
// tool's result and error, and returns what the model may see in their place.
func Inspect[Out any](ctx context.Context, name string, args any, result Out, toolErr error, opts ...ToolOption) (Out, error) {
	t := newTool(name, true, opts)
	t.spanName = "sentinel.inspect " + t.name
	c := t.begin(ctx, t.sentinel, args)
	defer c.end()
	return inspected(c, result, toolErr)
}

func run[C context.Context, In, Out any](t *tool, fn func(C, In) (Out, error), ctx C, in In) (out Out, err error) {
	c := t.begin(ctx, t.sentinel, in)
	defer c.end()
	if c.runsTool = true; !t.gated {
		c.describe()
	} else if err := c.refusal(c.decide()); err != nil {
		return out, err
	}
	c.phase = running
	out, err = fn(toolContext(c, ctx), in)
	c.phase = inspecting
	if !t.gated {
		c.span.FailWith(err)
		return out, err
	}
	return inspected(c, out, err)
}

// toolContext returns the context that holds the call's span, unless the tool takes a framework's own type.
func toolContext[C context.Context](c *Call, given C) C {
	if derived, ok := c.ctx.(C); ok {
		return derived
	}
	return given
}

func inspected[Out any](c *Call, result Out, toolErr error) (Out, error) {
	seen, err := c.inspect(result, toolErr)
	out, _ := seen.(Out) // the zero Out where the result is withheld
	return out, err
}

// A ToolOption describes one tool.
type ToolOption func(*tool)

type tool struct {
	name, spanName string
	callID         string
	gated          bool // false where the tool is only traced
	sentinel       *Sentinel
	kind           action.Kind
	about          action.About
	baseline       *dataset.Baseline
	approval       string // why a person must approve each call, if one must
	guards         []Guard
	resultGuards   []ResultGuard

	trusted, fresh, streams bool
}

// waits reports whether judging a call may take long enough for the world to change.
func (t *tool) waits() bool { return t.fresh || t.baseline != nil }

func newTool(name string, gated bool, opts []ToolOption) *tool {
	t := &tool{name: name, gated: gated}
	for _, opt := range opts {
		opt(t)
	}
	t.spanName = observe.ToolSpanPrefix + t.name
	return t
}

// Named gives a tool its name. Without it, the name is that on the [TraceTool] directly
// around the [Gate], or else the function's, in snake case.
func Named(name string) ToolOption { return func(t *tool) { t.name = name } }

// CallID puts the id that the model gave a call in its span. It is for [Check], [Inspect] and
// middleware, which take options for each call. An ADK context gives its own.
func CallID(id string) ToolOption { return func(t *tool) { t.callID = id } }

// BoundTo has s judge the tool, whichever Sentinel its context leads to.
func BoundTo(s *Sentinel) ToolOption { return func(t *tool) { t.sentinel = s } }

// ReadOnly declares that the tool only reads on this machine. A fetch is [Outbound].
// Such a call never waits for preflight, and runs even when the store is down.
func ReadOnly() ToolOption { return func(t *tool) { t.kind |= action.LocalRead } }

// Lookup declares that the tool only asks a service of your own and changes nothing, as a search
// of a CRM does. Its arguments go to no stranger, and its results may still hold an outsider's text.
func Lookup() ToolOption { return func(t *tool) { t.kind |= action.Lookup } }

// Outbound declares that the tool reaches another machine. It combines with [Writes].
func Outbound() ToolOption { return func(t *tool) { t.kind |= action.Outbound } }

// Writes declares that the tool changes something. A tool that declares nothing, and whose
// arguments prove nothing, counts as both writing and [Outbound].
func Writes() ToolOption { return func(t *tool) { t.kind |= action.Write } }

// TrustedResults declares that no outsider can write what the tool returns, so that what
// its results ask for counts as the user's wish. They are still scanned.
func TrustedResults() ToolOption { return func(t *tool) { t.trusted = true } }

// FreshPreflight makes each call wait for a new answer from the preflight sources, as training should.
func FreshPreflight() ToolOption { return func(t *tool) { t.fresh = true } }

// NeedsApproval makes each call at least a Review, for a reason that the approver is shown.
func NeedsApproval(reason string) ToolOption {
	return func(t *tool) { t.approval = cmp.Or(reason, "this tool needs a person's approval") }
}

// ReadsDataset checks the CSV file that a call names against a trusted baseline, before the
// tool runs. A poisoned file is quarantined, and the session is compromised.
func ReadsDataset(baseline *dataset.Baseline) ToolOption {
	if baseline == nil {
		panic("sentinel: ReadsDataset needs a baseline")
	}
	return func(t *tool) { t.baseline = baseline }
}

// InsecureUnscannedStreams lets readers, channels and iterators pass unread, with Warn.
// The rest of the arguments and the result is still checked.
func InsecureUnscannedStreams() ToolOption { return func(t *tool) { t.streams = true } }
