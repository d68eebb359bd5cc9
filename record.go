package sentinel

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/observe"
	"github.com/sentinel/sentinel/internal/observe/semconv"
	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/internal/verdict"
	"github.com/sentinel/sentinel/preflight"
)

// decision returns the outcome so far.
func (c *call) decision() *Decision {
	d := &Decision{
		Finding: c.leading, Steps: slices.Clip(c.steps),
		Time: c.started, Duration: time.Since(c.started),
		Session: c.sessionID(), Agent: c.agent, Task: c.task(), Workspace: c.env.Workspace,
		Tool: c.tool.name, ToolRan: c.toolRan,
	}
	if d.Verdict == verdict.None {
		d.Finding = Finding{Verdict: Allow, Stage: verdict.StageRules}
	}
	if d.Verdict == Allow && d.Reason == "" {
		d.Reason = "nothing in the call is dangerous"
	}
	if d.Verdict == Review {
		// Whoever approves must hear of a hijack or a leak, whichever finding leads.
		for _, f := range c.steps {
			if f.Verdict == Review && f.Stage != d.Stage && (f.Stage == verdict.StageProvenance || f.Stage == verdict.StageSecrets) {
				d.Reason = strings.TrimSuffix(d.Reason, ".") + "; also, " + f.Reason
			}
		}
	}
	d.Observed = c.s.observeOnly && c.tool.gated && !d.Allowed() && d.Step(verdict.StagePause).Verdict == verdict.None
	if sc := trace.SpanContextFromContext(c.ctx); sc.HasTraceID() {
		d.TraceID = sc.TraceID().String()
	}
	watched := c.span.Recording() || len(c.s.recorders) > 0 || c.s.approver != nil
	if watched && c.argsHash == "" {
		c.argsHash = value.Hash(c.tool.name, c.readFields())
	}
	d.ArgsHash = c.argsHash
	d.Action, _ = c.show()
	return d
}

// readFields returns the arguments, also of a call that was halted before it was read.
func (c *call) readFields() []value.Field {
	if c.tool == &reviewOnly {
		return []value.Field{{Text: c.text}}
	}
	if !c.flattened {
		_, _ = c.flatten() // the call is refused already; this only describes it
	}
	return c.fields
}

// show returns the call as text with its secrets masked, and whether that is all of it.
func (c *call) show() (string, bool) {
	switch {
	case c.shown != "":
	case c.tool == &reviewOnly:
		c.shown, c.whole = value.Show(c.text, value.MaxShown, c.mask)
	case c.fields != nil || c.action != nil:
		c.shown, c.whole = value.Render(c.fields, c.mask, secrets.MaskField)
	}
	return c.shown, c.whole
}

// record makes the outcome so far a decision, and tells everyone who must know.
func (c *call) record() *Decision {
	d := c.decision()
	for _, recorder := range c.s.recorders {
		if err := recordSafely(context.WithoutCancel(c.ctx), recorder, d); err != nil {
			c.s.log().ErrorContext(c.ctx, "sentinel: a decision was not recorded", "error", c.mask(err.Error()))
			if !c.toolRan {
				id := d.ID
				c.add(c.storeFailure(err))
				d = c.decision()
				d.ID = id
			}
		}
	}
	c.s.recent[c.s.recorded.Add(1)%recentSize].Store(d)
	c.s.observer.CountDecision(c.ctx, d)
	if c.span.Recording() {
		c.describeAs(d)
		c.span.SetDecision(d, c.session != nil && c.session.Compromised())
	}
	if d.Verdict == Halt && d.Stage != verdict.StagePreflight && !c.toolRan {
		c.report(preflight.Event{Kind: preflight.EventHalt, Rule: d.Rule, Hash: d.ArgsHash})
	}
	if d.Verdict != Allow && c.tool.gated {
		c.log(d)
	}
	return d
}

func recordSafely(ctx context.Context, r Recorder, d *Decision) (err error) {
	defer recoverInto(&err)
	return r.Record(ctx, d)
}

// log marks what ran in spite of a finding. A refusal reaches the caller as an error, so it needs no more than Debug.
func (c *call) log(d *Decision) {
	level, message := slog.LevelDebug, "sentinel: refused"
	if d.Observed {
		level, message = slog.LevelWarn, "sentinel: would have refused"
	} else if d.Verdict == Warn {
		level, message = slog.LevelWarn, "sentinel: allowed with a warning"
	}
	if logger := c.s.log(); logger.Enabled(c.ctx, level) {
		logger.Log(c.ctx, level, message, "tool", d.Tool, "verdict", d.Verdict, "stage", d.Stage,
			"rule", d.Rule, "reason", d.Reason, "session", d.Session)
	}
}

func (c *call) report(e preflight.Event) {
	if c.s.preflight == nil {
		return
	}
	e.Session, e.Agent, e.Tool = c.sessionID(), c.agent, c.tool.name
	if sc := trace.SpanContextFromContext(c.ctx); sc.HasTraceID() {
		e.TraceID = sc.TraceID().String()
	}
	c.s.report(e)
}

func (c *call) mayRun(d *Decision) bool { return d.Allowed() || d.Observed }

// refusal returns the error for d, or nil if the call may go on.
func (c *call) refusal(d *Decision) error {
	if c.mayRun(d) {
		return nil
	}
	c.span.Fail("sentinel.refused")
	return &Refusal{*d}
}

// describe fills the span of a tool that is only traced.
func (c *call) describe() {
	if c.span.Recording() {
		c.shielded(func() { c.read() })
		c.describeAs(c.decision())
	}
}

func (c *call) describeAs(d *Decision) {
	c.span.SetCall(d, c.action, strings.HasPrefix(c.tool.spanName, observe.ToolSpanPrefix), c.mask)
	if c.s.argumentsInSpans {
		c.span.Set(semconv.GenAIArguments.String(d.Action))
	}
}
