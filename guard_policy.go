package sentinel

import (
	"context"

	"github.com/sentinel/sentinel/internal/verdict"
)

// checkRules gives the rules the first word, and leaves the commands that they don't know to the
// classifier. A Review of one command does not spare the others, or adding it could make a Block milder.
func checkRules(_ context.Context, c *Call) ([]Finding, error) {
	ruling, open := c.s.policy.Policy().Judge(c.action, c.agent)
	if ruling.Verdict != Block {
		c.open = open
	}
	return listed(ruling), nil
}

func checkClassifier(_ context.Context, c *Call) ([]Finding, error) {
	thresholds := c.s.policy.Policy().Thresholds()
	if c.s.confidence != 0 {
		thresholds.Confidence = c.s.confidence
	}
	return listed(c.s.classifier.Judge(c.open, thresholds)), nil
}

func checkApprovalNeeded(_ context.Context, c *Call) ([]Finding, error) {
	if c.tool.approval == "" {
		return nil, nil
	}
	return listed(verdict.Finding{Verdict: Review, Stage: StageTool, Rule: "tool.needs-approval", Reason: c.tool.approval}), nil
}

// adjusted returns a finding as the policy and the mode would have it. Every finding above Allow
// passes through here. A guard that acts on its own finding asks first.
func (c *Call) adjusted(f Finding) Finding {
	// What a person asked for by hand is never only observed.
	f.Observed = f.Observed || c.s.observeOnly && f.Stage != StagePause && f.Stage != StageTool
	return f
}
