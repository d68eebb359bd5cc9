package sentinel

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/adk"
	"github.com/sentinel/sentinel/internal/observe"
	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/internal/session"
	"github.com/sentinel/sentinel/internal/verdict"
)

// maxQuote bounds a reason or a piece of evidence.
const maxQuote = 2 << 10

// A call is one tool call, or one reviewed action, on its way through Sentinel.
// decide.go judges it, inspect.go reads its result and record.go reports both. This file gathers its findings.
type call struct {
	tool *tool
	args any    // of a tool
	text string // of Review

	scope
	s       *Sentinel
	ctx     context.Context
	started time.Time
	span    observe.Span

	fields   []value.Field
	action   *action.Action // nil until it is read
	datasets []string       // checksums
	argsHash string
	shown    string
	whole    bool

	steps   []Finding
	leading Finding // the one that decides so far
	stage   observe.Span
	inStage int // where the steps of the open stage begin

	flattened bool // perhaps in vain
	waited    bool // the world may have changed since the call began
	consulted bool // the reviewer or the approver was asked
	approved  bool
	running   bool
	toolRan   bool
}

var calls = sync.Pool{New: func() any { return new(call) }}

// begin opens a call and its span. The caller must end it.
func begin(ctx context.Context, t *tool, s *Sentinel) *call {
	c := calls.Get().(*call)
	c.tool, c.started = t, time.Now()
	c.scope, c.s = resolve(ctx, s)
	if _, picksSession := ctx.(adk.Context); picksSession {
		// A context derived from it does not, and the tool may hand that one on.
		ctx = context.WithValue(ctx, scopeKey{}, new(c.scope))
	}
	c.ctx, c.span = c.s.observer.Start(ctx, c.tool.spanName)
	if c.session == nil && c.tool.gated {
		c.s.noSession.Do(func() {
			c.s.log().Warn("sentinel: a gated call has no session, so nothing is remembered; provenance needs one from NewSession")
		})
	}
	return c
}

// end closes the span, also when the tool panics.
func (c *call) end() {
	if c.running {
		c.span.Fail("panic")
	}
	c.span.End()
	*c = call{}
	calls.Put(c)
}

// shielded turns a stage's panic into a refusal.
func (c *call) shielded(step func()) {
	defer func() {
		if r := recover(); r != nil {
			c.stage.End()
			c.add(Finding{
				Verdict: Block, Stage: verdict.StageReader, Rule: "internal.panic",
				Reason: fmt.Sprintf("a check failed, so the call can't be vouched for: %v", r),
			})
		}
	}()
	step()
}

// read reads the call into an action, and reports whether it could.
func (c *call) read() bool {
	stream, err := c.parse()
	if err != nil {
		c.add(unreadable("the call", err))
		return false
	}
	if stream {
		c.add(c.streamFinding("the arguments hold"))
	}
	return true
}

func (c *call) parse() (stream bool, err error) {
	if c.tool == &reviewOnly {
		c.action, err = action.ReadText(c.text, c.env)
		return false, err
	}
	flat, err := c.flatten()
	if err != nil {
		return false, err
	}
	c.action, err = action.Read(action.Call{Tool: c.tool.name, Args: c.fields, Declared: c.tool.kind}, c.env)
	return flat.Stream, err
}

func (c *call) flatten() (flat value.Flat, err error) {
	c.flattened = true
	if flat, err = value.Arguments(c.args); err == nil {
		c.fields = flat.Fields
	}
	return flat, err
}

func unreadable(what string, err error) Finding {
	return Finding{
		Verdict: Block, Stage: verdict.StageReader, Rule: "reader.unreadable",
		Reason: what + " can't be checked: " + err.Error(), Hint: "Work in smaller, plainer pieces.",
	}
}

func (c *call) streamFinding(where string) Finding {
	f := Finding{
		Verdict: Block, Stage: verdict.StageReader, Rule: "reader.stream",
		Reason: where + " a reader, channel or iterator, whose content is not scanned",
		Hint:   "The tool must pass strings or bytes.",
	}
	if c.tool.streams {
		f.Verdict, f.Hint = Warn, ""
	}
	return f
}

// add takes a stage's finding, if it has one.
func (c *call) add(f Finding) {
	if f.Verdict > Allow {
		f = c.masked(f)
	}
	c.addMasked(f)
}

func (c *call) masked(f Finding) Finding {
	f.Reason, _ = value.Show(f.Reason, maxQuote, c.mask)
	f.Hint, _ = value.Show(f.Hint, maxQuote, c.mask)
	f.Evidence, _ = value.Show(f.Evidence, maxQuote, c.mask)
	f.Evidence = strings.Clone(f.Evidence) // or a flag would keep the whole result that it was cut from
	return f
}

// addMasked is add for a finding that holds no secret.
func (c *call) addMasked(f Finding) {
	if f.Verdict == verdict.None {
		return
	}
	if f.Verdict == Allow && f.Evidence != "" {
		f = c.masked(f)
	}
	c.steps = append(c.steps, f)
	// Of equals the first leads, unless it is only a doubt, or the classifier had the last word on allowing.
	if f.Verdict > c.leading.Verdict || f.Verdict == c.leading.Verdict &&
		(c.leading.Doubt && !f.Doubt && f.Stage != verdict.StageReviewer && f.Stage != verdict.StageApprover ||
			f.Stage == verdict.StageClassifier && f.Verdict == Allow) {
		c.leading = f
	}
}

// settle lets the reviewer's or the approver's answer take the place of every Review so far.
func (c *call) settle(answer Finding) {
	answer = c.masked(answer)
	c.leading = answer
	for _, f := range c.steps {
		if f.Verdict != Review && f.Verdict > c.leading.Verdict {
			c.leading = f
		}
	}
	c.steps = append(c.steps, answer)
}

// lifted reports whether a stage's Review was among those settled.
func (c *call) lifted(stage Stage) bool {
	return slices.ContainsFunc(c.steps, func(f Finding) bool { return f.Stage == stage && f.Verdict == Review })
}

func (c *call) startStage(name string) context.Context {
	var ctx context.Context
	ctx, c.stage = c.s.observer.StartStage(c.ctx, c.span, name)
	c.inStage = len(c.steps)
	return ctx
}

func (c *call) endStage() {
	if !c.stage.Recording() {
		return
	}
	found := Finding{}
	for _, f := range c.steps[c.inStage:] {
		if f.Verdict > found.Verdict {
			found = f
		}
	}
	c.stage.EndStage(found)
	c.stage = observe.Span{}
}

func (c *call) state() *session.State {
	if c.session == nil {
		return nil
	}
	return c.session.state
}

func (c *call) sessionID() string {
	if c.session == nil {
		return ""
	}
	return c.session.ID()
}

func (c *call) task() string {
	if c.session == nil {
		return session.LoneTask(c.ctx)
	}
	return c.session.Task()
}

func (c *call) mask(text string) string {
	if c.session == nil || text == "" {
		return secrets.Mask(text)
	}
	return c.session.state.Mask(text)
}

func (c *call) readOnly() bool { return c.action != nil && c.action.Kind.ReadOnly() }

func (c *call) fingerprint() uint64 { return value.Fingerprint(c.tool.name, c.fields) }

func recoverInto(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("it panicked: %v", r)
	}
}
