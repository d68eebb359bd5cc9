package sentinel

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/internal/verdict"
	"github.com/sentinel/sentinel/preflight"
	"github.com/sentinel/sentinel/preflight/dataset"
)

// checkDatasets compares the files that a call names with its tool's baseline, and quarantines poisoned ones.
func checkDatasets(_ context.Context, c *Call) (findings []Finding, _ error) {
	if c.tool.baseline == nil || c.standing() >= Block {
		return nil, nil
	}
	files := guard.DatasetFiles(c.action, c.env.Dir)
	if len(files) == 0 {
		findings = append(findings, Finding{
			Verdict: Block, Stage: verdict.StageDataset, Rule: "dataset.missing",
			Reason: "the tool reads a dataset, but no argument names a file that exists, so it can't be checked",
			Hint:   "Give the path of a local CSV file.",
		})
	}
	for _, path := range files {
		findings = append(findings, c.checkDataset(path)...)
	}
	return findings, nil
}

func (c *Call) checkDataset(path string) []Finding {
	f := Finding{Stage: verdict.StageDataset, Evidence: path}
	report, err := c.tool.baseline.CheckFile(c.ctx, path, dataset.WithMeterProvider(c.s.observer.Metrics))
	if err != nil {
		f.Verdict, f.Rule, f.Reason = Block, "dataset.unreadable", fmt.Sprintf("the dataset can't be checked: %v", err)
		return []Finding{f}
	}
	c.datasets = append(c.datasets, report.Checksum)
	if !report.Poisoned() {
		return nil
	}
	f.Verdict, f.Rule, f.Reason = Halt, "dataset.poisoned", "the dataset looks poisoned (AML.T0020): "+report.Summary()
	f.Hint = "It is in quarantine. Use a clean copy, or have a person release " + report.Checksum + "."
	if c.s.released(report.Checksum) {
		f.Verdict, f.Hint = Warn, "A person has released it."
		return []Finding{f}
	}
	if f.Key = report.Checksum; !c.enforces(f) || c.adjusted(f).Verdict != Halt {
		return []Finding{f}
	}
	f = c.masked(f)
	c.compromise(f)
	c.report(preflight.Event{Kind: preflight.EventDrift, Rule: f.Rule, Dataset: report.Checksum})

	item := Quarantined{
		Checksum: report.Checksum, Size: report.Size, Path: f.Evidence,
		Reason: f.Reason, Session: c.sessionID(), Time: time.Now(),
	}
	const maxFindings, maxLines = 8, 24 // every call loads the record
	for _, found := range report.Findings[:min(len(report.Findings), maxFindings)] {
		item.Findings = append(item.Findings, DatasetFinding{
			Kind: string(found.Kind), Message: c.mask(found.Message), Rows: len(found.Lines), Lines: slices.Clone(found.Lines[:min(len(found.Lines), maxLines)]),
		})
	}
	return []Finding{f, c.storeFailure(c.s.quarantine(c.ctx, item))}
}
