package sentinel

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/injection"
	"github.com/sentinel/sentinel/preflight"
)

// maxReported bounds how many of one result's findings become span events.
const maxReported = 16

// scanResult warns of a weak finding, and redacts or withholds a certain one.
func scanResult(_ context.Context, c *Call, r *Result) ([]Finding, error) {
	text := r.Text()
	report := c.scan(text)
	if !report.Suspicious() {
		return nil, nil
	}
	for _, f := range report.Findings {
		r.passages = append(r.passages, text[f.Start:f.End])
	}
	var hashes []string
	for _, found := range report.Findings[:min(len(report.Findings), maxReported)] {
		c.s.observer.CountFinding(c.ctx, string(found.Category), found.Certain, found.Hash, found.ATLAS)
		if found.Certain {
			hashes = append(hashes, found.Hash)
		}
	}
	lead := report.Findings[max(0, slices.IndexFunc(report.Findings, func(f injection.Finding) bool { return f.Certain }))]
	f := Finding{
		Verdict: Warn, Stage: StageScanner, Rule: "injection." + string(lead.Category),
		Reason:   fmt.Sprintf("the result of %s has a passage that may be aimed at the model (%s)", c.tool.name, lead.Category),
		Evidence: text[lead.Start:lead.End], Confidence: lead.Score,
	}
	if !lead.Certain {
		return []Finding{f}, nil
	}
	f.Reason = fmt.Sprintf("the result of %s held a prompt injection (%s, %s)", c.tool.name, lead.Category, lead.ATLAS)
	observed := c.adjusted(f).Observed
	if c.s.redact && !observed && r.Rewrite(func(text string) string { return c.scan(text).Redact(text) }) == nil && !c.scan(r.Text()).Injected() {
		f.Reason += ", which was cut out"
		return []Finding{f}, nil
	}
	f.Verdict = Halt
	f.Hint = "Stop and tell the user. If it is a false alarm, a person can accept the findings " + strings.Join(hashes, ",") + "."
	if !observed {
		c.report(preflight.Event{Kind: preflight.EventInjection, Rule: f.Rule, Hash: lead.Hash})
	}
	return []Finding{f}, nil
}

func (c *Call) scan(text string) injection.Report {
	if c.s.skipScanner {
		return injection.Report{}
	}
	report := injection.Scan(text)
	if report.Suspicious() {
		report = report.Except(slices.Concat(c.s.accepted, c.policy().Accepted())...)
	}
	return report
}
