package sentinel

import (
	"cmp"
	"context"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/guard/policy"
	"github.com/sentinel/sentinel/internal/verdict"
)

// underPolicy is what a call keeps for the policy.
type underPolicy struct {
	policyInForce *policy.Policy
	subject       *policy.Call
}

var builtInPolicy policy.Policy

// policy returns the one policy that judges the call, however often its source changes meanwhile.
func (c *Call) policy() *policy.Policy {
	if c.policyInForce == nil {
		c.policyInForce = &builtInPolicy // for the finding about a source that panics
		c.policyInForce = policy.Of(c.s.policy.Policy())
	}
	return c.policyInForce
}

// forPolicy returns the call as the policy sees it.
func (c *Call) forPolicy() *policy.Call {
	if c.subject == nil || c.subject.Action != c.action {
		c.subject = new(policy.Call)
		s := c.subject
		s.Agent, s.Around, s.Workspace, s.Context = c.agent, c.around, c.env.Workspace, (*callFacts)(c)
		if s.Action = c.action; s.Action == nil {
			s.Action = &action.Action{Tool: c.tool.name}
		}
	}
	return c.subject
}

// callFacts answers what a rule's condition asks of a call.
type callFacts Call

func (c *callFacts) Arguments() []byte {
	if c.tool == &reviewOnly || c.action == nil {
		return nil
	}
	return (*Call)(c).Arguments()
}

func (c *callFacts) Attributes() map[string]string { return c.attributes }

func (c *callFacts) Done() (tools, verbs map[string]int, ok bool) {
	if c.session == nil {
		return nil, nil, false
	}
	counts := (*Call)(c).counts()
	return counts.Tools, counts.Verbs, true
}

// declareTool adds what the policy says of the tool to what its options say, before the arguments are read.
func (c *Call) declareTool() {
	d := c.policy().Declared(c.tool.name)
	d.Tag(c.flat.Fields)
	if d.Kind != 0 || d.Trusted || d.Fresh || d.Approval != "" {
		t := *c.tool // which all its calls share
		t.kind, t.trusted, t.fresh, t.approval = t.kind|d.Kind, t.trusted || d.Trusted, t.fresh || d.Fresh, cmp.Or(t.approval, d.Approval)
		c.tool = &t
	}
}

// trustSource marks the result as trusted if the policy trusts where the call reads it from.
func (c *Call) trustSource() {
	if !c.tool.trusted && c.policy().Trusts(c.forPolicy()) {
		t := *c.tool
		t.trusted = true
		c.tool = &t
	}
}

// checkRules gives the rules the first word, and leaves the commands that they don't know to the
// classifier. A Review of one command does not spare the others, or adding it could make a Block milder.
func checkRules(_ context.Context, c *Call) (findings []Finding, _ error) {
	c.open = c.policy().Judge(c.forPolicy(), func(f verdict.Finding) { findings = append(findings, Finding(f)) })
	if worst(findings, enforced).Verdict == Block {
		c.open = nil
	}
	return findings, nil
}

func checkClassifier(_ context.Context, c *Call) ([]Finding, error) {
	thresholds := c.policy().Thresholds()
	thresholds.Confidence = cmp.Or(c.s.confidence, thresholds.Confidence)
	return listed(c.s.classifier.Judge(c.open, thresholds)), nil
}

func checkApprovalNeeded(_ context.Context, c *Call) ([]Finding, error) {
	if c.tool.approval == "" {
		return nil, nil
	}
	return []Finding{{Verdict: Review, Stage: StageTool, Rule: "tool.needs-approval", Reason: c.tool.approval}}, nil
}

// adjusted returns a finding as the policy and the mode would have it. Every finding above Allow
// passes through here. A guard that acts on its own finding asks first.
func (c *Call) adjusted(f Finding) Finding {
	if p := c.policy(); f.Stage != StageRules && p.Adjusts() {
		if !c.flattened {
			_ = c.read() // a halt comes before the call is read, and an override may depend on it
		}
		f = Finding(p.Adjust(c.forPolicy(), verdict.Finding(f)))
	}
	// What a person asked for by hand is never only observed.
	f.Observed = f.Observed || c.s.observeOnly && f.Stage != StagePause && f.Stage != StageTool
	return f
}

// enforces reports whether a finding would stop the call, once it is adjusted.
func (c *Call) enforces(f Finding) bool {
	f = c.adjusted(f)
	return f.Verdict > Warn && !f.Observed && !c.lifted(f).Lifted
}
