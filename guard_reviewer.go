package sentinel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sentinel/sentinel/internal/action/value"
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
		answer, err := reviewWithin(ctx, c.s.reviewerTimeout, c.s.reviewer, c.reviewRequest(shown))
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

// reviewRequest returns all that the reviewer may see. No part of it is taken from a result.
func (c *Call) reviewRequest(shown string) reviewer.Request {
	var concerns []string
	for _, f := range c.findings {
		if f.Verdict == Review && !f.Lifted {
			concerns = append(concerns, f.Reason)
		}
	}
	request := reviewer.Request{Task: c.task(), Tool: c.tool.name, Action: shown, Concern: strings.Join(concerns, "; ")}
	if st := c.state(); st != nil {
		calls, origins := st.Background(c.action)
		for _, call := range calls {
			request.Earlier = append(request.Earlier, c.mask(call))
		}
		for _, o := range origins {
			request.Origins = append(request.Origins, reviewer.Origin{Value: c.asShown(o.Value), FirstSeen: o.Place})
		}
	}
	return request
}

// showBriefly returns the call as the reviewer of a later one sees it. Long texts are left out:
// they would be stored with the session, and may repeat a result.
func (c *Call) showBriefly() string {
	const longestValue, longestCall = 100, 240
	arguments, _ := c.show()
	masked, _ := value.Arguments(json.RawMessage(arguments)) // without them, the name alone is shown
	shown := c.tool.name
	for _, f := range masked.Fields {
		if len(f.Text) > longestValue || strings.Contains(f.Text, "\n") {
			f.Text = "…"
		}
		if shown += fmt.Sprintf(" %.40s=%q", f.Name, f.Text); len(shown) > longestCall {
			break
		}
	}
	return shown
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
