// Package replay reads recorded calls again: to show what another policy would have changed,
// and to turn people's answers into training data.
package replay

import (
	"context"
	"iter"
	"log/slog"
	"strings"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/classifier"
	"github.com/sentinel/sentinel/internal/verdict"
	"github.com/sentinel/sentinel/rules"
)

// MaxChanges is how many changes a Report lists. It counts all.
const MaxChanges = 1000

// Config says what to replay the log against.
type Config struct {
	// Policy is the one to try.
	Policy *rules.Policy
	// Current, if set, leaves out the calls that it judges as Policy does, so that only the effect of an edit shows.
	Current *rules.Policy
	// Model is the embedded classifier if nil.
	Model *classifier.Model
}

// A Report says what a policy would have changed.
type Report struct {
	Replayed int `json:"replayed"`
	// Skipped counts results, calls that never reached the rules, and calls too long to be logged whole.
	Skipped  int      `json:"skipped"`
	Stricter int      `json:"stricter"`
	Milder   int      `json:"milder"`
	Changes  []Change `json:"changes"`
}

// A Change is one call whose verdict would differ. Both verdicts are those before a reviewer or a person answered.
type Change struct {
	Decision sentinel.Decision `json:"decision"`
	Before   verdict.Verdict   `json:"before"`
	After    sentinel.Finding  `json:"after"`
}

// Run judges each logged call again with the rules and the classifier. What the other stages
// found at the time stands. It runs nothing, records nothing and asks nobody.
func Run(ctx context.Context, log iter.Seq2[sentinel.Decision, error], cfg Config) (Report, error) {
	candidate, err := newJudge(cfg.Policy, cfg.Model)
	if err != nil {
		return Report{}, err
	}
	var current *sentinel.Sentinel
	if cfg.Current != nil {
		if current, err = newJudge(cfg.Current, cfg.Model); err != nil {
			return Report{}, err
		}
	}
	report := Report{Changes: []Change{}}
	for d, err := range log {
		if err != nil {
			return Report{}, err
		}
		if !replayable(d) {
			report.Skipped++
			continue
		}
		report.Replayed++
		before, after := outcome(d.Steps, d.Steps).Verdict, rejudge(ctx, candidate, d)
		if after.Verdict == before || current != nil && rejudge(ctx, current, d).Verdict == after.Verdict {
			continue
		}
		if after.Verdict > before {
			report.Stricter++
		} else {
			report.Milder++
		}
		if len(report.Changes) < MaxChanges {
			report.Changes = append(report.Changes, Change{d, before, after})
		}
	}
	return report, nil
}

func newJudge(policy *rules.Policy, model *classifier.Model) (*sentinel.Sentinel, error) {
	return sentinel.New(sentinel.WithPolicy(policy), sentinel.WithClassifier(model), sentinel.WithLogger(slog.New(slog.DiscardHandler)))
}

func replayable(d sentinel.Decision) bool {
	stoppedEarly := len(d.Steps) == 1 && (d.Stage == verdict.StageSession || d.Stage == verdict.StagePause)
	shortened := strings.Contains(d.Action, " bytes in all]") || strings.HasSuffix(d.Action, ` more values"}`)
	return !d.ToolRan && d.Action != "" && d.Stage != verdict.StageReader && !stoppedEarly && !shortened
}

func rejudge(ctx context.Context, s *sentinel.Sentinel, d sentinel.Decision) sentinel.Finding {
	ctx, session := s.NewSession(ctx, "", sentinel.Workspace(d.Workspace), sentinel.AgentName(d.Agent))
	defer session.Close()
	if d.Tool == "" {
		return outcome(s.Review(ctx, d.Action).Steps, d.Steps)
	}
	again, _ := sentinel.Check(ctx, d.Tool, d.Action) // the error only repeats the decision
	return outcome(again.Steps, d.Steps)
}

// outcome returns the most severe finding, with the policy's from one list and the guards' from another.
func outcome(policy, guards []sentinel.Finding) sentinel.Finding {
	worst := sentinel.Finding{Verdict: verdict.Allow, Stage: verdict.StageRules, Reason: "nothing in the call is dangerous"}
	for _, f := range policy {
		if followsPolicy(f.Stage) && f.Verdict >= worst.Verdict {
			worst = f
		}
	}
	for _, f := range guards {
		if !followsPolicy(f.Stage) && f.Stage != verdict.StageReviewer && f.Stage != verdict.StageApprover && f.Verdict > worst.Verdict {
			worst = f
		}
	}
	return worst
}

func followsPolicy(s verdict.Stage) bool {
	return s == verdict.StageRules || s == verdict.StageClassifier
}
