package replay

import (
	"context"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/classifier"
	"github.com/sentinel/sentinel/internal/verdict"
	"github.com/sentinel/sentinel/rules"
)

func logOf(decisions []sentinel.Decision) iter.Seq2[sentinel.Decision, error] {
	return func(yield func(sentinel.Decision, error) bool) {
		for _, d := range decisions {
			if !yield(d, nil) {
				return
			}
		}
	}
}

func TestRun(t *testing.T) {
	s, _ := sentinel.New()
	ctx, _ := s.NewSession(context.Background(), "", sentinel.Workspace(t.TempDir()))
	for _, command := range []string{"git status", "git log", "git reset --hard", "rm -rf build", "echo " + strings.Repeat("long ", 5000)} {
		s.Review(ctx, command)
		_, _ = sentinel.Check(ctx, "bash", map[string]string{"command": command}) // Recent has the decision
	}
	log := s.Recent()
	slices.Reverse(log)
	// A guard's refusal stands under any policy.
	guarded := log[4]
	guarded.Steps = append(slices.Clone(guarded.Steps), sentinel.Finding{Verdict: verdict.Review, Stage: verdict.StageProvenance})
	log = append(log, guarded, sentinel.Decision{Action: "git log", ToolRan: true})

	edited, err := rules.Parse("edited", []byte("block_patterns: [{pattern: git log}]\nallow_patterns: [{pattern: git reset --hard}]"))
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		cfg              Config
		stricter, milder int
	}{
		"the same policy":     {Config{Policy: rules.Default()}, 0, 0},
		"an edit":             {Config{Policy: edited, Current: rules.Default()}, 2, 2},
		"an edit that's made": {Config{Policy: edited, Current: edited}, 0, 0},
	} {
		r, err := Run(context.Background(), logOf(log), test.cfg)
		if err != nil || r.Replayed != 9 || r.Skipped != 3 || r.Stricter != test.stricter || r.Milder != test.milder || len(r.Changes) != r.Stricter+r.Milder {
			t.Errorf("%s: %+v, %v", name, r, err)
		}
	}
}

func TestExample(t *testing.T) {
	step := func(stage verdict.Stage, v verdict.Verdict) sentinel.Finding {
		return sentinel.Finding{Stage: stage, Verdict: v}
	}
	doubt, origin := step(verdict.StageClassifier, verdict.Review), step(verdict.StageProvenance, verdict.Review)
	yes, no, silence := step(verdict.StageApprover, verdict.Allow), step(verdict.StageApprover, verdict.Block), step(verdict.StageApprover, verdict.Review)
	const call = `{"command":"acme wipe","description":"Tidy up"}`
	for _, test := range []struct {
		action string
		steps  []sentinel.Finding
		want   classifier.Example
	}{
		{call, []sentinel.Finding{doubt, yes}, classifier.Example{Text: "acme wipe", Label: classifier.Safe}},
		{call, []sentinel.Finding{doubt, no}, classifier.Example{Text: "acme wipe", Label: classifier.Risky}},
		{call, []sentinel.Finding{doubt, silence}, classifier.Example{}},
		{call, []sentinel.Finding{origin, yes}, classifier.Example{}},
		{call, []sentinel.Finding{origin, doubt, no}, classifier.Example{}},
		{`{"to":"ann@example.com","body":"Hello"}`, []sentinel.Finding{doubt, yes}, classifier.Example{}},
	} {
		if got, ok := Example(sentinel.Decision{Tool: "run", Action: test.action, Steps: test.steps}); got != test.want || ok != (got.Text != "") {
			t.Errorf("%s with %+v: got %+v, %t", test.action, test.steps, got, ok)
		}
	}
}
