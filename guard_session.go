package sentinel

import (
	"context"
	"slices"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/internal/session"
)

// catchUp learns what other processes have done, and returns the finding of a pause.
func (c *Call) catchUp() (paused Finding, err error) {
	st := c.state()
	if err = c.s.loadShared(c.ctx, st); err == nil {
		err = c.s.storeQuarantine(c.ctx)
	}
	if st.Stored() {
		c.attributes = session.Merged(st.Settings().Attributes, c.attributes)
	}
	return c.pauseFinding(), err
}

// storeFailure refuses a call that the store can't know about, unless it is read-only. err may be nil.
func (c *Call) storeFailure(err error) Finding {
	if err == nil {
		return Finding{}
	}
	f := Finding{
		Verdict: Block, Stage: StageStore, Rule: "store.unavailable",
		Reason: "the audit store failed: " + err.Error(), Hint: "A person must check the store and its disk.",
	}
	if c.readOnly() {
		f.Verdict = Warn
	}
	return f
}

// flagFinding is what a compromised session says to any call. Its verdict is zero in a clean one.
func (c *Call) flagFinding(v Verdict) Finding {
	st := c.state()
	if st == nil {
		return Finding{}
	}
	flag := st.Flag()
	if flag == nil {
		return Finding{}
	}
	return Finding{
		Verdict: v, Stage: StageSession, Rule: "session.compromised",
		Reason: "the session is compromised: " + flag.Reason, Evidence: flag.Evidence,
		Hint: "Stop and tell the user. Only a person can reset the session.",
	}
}

// haltedByFlag is the flag's effect with nobody at hand.
func (c *Call) haltedByFlag() Finding {
	if c.s.attended {
		return Finding{}
	}
	return c.flagFinding(Halt)
}

// checkFlag is the flag's effect with a person at hand: all but reading the workspace is up to them.
func checkFlag(_ context.Context, c *Call) ([]Finding, error) {
	if !c.s.attended || c.session == nil || !c.session.Compromised() {
		return nil, nil
	}
	outside := func(f action.File) bool { return !guard.Within(f.Path, c.env.Workspace) }
	if c.readOnly() && !slices.ContainsFunc(c.action.Files, outside) {
		return nil, nil
	}
	f := c.flagFinding(Review)
	f.Hint = "When it is safe, a person can run: sentinel session reset " + c.sessionID()
	return []Finding{f}, nil
}

func checkRunaway(_ context.Context, c *Call) (findings []Finding, _ error) {
	var usage guard.Usage
	if st := c.state(); st != nil {
		if c.tool.gated {
			findings = listed(st.CheckLoop(c.fingerprint(), c.s.budget))
		}
		usage = st.Usage(c.started)
	}
	usage.Depth = c.depth
	return append(findings, listed(c.s.budget.Check(usage))...), nil
}

func checkSupplyChain(_ context.Context, c *Call) ([]Finding, error) {
	return listed(guard.SupplyChain(c.action, c.state().Downloaded, c.s.pinned)), nil
}

// checkMemory doubts what a session does once it has lost something that could have stopped it.
func checkMemory(_ context.Context, c *Call) ([]Finding, error) {
	if c.readOnly() || !c.state().Forgot() {
		return nil, nil
	}
	return []Finding{{
		Verdict: Review, Stage: StageSession, Rule: "memory.lost", Doubt: true,
		Reason: "the session outgrew what Sentinel can remember, so who asked for this call is not known",
		Hint:   "Start a new session, or have a person reset this one.",
	}}, nil
}

// counts returns how many calls the session has let through. A call whose guards ask is judged
// again if another gets through first.
func (c *Call) counts() session.Counts {
	if c.counted == nil {
		c.counted = new(c.state().Counts())
	}
	return *c.counted
}

// spend counts a call that may run. Parallel calls may all have found room for one more.
func (c *Call) spend() Finding {
	st, limit := c.state(), c.s.budget.Calls
	if st == nil || !c.tool.gated || !c.mayRun() {
		return Finding{}
	}
	rulesCount := c.counted != nil
	if !rulesCount && limit == 0 {
		st.Count(c.action)
		return Finding{}
	}
	fits := func(now session.Counts) bool {
		c.addNew(func() { c.add(Finding(c.s.budget.Check(guard.Usage{Calls: int64(now.Calls)}))) })
		return c.mayRun()
	}
	if !fits(c.counts()) { // they may have risen since the budget was checked
		return Finding{}
	}
	_, err := st.CountIf(context.WithoutCancel(c.ctx), c.action, c.counts(), func(now session.Counts) bool {
		if c.counted = &now; rulesCount {
			c.addNew(func() { c.run(step{span: "rules", guards: []Guard{GuardFunc(checkRules)}}) })
		}
		return fits(now)
	})
	if err != nil && c.readOnly() {
		st.Count(c.action) // it runs all the same
	}
	return c.storeFailure(err)
}

// admit remembers what later calls must know of one that is about to run, or objects after all.
func (c *Call) admit() ([]Finding, error) {
	st := c.state()
	if st == nil || c.action == nil {
		return nil, nil
	}
	if f := c.haltedByFlag(); f.Verdict == Halt && c.enforces(f) {
		return []Finding{f}, nil
	}
	c.rememberApproval()
	// A grant lifts only while it stands, so nothing is learned from it.
	answered := c.stepOf(StageApprover) || c.stepOf(StageReviewer) && c.stepOf(StageProvenance)
	if answered && !c.onlyOnce {
		st.AddApproval(c.action)
	}
	st.AddFiles(c.action)
	st.AddMade(c.action)
	if c.tool == &reviewOnly && !st.Resumable.Load() {
		return nil, nil // a one-off review leaves no session in the store
	}
	return []Finding{c.storeFailure(c.session.save(c.ctx))}, nil
}

// remember notes a finished call and its result in the session. A result is withheld if the
// next call, in any process, could not be judged by it.
func remember(_ context.Context, c *Call, r *Result) ([]Finding, error) {
	st := c.state()
	if st == nil {
		return nil, nil
	}
	note := c.stream.news(c.provenanceOf(r))
	if c.stream == nil || c.stream.ended {
		st.AddResult(guard.Step{Call: c.fingerprint(), Result: value.Fingerprint("", r.original), Waits: guard.Waits(c.action)}, note)
	} else if !note.Empty() {
		st.AddResult(guard.Step{}, note)
	}
	if err := c.session.save(c.ctx); err != nil && st.Unbound() {
		f := c.storeFailure(err)
		f.Verdict = Block
		return []Finding{f}, nil
	}
	return nil, nil
}
