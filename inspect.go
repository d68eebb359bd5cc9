package sentinel

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/session"
)

// resultSteps returns the guards of a result, in their order. Credentials come first, so that
// they are masked in the evidence.
func (c *config) resultSteps() []ResultGuard {
	return slices.Concat([]ResultGuard{ResultGuardFunc(holdCredentials), ResultGuardFunc(scanResult)}, c.resultGuards)
}

// inspect reads what a tool returned, and returns what the model may see in its place.
func (c *Call) inspect(result any, toolErr error) (any, error) {
	c.span.FailWith(toolErr)
	before := worst(c.findings, anyFinding)
	c.phase, c.findings, c.started = inspecting, nil, time.Now()
	r := &Result{value: result, err: toolErr}
	c.ask(func() ([]Finding, error) { c.examine(r); return nil, nil })
	if c.useOnceGrant(); len(c.findings) == 0 {
		return r.value, r.err
	}
	if lead := worst(c.findings, enforced); lead.Verdict == Halt {
		c.compromise(lead)
	}
	d := c.record()
	if before.Verdict > d.Verdict { // in observe mode: the span keeps the graver verdict
		c.setOutcome(&Decision{Finding: before})
	}
	if err := c.refusal(d); err != nil {
		return nil, err
	}
	return r.value, r.err
}

func (c *Call) examine(r *Result) {
	if c.action == nil {
		c.recall(r.err)
	}
	c.trustSource()
	c.inStage("scanner", func(ctx context.Context) {
		if err := r.set(r.value, r.err); err != nil {
			c.add(unreadable("the result", err))
			return
		}
		if r.original = r.fields; r.stream {
			c.add(c.streamFinding("the result holds"))
		}
		for _, guards := range [...][]ResultGuard{c.s.resultSteps, c.tool.resultGuards} {
			for _, g := range guards {
				c.ask(func() ([]Finding, error) { return g.Inspect(ctx, c, r) })
			}
		}
		c.ask(func() ([]Finding, error) { return remember(ctx, c, r) })
	})
}

// recall reads a call that was judged elsewhere, perhaps by another process.
func (c *Call) recall(toolErr error) {
	if _, err := c.catchUp(); err != nil && c.session != nil {
		_ = c.session.logUnsaved(c.ctx, err) // the result is withheld if it can't be saved
	}
	if err := c.read(); err != nil {
		c.action = &action.Action{Tool: c.tool.name, Kind: c.tool.kind}
	}
	c.approved = c.session != nil && c.session.state.Approved(c.hash())
	if st := c.state(); st != nil && !errors.Is(toolErr, ErrRefused) {
		st.AddFiles(c.action)
	}
}

func (c *Call) compromise(cause Finding) {
	if c.session != nil {
		_ = c.session.raise(c.ctx, session.Flag{Reason: cause.Reason, Tool: c.tool.name, Evidence: cause.Evidence}) // it is refused either way
	}
}
