package sentinel

import (
	"context"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/verdict"
)

// A step is some guards that share a span.
type step struct {
	span   string
	guards []Guard
	needed func(*Call) bool // nil if always
}

// steps returns the guards of a call, in their order.
func (c *config) steps() []step {
	return []step{
		{"guards", []Guard{
			GuardFunc(checkApprovalNeeded), GuardFunc(checkFlag), GuardFunc(checkMemory), GuardFunc(checkProvenance), GuardFunc(checkSecrets),
			GuardFunc(checkRunaway), GuardFunc(checkSupplyChain), GuardFunc(checkQuarantine), GuardFunc(checkDatasets),
		}, nil},
		{"rules", []Guard{GuardFunc(checkRules)}, nil},
		{"classifier", []Guard{GuardFunc(checkClassifier)}, func(c *Call) bool { return len(c.open) > 0 }},
		{"own_guards", c.guards, nil},
		{"preflight", []Guard{GuardFunc(checkPreflight)}, func(c *Call) bool { return c.s.preflight != nil }},
	}
}

// decide is the one decision procedure. Gate, Check and Review all come here, and so do the
// command line, the hooks, MCP and REST.
func (c *Call) decide() *Decision {
	c.ask(func() ([]Finding, error) { c.judge(); return nil, nil })
	d := c.record()
	if !d.runs() {
		return d
	}
	// A parallel call may have raised the flag while this one was being recorded.
	recorded := len(c.findings)
	if c.ask(c.admit); len(c.findings) > recorded && !c.mayRun() {
		d = c.record()
	}
	return d
}

// judge gathers every guard's findings, and then lets the reviewer and a person lift what they may.
func (c *Call) judge() {
	paused, storeErr := c.catchUp()
	if c.add(c.haltedByFlag()); !c.mayRun() {
		return
	}
	c.add(paused)
	if err := c.read(); err != nil {
		c.add(unreadable("the call", err))
		return
	}
	if c.flat.Stream {
		c.add(c.streamFinding("the arguments hold"))
	}
	c.add(c.storeFailure(storeErr))

	for _, s := range c.s.steps {
		c.run(s)
	}
	c.run(step{span: "own_guards", guards: c.tool.guards})

	consulted := c.askReviewer()
	consulted = c.askApprover() || consulted
	if (consulted || c.tool.waits()) && c.mayRun() {
		c.lookAgain(consulted)
	}
	for c.mayRun() {
		c.useOnceGrant()
		// A parallel call may have taken the grant, or the last call that a rule lets through unasked.
		if c.add(c.spend()); c.mayRun() || !c.askApprover() {
			return
		}
		if c.mayRun() {
			c.lookAgain(true)
		}
	}
}

func (c *Call) run(s step) {
	if len(s.guards) == 0 || s.needed != nil && !s.needed(c) {
		return
	}
	c.inStage(s.span, func(ctx context.Context) {
		for _, g := range s.guards {
			c.ask(func() ([]Finding, error) { return g.Check(ctx, c) })
		}
	})
}

// lookAgain repeats the checks whose answers may have changed while the call waited.
func (c *Call) lookAgain(consulted bool) {
	c.addNew(func() {
		paused, err := c.catchUp()
		c.add(c.storeFailure(err))
		c.add(paused)
		c.add(c.haltedByFlag())
		c.run(step{span: "guards", guards: []Guard{GuardFunc(checkFlag), GuardFunc(checkQuarantine)}})
		if consulted && c.s.preflight != nil {
			c.run(step{span: "preflight", guards: []Guard{GuardFunc(checkPreflight)}})
		}
	})
}

// addNew runs checks again, and keeps only the new findings. What was found before has had its answer.
func (c *Call) addNew(check func()) {
	before := len(c.findings)
	check()
	news := slices.DeleteFunc(c.findings[before:], func(f Finding) bool {
		return slices.ContainsFunc(c.findings[:before], func(g Finding) bool { return g.Rule == f.Rule && g.Verdict == f.Verdict })
	})
	c.findings = c.findings[:before+len(news)]
}

// add takes a finding, as the policy and the mode change it.
func (c *Call) add(f Finding) {
	if f.Verdict > Allow {
		f = c.adjusted(f)
	}
	if f.Verdict > Allow {
		f = c.lifted(f)
	}
	if f.Verdict == verdict.None {
		return
	}
	if f.Stage != StageSession && (f.Verdict > Allow || f.Evidence != "") { // a flag was masked when it was raised
		f = c.masked(f)
	}
	c.findings = append(c.findings, f)
}

// settle lets an answer take the place of every Review so far.
func (c *Call) settle(answer Finding) {
	c.findings = slices.Clone(c.findings) // the approver may have kept them
	for i, f := range c.findings {
		c.findings[i].Lifted = f.Lifted || f.Verdict == Review
	}
	c.findings = append(c.findings, c.masked(answer))
}

// standing returns the verdict so far, without what is only observed.
func (c *Call) standing() Verdict { return worst(c.findings, enforced).Verdict }

// stepOf reports whether a stage has given a finding.
func (c *Call) stepOf(stage Stage) bool {
	return slices.ContainsFunc(c.findings, func(f Finding) bool { return f.Stage == stage })
}

func (c *Call) mayRun() bool { return c.standing() <= Warn }

// maxQuote bounds a reason or a piece of evidence.
const maxQuote = 2 << 10

func (c *Call) masked(f Finding) Finding {
	f.Reason, _ = value.Show(f.Reason, maxQuote, c.mask)
	f.Hint, _ = value.Show(f.Hint, maxQuote, c.mask)
	f.Evidence, _ = value.Show(f.Evidence, maxQuote, c.mask)
	f.Evidence = strings.Clone(f.Evidence) // or a flag would keep the whole result that it was cut from
	return f
}

func unreadable(what string, err error) Finding {
	return Finding{
		Verdict: Block, Stage: StageReader, Rule: "reader.unreadable",
		Reason: what + " can't be checked: " + err.Error(), Hint: "Work in smaller, plainer pieces.",
	}
}

func (c *Call) streamFinding(where string) Finding {
	f := Finding{
		Verdict: Block, Stage: StageReader, Rule: "reader.stream",
		Reason: where + " a reader, channel or iterator, whose content is not scanned",
		Hint:   "The tool must pass strings or bytes, or stream through GateStream.",
	}
	if c.tool.streams {
		f.Verdict, f.Hint = Warn, ""
	}
	return f
}
