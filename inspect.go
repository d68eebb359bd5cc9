package sentinel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel/injection"
	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/internal/provenance"
	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/internal/state"
	"github.com/sentinel/sentinel/internal/verdict"
	"github.com/sentinel/sentinel/preflight"
)

// maxReported bounds how many of one result's findings become span events.
const maxReported = 16

// inspect reads what a tool returned, and returns what the model may see in its place.
func (c *call) inspect(result any, toolErr error) (any, error) {
	c.span.FailWith(toolErr)
	before := c.leading
	c.toolRan, c.steps, c.leading = true, nil, Finding{}
	c.shielded(func() { result = c.examine(result, toolErr) })
	if len(c.steps) == 0 {
		return result, toolErr
	}
	d := c.record()
	if before.Verdict > d.Verdict { // in observe mode: the span keeps the graver verdict
		c.span.SetDecision(&Decision{Finding: before}, c.session != nil && c.session.Compromised())
	}
	if err := c.refusal(d); err != nil {
		return nil, err
	}
	return result, toolErr
}

func (c *call) examine(result any, toolErr error) any {
	if c.action == nil {
		c.recall(toolErr)
	}
	c.startStage("scanner")
	defer c.endStage()
	fields, ok := c.readResult(result, toolErr)
	if !ok {
		return result
	}
	// Credentials come first, so that they are masked in the evidence.
	if st := c.state(); st != nil {
		st.AddCredentials(secrets.Digest(c.action, fields))
	}
	text := value.Join(fields)
	report := c.scan(text)
	if report.Suspicious() {
		c.started = time.Now()
		result = c.respond(result, toolErr, text, report)
	}
	if st := c.state(); st != nil {
		step := guard.Step{Call: c.fingerprint(), Result: value.Fingerprint("", fields), Waits: guard.Waits(c.action)}
		st.AddResult(step, provenance.Result(c.action, fields, c.tool.trusted, passages(text, report), c.mask))
		c.session.save(c.ctx)
	}
	return result
}

// recall reads a call that was judged elsewhere, perhaps by another process.
func (c *call) recall(toolErr error) {
	if _, err := c.catchUp(); err != nil && c.session != nil {
		c.session.logUnsaved(c.ctx, err)
	}
	if _, err := c.parse(); err != nil {
		c.action = &action.Action{Tool: c.tool.name, Kind: c.tool.kind}
	}
	if st := c.state(); st != nil && !errors.Is(toolErr, ErrRefused) {
		st.AddFiles(c.action)
	}
}

// readResult returns the text of a result and its error, and false if not all of it can be scanned.
func (c *call) readResult(result any, toolErr error) ([]value.Field, bool) {
	flat, err := value.Result(result)
	// Sentinel's own refusal, passed up from an inner tool, is no outsider's text.
	if _, own := toolErr.(*Refusal); toolErr != nil && !own { //nolint:errorlint // text wrapped around it is the tool's
		message := toolErr.Error()
		flat.Fields = append(flat.Fields, value.Field{Name: "error", Text: message})
		if len(message) > value.MaxBytes {
			err = value.ErrTooLarge
		}
	}
	if err != nil {
		c.add(unreadable("the result", err))
		return nil, false
	}
	if flat.Stream {
		c.add(c.streamFinding("the result holds"))
	}
	return flat.Fields, true
}

func (c *call) scan(text string) injection.Report {
	if c.s.skipScanner {
		return injection.Report{}
	}
	report := injection.Scan(text)
	if len(c.s.accepted) > 0 {
		report = report.Except(c.s.accepted...)
	}
	return report
}

// respond warns of a weak finding, and redacts or withholds a certain one.
func (c *call) respond(result any, toolErr error, text string, report injection.Report) any {
	var hashes []string
	for _, found := range report.Findings[:min(len(report.Findings), maxReported)] {
		c.s.observer.CountFinding(c.ctx, string(found.Category), found.Certain, found.Hash, found.ATLAS)
		if found.Certain {
			hashes = append(hashes, found.Hash)
		}
	}
	lead := report.Findings[max(0, slices.IndexFunc(report.Findings, func(f injection.Finding) bool { return f.Certain }))]
	f := Finding{
		Verdict: Warn, Stage: verdict.StageScanner, Rule: "injection." + string(lead.Category),
		Reason:   fmt.Sprintf("the result of %s has a passage that may be aimed at the model (%s)", c.tool.name, lead.Category),
		Evidence: text[lead.Start:lead.End], Confidence: lead.Score,
	}
	if !lead.Certain {
		c.add(f)
		return result
	}
	f.Reason = fmt.Sprintf("the result of %s held a prompt injection (%s, %s)", c.tool.name, lead.Category, lead.ATLAS)
	if cleaned, ok := c.redact(result, toolErr); ok {
		f.Reason += ", which was cut out"
		c.add(f)
		return cleaned
	}
	f.Verdict = Halt
	f.Hint = "Stop and tell the user. If it is a false alarm, a person can accept the findings " + strings.Join(hashes, ",") + "."
	c.add(f)
	c.compromise(c.leading)
	c.report(preflight.Event{Kind: preflight.EventInjection, Rule: f.Rule, Hash: lead.Hash})
	return result
}

// redact returns a copy of result without its injected passages, and whether that copy is clean.
func (c *call) redact(result any, toolErr error) (any, bool) {
	if !c.s.redact || c.s.observeOnly {
		return nil, false
	}
	cleaned := value.Rewrite(result, func(text string) string { return c.scan(text).Redact(text) })
	fields, ok := c.readResult(cleaned, toolErr)
	return cleaned, ok && !c.scan(value.Join(fields)).Injected()
}

func (c *call) compromise(cause Finding) {
	if c.session != nil {
		c.session.raise(c.ctx, state.Flag{Reason: cause.Reason, Tool: c.tool.name, Evidence: cause.Evidence})
	}
}

func passages(text string, report injection.Report) []string {
	var found []string
	for _, f := range report.Findings {
		found = append(found, text[f.Start:f.End])
	}
	return found
}
