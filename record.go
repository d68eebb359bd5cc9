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
	"github.com/sentinel/sentinel/internal/verdict"
	"github.com/sentinel/sentinel/preflight"
)

// decision returns the outcome so far.
func (c *Call) decision() *Decision {
	d := c.outcome()
	c.addArguments(&d)
	return &d
}

// outcome is a decision without the call's arguments.
func (c *Call) outcome() Decision {
	d := Decision{
		Finding: worst(c.findings, enforced), Steps: slices.Clip(c.findings),
		Time: c.started, Duration: time.Since(c.started), TraceID: c.traceID(),
		Session: c.sessionID(), Agent: c.agent, Task: c.task(), Workspace: c.env.Workspace, Attributes: c.attributes,
		Tool: c.tool.name, Request: c.request, ToolRan: c.phase == inspecting,
	}
	// Whoever asked for a Review acts on its verdict, so that leaves out what the policy only observes.
	if d.Verdict <= Warn && (c.tool.gated || c.s.observeOnly) {
		d.Finding = worst(c.findings, anyFinding)
		d.Observed = d.Verdict > Warn && c.tool.gated
	}
	if d.Verdict == verdict.None {
		d.Finding = Finding{Verdict: Allow, Stage: StageRules}
	}
	if d.Verdict == Allow && d.Reason == "" {
		d.Reason = "nothing in the call is dangerous"
	}
	if d.Verdict == Review {
		// Whoever approves must hear of every danger, whichever finding leads.
		for _, f := range d.Objections() {
			if f.Stage != StageReviewer && !strings.Contains(d.Reason, strings.TrimSuffix(f.Reason, ".")) {
				d.Reason = strings.TrimSuffix(d.Reason, ".") + "; also, " + f.Reason
			}
		}
	}
	return d
}

func (c *Call) addArguments(d *Decision) {
	if slices.ContainsFunc(d.Steps, func(f Finding) bool { return f.Key != "" }) || c.span.Recording() || len(c.s.recorders) > 0 || c.s.approver != nil {
		d.ArgsHash = c.hash()
	}
	d.Action, _ = c.show()
}

func (d *Decision) runs() bool { return d.Allowed() || d.Observed }

func (c *Call) traceID() string {
	if sc := trace.SpanContextFromContext(c.ctx); sc.HasTraceID() {
		return sc.TraceID().String()
	}
	return ""
}

// hash identifies the tool and its arguments, also of a call that was halted before it was read.
func (c *Call) hash() string {
	if c.argsHash == "" {
		if !c.flattened {
			_ = c.flatten() // the call is refused already; this only describes it
		}
		c.argsHash = c.flat.Hash(c.tool.name)
	}
	return c.argsHash
}

// show returns the call as text with its secrets masked, and whether that is all of it.
func (c *Call) show() (string, bool) {
	switch {
	case c.shown != "":
	case c.tool == &reviewOnly:
		c.shown, c.whole = value.Show(c.args.(string), value.MaxShown, c.mask)
	case c.flat.Fields != nil || c.action != nil:
		c.shown, c.whole = c.flat.Show(c.maskArgument)
	}
	return c.shown, c.whole
}

// record makes the outcome so far a decision, and tells everyone who must know.
func (c *Call) record() *Decision {
	past := &pastDecision{Decision: c.outcome()}
	d := &past.Decision
	if c.onlyForRecent(d) {
		past.addArguments = c.addArgumentsLater()
	} else {
		c.addArguments(d)
	}
	for i, recorder := range c.s.recorders {
		logged := c.withoutFileData(d)
		_, err := shielded(func() (any, error) { return nil, c.recordWith(recorder, i == 0 && c.s.store != nil, logged) })
		if d.ID = logged.ID; err != nil {
			c.s.log().ErrorContext(c.ctx, "sentinel: a decision was not recorded", "error", c.mask(err.Error()))
			if !d.ToolRan {
				id := d.ID
				c.add(c.storeFailure(err))
				past = &pastDecision{Decision: *c.decision()} // a recorder may have kept the other
				d = &past.Decision
				d.ID = id
			}
		}
	}
	c.s.recent.add(past)
	c.s.observer.CountDecision(c.ctx, d.Verdict, d.Stage, d.Duration)
	if c.span.Recording() {
		c.describeAs(d)
		c.setOutcome(d)
	}
	if d.Verdict == Halt && d.Stage != StagePreflight && !d.ToolRan && !d.Observed {
		c.report(preflight.Event{Kind: preflight.EventHalt, Rule: d.Rule, Hash: d.ArgsHash})
	}
	if d.Verdict != Allow && c.tool.gated {
		c.log(d)
	}
	return d
}

// log marks what ran in spite of a finding. A refusal reaches the caller as an error, so it needs no more than Debug.
func (c *Call) log(d *Decision) {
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

// refusal returns the error for d, or nil if the call may go on.
func (c *Call) refusal(d *Decision) error {
	if d.runs() {
		return nil
	}
	c.span.Fail("sentinel.refused")
	return &Refusal{*d, c.cause}
}

// inStage runs a stage under its span, which gets the worst of what the stage found.
func (c *Call) inStage(name string, stage func(context.Context)) {
	ctx, span := c.s.observer.StartStage(c.ctx, c.span, name)
	if span.Recording() {
		before := len(c.findings)
		defer func() {
			var found Finding
			if len(c.findings) > before {
				found = slices.MaxFunc(c.findings[before:], func(f, g Finding) int { return int(f.Verdict) - int(g.Verdict) })
			}
			span.EndStage(verdict.Finding(found))
		}()
	}
	stage(ctx)
}

// describe fills the span of a tool that is only traced.
func (c *Call) describe() {
	if c.span.Recording() {
		_, _ = shielded(func() (any, error) { return nil, c.read() }) // tracing stops nothing
		c.describeAs(c.decision())
	}
}

func (c *Call) describeAs(d *Decision) {
	c.span.SetCall(observe.Call{
		ID: c.callID(), Tool: d.Tool, ArgsHash: d.ArgsHash, Agent: d.Agent, Session: d.Session, Action: c.action,
		Executes: strings.HasPrefix(c.tool.spanName, observe.ToolSpanPrefix),
		Leaks:    d.Step(StageSecrets).Verdict != verdict.None,
	}, c.mask)
	if c.s.argumentsInSpans {
		c.span.Set(semconv.GenAIArguments.String(d.Action))
	}
}

func (c *Call) setOutcome(d *Decision) {
	f := verdict.Finding(d.Finding)
	f.Observed = d.Observed
	c.span.SetOutcome(f, d.ToolRan, c.session != nil && c.session.Compromised())
}
