package sentinel

import (
	"context"
	"fmt"
)

// An Approver asks a person about a call whose verdict is Review, and may take as long as
// ctx allows. The call runs only on true and no error. It is called concurrently.
type Approver func(ctx context.Context, d Decision) (approved bool, err error)

// WithApprover sets whom Review waits for. Without one, Review is a refusal.
func WithApprover(a Approver) Option { return func(c *config) { c.approver = a } }

// askApprover lets a person settle a Review, and reports whether one was asked.
func (c *Call) askApprover() (asked bool) {
	if c.standing() != Review || c.s.approver == nil || !c.tool.gated {
		return false
	}
	c.inStage("approver", func(ctx context.Context) {
		approved, err := c.s.approver(ctx, *c.decision())
		f := Finding{Stage: StageApprover}
		switch {
		case err != nil:
			c.cause = err
			f.Verdict, f.Rule, f.Reason = Review, "approver.no-answer", fmt.Sprintf("No approval came: %v.", err)
		case !approved:
			f.Verdict, f.Rule, f.Reason = Block, "approver.denied", "A person said no."
		default:
			f.Verdict, f.Rule, f.Reason = Allow, "approver.approved", "a person approved it"
			c.approved = true
			c.settle(f)
			return
		}
		c.findings = append(c.findings, c.masked(f))
	})
	return true
}
