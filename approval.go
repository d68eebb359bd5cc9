package sentinel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sentinel/sentinel/internal/session"
)

// An Approver asks a person about a call whose verdict is Review, and may take as long as
// ctx allows. The call runs only on true and no error. It is called concurrently, and its
// error can be found in the refusal with [errors.Is].
//
// Package store has one that keeps the request, so that it can be answered later and elsewhere.
type Approver func(ctx context.Context, d Decision) (approved bool, err error)

// WithApprover sets whom Review waits for. Without one, Review is a refusal.
func WithApprover(a Approver) Option { return func(c *config) { c.approver = a } }

// ErrPending is matched by the refusal of a call that a person has yet to answer. The refusal's
// Request is the id to answer. Make the same call again afterwards, in the same session.
var ErrPending = errors.New("it waits for a person's approval")

// Denied returns the error with which an [Approver] says no, and tells the model why.
func Denied(reason string) error { return denial(reason) }

type denial string

func (d denial) Error() string { return string(d) }

// askApprover lets a person settle a Review, and reports whether one was asked.
func (c *Call) askApprover() (asked bool) {
	if c.standing() != Review || c.s.approver == nil || !c.tool.gated {
		return false
	}
	c.inStage("approver", func(ctx context.Context) {
		ctx, inquiry := session.WithInquiry(ctx)
		d, began := c.decision(), time.Now()
		approved, err := c.untilResumed(ctx, d)
		c.started = c.started.Add(time.Since(began)) // a person's time is not time to decide
		c.request, c.cause = inquiry.Request, err

		f := Finding{Verdict: Review, Stage: StageApprover}
		switch reason, denied := errors.AsType[denial](err); {
		case denied:
			f.Verdict, f.Rule, f.Reason = Block, "approver.denied", "A person said no: "+string(reason)
		case errors.Is(err, errResumed):
			c.settle(Finding{Verdict: Allow, Stage: StagePause, Rule: "resumed", Reason: "only a pause held it, and that has ended"})
			return
		case errors.Is(err, ErrPending):
			f.Rule, f.Reason = "approver.pending", "It waits for a person's approval. Make the same call again once they have answered."
		case err != nil:
			f.Rule, f.Reason = "approver.no-answer", fmt.Sprintf("No approval came: %v.", err)
		case !approved:
			f.Verdict, f.Rule, f.Reason = Block, "approver.denied", "A person said no."
		default:
			c.approved, c.onlyOnce = true, inquiry.AnsweredBefore
			c.settle(Finding{Verdict: Allow, Stage: StageApprover, Rule: "approver.approved", Reason: "a person approved it"})
			return
		}
		c.findings = append(c.findings, c.masked(f))
	})
	return true
}

var errResumed = errors.New("the pause has ended")

// untilResumed waits for the approver, or for the end of the pause if nothing else holds the call.
func (c *Call) untilResumed(ctx context.Context, d *Decision) (bool, error) {
	if slices.ContainsFunc(d.Objections(), func(f Finding) bool { return f.Stage != StagePause && !f.Observed }) {
		return c.s.approver(ctx, *d)
	}
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watcher.Go(func() {
		for tick := time.Tick(200 * time.Millisecond); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-tick:
				if c.s.entries.refresh(ctx) == nil && c.pauseFinding().Verdict != Review {
					cancel(errResumed)
				}
			}
		}
	})
	approved, err := c.s.approver(ctx, *d)
	if err != nil && errors.Is(context.Cause(ctx), errResumed) {
		err = errors.Join(errResumed, err)
	}
	return approved, err
}
