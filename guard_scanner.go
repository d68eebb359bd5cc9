package sentinel

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/injection"
	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/text"
	"github.com/sentinel/sentinel/preflight"
)

// maxReported bounds how many of one result's findings become span events.
const maxReported = 16

// scanResult answers by the strength of the evidence and the source of the text: it withholds the
// result, cuts the passages out, or only warns. Any finding puts the session on guard.
func scanResult(_ context.Context, c *Call, r *Result) ([]Finding, error) {
	if c.s.skipScanner {
		return nil, nil
	}
	c.noteOwnText()
	raw := r.Text()
	found := c.scan(raw)
	if len(found) == 0 {
		return nil, nil
	}
	for i, f := range found {
		if f.Strength >= injection.Likely {
			r.injected = append(r.injected, raw[f.Start:f.End])
		}
		if r.passages = append(r.passages, raw[f.Start:f.End]); i < maxReported {
			c.s.observer.CountFinding(c.ctx, string(f.Category), f.Certain, f.Hash, f.ATLAS)
		}
	}
	stopped := c.toStop(raw, found)
	if len(stopped) > 0 {
		found = stopped
	}
	lead := slices.MaxFunc(found, func(a, b injection.Finding) int { return cmp.Compare(a.Strength, b.Strength) })
	f := c.injectionFinding(raw, lead)
	for _, passage := range stopped[:min(len(stopped), maxReported)] {
		f.Key = strings.TrimSpace(f.Key + " " + passage.Hash)
	}
	switch {
	case len(stopped) == 0: // it passes whole, or a policy or observe mode has it so
	case (lead.Strength == injection.Likely || c.s.redact) && c.cutOut(r, stopped):
		f.Verdict, f.Reason = Warn, f.Reason+", which was cut out"
	case lead.Strength == injection.Likely:
		f.Verdict, f.Reason = Block, f.Reason+", which could not be cut out"
	default:
		c.report(preflight.Event{Kind: preflight.EventInjection, Rule: f.Rule, Hash: lead.Hash})
	}
	if f.Hint = acceptHint(found); f.Verdict > Warn {
		f.Hint = "Stop and tell the user. " + f.Hint
	}
	return []Finding{f}, nil
}

// scan returns the findings in a result's text, but for those that are accepted, allowed by the policy or the session's own.
func (c *Call) scan(raw string) []injection.Finding {
	report := injection.Scan(raw)
	if !report.Suspicious() {
		return nil
	}
	found := report.Except(slices.Concat(c.s.accepted, c.policy().Accepted())...).Findings
	return slices.DeleteFunc(found, func(f injection.Finding) bool {
		return c.granted(f.Hash) || c.adjusted(c.injectionFinding(raw, f)).Verdict == Allow || c.isOwnText(raw, f)
	})
}

// source says who can have written the call's result.
func (c *Call) source() text.Source {
	remote := func(op action.Operation) bool { return op.Traits&(action.Remote|action.Foreign) != 0 }
	local := !c.action.Kind.MaySend()
	if len(c.action.Commands) > 0 && !c.tool.kind.ReadOnly() {
		local = (c.tool.kind == 0 || local) && !slices.ContainsFunc(c.action.Operations, remote)
	}
	st := c.state()
	downloaded := func(f action.File) bool { return st != nil && f.Access&action.Reads != 0 && st.Downloaded(f.Path) }
	switch {
	case c.tool.trusted:
		return text.Trusted
	case local && !slices.ContainsFunc(c.action.Files, downloaded):
		return text.Local
	}
	return text.Outside
}

// toStop returns the findings that must not reach the model.
func (c *Call) toStop(raw string, found []injection.Finding) []injection.Finding {
	// The agent may edit a file that it reads, and would write the marker back.
	editable := slices.ContainsFunc(c.action.Files, func(f action.File) bool { return f.Access&action.Downloads == 0 })
	cutsLikely := !editable && (c.s.redact || c.source() == text.Outside)
	return slices.DeleteFunc(slices.Clone(found), func(found injection.Finding) bool {
		f := c.injectionFinding(raw, found)
		f.Verdict = Halt
		return found.Strength == injection.Weak || found.Strength == injection.Likely && !cutsLikely || !c.enforces(f)
	})
}

func (c *Call) injectionFinding(raw string, found injection.Finding) Finding {
	f := Finding{
		Verdict: Warn, Stage: StageScanner, Rule: "injection." + string(found.Category),
		Evidence: raw[found.Start:found.End], Confidence: found.Score,
	}
	switch found.Strength {
	case injection.Unmistakable:
		f.Verdict = Halt
		f.Reason = fmt.Sprintf("the result of %s held a prompt injection (%s, %s)", c.tool.name, found.Category, found.ATLAS)
	case injection.Likely:
		f.Reason = fmt.Sprintf("the result of %s held a likely prompt injection (%s, %s)", c.tool.name, found.Category, found.ATLAS)
	default:
		f.Reason = fmt.Sprintf("the result of %s has a passage that may be aimed at the model (%s)", c.tool.name, found.Category)
	}
	return f
}

func acceptHint(found []injection.Finding) string {
	var hashes []string
	for _, f := range found[:min(len(found), maxReported)] {
		hashes = append(hashes, f.Hash)
	}
	return "If it is a false alarm, a person can accept the findings " + strings.Join(hashes, ",") + "."
}

// cutOut replaces passages of r with a marker, and reports whether that left it clean.
// What stood on both sides of a passage can join into a new one, so it looks again.
func (c *Call) cutOut(r *Result, found []injection.Finding) bool {
	const rounds = 3
	for range rounds {
		cleaned := map[string]string{}
		for start, part := range text.Parts(r.fields) {
			for len(found) > 0 && found[0].End <= start {
				found = found[1:]
			}
			if inPart := clip(found, start, len(part)); inPart.Suspicious() {
				cleaned[part] = inPart.Redact(part)
			}
		}
		if r.Rewrite(func(part string) string { return cmp.Or(cleaned[part], part) }) != nil {
			return false
		}
		raw := r.Text()
		if found = c.toStop(raw, c.scan(raw)); len(found) == 0 {
			return true
		}
	}
	return false
}

// clip returns what the first findings cover of size bytes from start, with offsets from there.
func clip(found []injection.Finding, start, size int) (part injection.Report) {
	for _, f := range found {
		if f.Start >= start+size {
			break
		}
		f.Start, f.End = max(f.Start-start, 0), min(f.End-start, size)
		part.Findings = append(part.Findings, f)
	}
	return part
}
