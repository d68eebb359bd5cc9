// Package replay reads recorded calls again: to show what another policy would have changed,
// and to turn people's answers into training data.
package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"iter"
	"log/slog"
	"slices"
	"strings"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/classifier"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/guard/policy"
	"github.com/sentinel/sentinel/internal/verdict"
	"github.com/sentinel/sentinel/rules"
)

// A Report lists up to MaxChanges changes and MaxSkipped skipped calls. It counts all.
const (
	MaxChanges = 1000
	MaxSkipped = 20
)

// Config says what to replay the log against.
type Config struct {
	// Policy is the one to try, and Current the one in force. Either is the built-in one if nil.
	Policy, Current *rules.Policy
	// Model is the embedded classifier if nil.
	Model *classifier.Model
	// Packs holds the user's own packs, if they have any.
	Packs fs.FS
}

// A Report says how a policy differs from the one in force.
type Report struct {
	Replayed     int       `json:"replayed"`
	Skipped      int       `json:"skipped"`
	Stricter     int       `json:"stricter"`
	Milder       int       `json:"milder"`
	Changes      []Change  `json:"changes"`
	SkippedCalls []Skipped `json:"skipped_calls"`
}

// A Change is one call that the two policies judge differently, before a reviewer or a person answers.
type Change struct {
	Decision sentinel.Decision `json:"decision"`
	Before   sentinel.Verdict  `json:"before"`
	After    sentinel.Finding  `json:"after"`
}

// A Skipped is a row of the log that can't be judged again.
type Skipped struct {
	Decision sentinel.Decision `json:"decision"`
	Why      string            `json:"why"`
}

// Run judges each logged call again under both policies. What the guards of the session found at
// the time stands, as each policy overrides it. It runs nothing, records nothing and asks nobody.
func Run(ctx context.Context, log iter.Seq2[sentinel.Decision, error], cfg Config) (Report, error) {
	inForce := cmp.Or(cfg.Current, rules.Default())
	r := replayer{inForce: policy.Of(inForce)}
	current, err := r.newSentinel(inForce, cfg)
	if err != nil {
		return Report{}, err
	}
	draft, err := r.newSentinel(cfg.Policy, cfg)
	if err != nil {
		return Report{}, err
	}
	report := Report{Changes: []Change{}, SkippedCalls: []Skipped{}}
	for d, err := range log {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return Report{}, err
		}
		if d.Verdict == verdict.None {
			continue // an event, such as a reset
		}
		if why := whySkipped(d); why != "" {
			report.skip(d, why)
			continue
		}
		r.logged = d
		before, after := r.judge(ctx, current), r.judge(ctx, draft)
		if before.Verdict != after.Verdict && strings.Contains(before.Reason+after.Reason, policy.Unchecked) && !isExact(d) {
			report.skip(d, "a condition needs its exact arguments, and the log has them masked, or flat as earlier versions wrote them")
			continue
		}
		report.add(Change{d, before.Verdict, after})
	}
	return report, nil
}

func (r *Report) skip(d sentinel.Decision, why string) {
	if r.Skipped++; len(r.SkippedCalls) < MaxSkipped {
		r.SkippedCalls = append(r.SkippedCalls, Skipped{d, why})
	}
}

func (r *Report) add(c Change) {
	r.Replayed++
	switch {
	case c.After.Verdict == c.Before:
		return
	case c.After.Verdict > c.Before:
		r.Stricter++
	default:
		r.Milder++
	}
	if len(r.Changes) < MaxChanges {
		r.Changes = append(r.Changes, c)
	}
}

// whySkipped says why a decision can't be judged again. It is empty if it can.
func whySkipped(d sentinel.Decision) string {
	switch {
	case d.ToolRan:
		return "it is about a result, and results are not logged"
	case d.Action == "" || d.Stage == sentinel.StageReader || len(d.Steps) == 1 && (d.Stage == sentinel.StageSession || d.Stage == sentinel.StagePause):
		return "its arguments were not read, or are erased"
	case slices.ContainsFunc([]string{" bytes in all]", `"… and more"`, ` more values"}`}, func(mark string) bool { return strings.Contains(d.Action, mark) }):
		return "it is too long to be logged whole"
	}
	return ""
}

// arguments returns the logged arguments of a tool. Version 1 logged a bare string without quotes.
func arguments(d sentinel.Decision) any {
	if json.Valid([]byte(d.Action)) {
		return json.RawMessage(d.Action)
	}
	return d.Action
}

// isExact reports whether the log has the arguments as they were given.
func isExact(d sentinel.Decision) bool {
	flat, err := value.Arguments(arguments(d))
	return d.Tool == "" || err == nil && flat.Hash(d.Tool) == d.ArgsHash
}

// A replayer puts one logged call at a time through the real procedure.
type replayer struct {
	inForce *policy.Policy
	logged  sentinel.Decision
}

func (r *replayer) newSentinel(p *rules.Policy, cfg Config) (*sentinel.Sentinel, error) {
	// A call that ran at the time runs again, so that it counts among the session's calls.
	asAtTheTime := func(context.Context, sentinel.Decision) (bool, error) {
		return r.logged.Allowed() || r.logged.Observed, nil
	}
	return sentinel.New(sentinel.WithPolicy(p), sentinel.WithClassifier(cfg.Model), sentinel.WithPacks(cfg.Packs), sentinel.WithGuard(r),
		sentinel.WithApprover(asAtTheTime), sentinel.WithLogger(slog.New(slog.DiscardHandler)))
}

// Check gives the logged findings that rested on more than the call, such as the results before it.
func (r *replayer) Check(context.Context, *sentinel.Call) (findings []sentinel.Finding, _ error) {
	for _, f := range r.logged.Steps {
		declared := f.Stage == sentinel.StageTool && r.inForce.Declared(r.logged.Tool).Approval != ""
		if !judgesTheCallAlone(f.Stage) && !isAnswer(f.Stage) && f.Stage != sentinel.StagePause && !declared {
			findings = append(findings, sentinel.Finding(r.inForce.Unadjusted(verdict.Finding(f))))
		}
	}
	return findings, nil
}

// judge returns the most severe finding that s would enforce.
func (r *replayer) judge(ctx context.Context, s *sentinel.Sentinel) sentinel.Finding {
	d := r.logged
	opts := []sentinel.SessionOption{sentinel.SessionID(d.Session), sentinel.Workspace(d.Workspace), sentinel.AgentName(d.Agent)}
	for name, v := range d.Attributes {
		opts = append(opts, sentinel.Attribute(name, v))
	}
	ctx, _ = s.NewSession(ctx, "", opts...)
	var again sentinel.Decision
	if d.Tool == "" {
		again = s.Review(ctx, d.Action)
	} else {
		again, _ = sentinel.Check(ctx, d.Tool, arguments(d)) // the error only repeats the decision
	}
	worst := sentinel.Finding{Verdict: sentinel.Allow, Stage: sentinel.StageRules, Reason: "nothing that is enforced objects to it"}
	for _, f := range again.Steps {
		if !isAnswer(f.Stage) && !f.Observed && f.Verdict > worst.Verdict {
			worst, worst.Lifted = f, false
		}
	}
	return worst
}

func judgesTheCallAlone(s sentinel.Stage) bool {
	return s == sentinel.StageRules || s == sentinel.StageClassifier
}

func isAnswer(s sentinel.Stage) bool {
	return s == sentinel.StageReviewer || s == sentinel.StageApprover || s == sentinel.StageGrant
}
