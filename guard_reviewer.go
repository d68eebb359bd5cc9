package sentinel

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sentinel/sentinel/internal/provenance"
	"github.com/sentinel/sentinel/reviewer"
)

// askReviewer lets the reviewer settle a call that only doubt stands in the way of, and reports whether it was asked.
func (c *Call) askReviewer() (asked bool) {
	if lead := worst(c.findings, anyFinding); lead.Verdict != Review || !lead.Doubt || !c.hasReviewer() {
		return false
	}
	observed := c.mayRun()
	c.inStage("reviewer", func(ctx context.Context) {
		unsettled := Finding{Verdict: Review, Stage: StageReviewer, Rule: "reviewer.unavailable", Doubt: true, Observed: observed}
		shown, whole := c.show()
		if !whole {
			unsettled.Reason = "the call is too long for the reviewer to read whole"
			c.add(unsettled)
			return
		}
		request := reviewer.Request{Task: c.task(), Tool: c.tool.name, Action: shown, Concern: c.concern()}
		answer, err := reviewWithin(ctx, c.s.reviewerTimeout, c.s.reviewer, request)
		if err == nil && (answer.Verdict < Allow || answer.Verdict > Halt) {
			err = errors.New("its answer holds no verdict")
		}
		if err != nil {
			unsettled.Reason = "the reviewer did not answer: " + err.Error()
			c.add(unsettled)
			return
		}
		c.settle(Finding{Verdict: min(answer.Verdict, Block), Stage: StageReviewer, Rule: "reviewer", Reason: answer.Reason, Observed: observed})
	})
	return true
}

func (c *Call) hasReviewer() bool {
	if r, ok := c.s.reviewer.(interface{ Enabled() bool }); ok {
		return r.Enabled()
	}
	return c.s.reviewer != nil
}

// concern tells the reviewer what is in doubt. A provenance reason quotes a result, which it must never see.
func (c *Call) concern() string {
	if i := slices.IndexFunc(c.findings, func(f Finding) bool { return f.Stage == StageProvenance && f.Verdict == Review }); i >= 0 {
		return provenance.Concern(c.findings[i].Rule)
	}
	return worst(c.findings, anyFinding).Reason
}

// reviewWithin returns when the time is up, even if the reviewer ignores its context.
func reviewWithin(ctx context.Context, limit time.Duration, r reviewer.Reviewer, request reviewer.Request) (reviewer.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var answer reviewer.Answer
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = shielded(func() (reviewer.Answer, error) { return r.Review(ctx, request) })
		done <- err
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return reviewer.Answer{}, context.Cause(ctx)
	}
}
