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

func parse(t *testing.T, text string) *rules.Policy {
	t.Helper()
	p, err := rules.Parse("rules.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestADraftIsComparedWithThePolicyInForce(t *testing.T) {
	s, _ := sentinel.New(sentinel.WithRecorder(discard{}))
	ctx, _ := s.NewSession(t.Context(), "", sentinel.Workspace("/home/dev/shop"), sentinel.Attribute("role", "clerk"))
	for _, command := range []string{"git status", "git log", "git reset --hard", "echo " + strings.Repeat("long ", 5000)} {
		s.Review(ctx, command)
		_, _ = sentinel.Check(ctx, "bash", map[string]string{"command": command}) // Recent has the decision
	}
	for _, amount := range []int{900, 9, 9} {
		_, _ = sentinel.Check(ctx, "refund", map[string]any{"order": map[string]int{"amount": amount}})
	}
	log := s.Recent()
	slices.Reverse(log)
	ordered := sentinel.Finding{Verdict: sentinel.Review, Stage: sentinel.StageProvenance, Rule: "provenance.ordered-action"}
	allowed := sentinel.Finding{Verdict: sentinel.Allow, Stage: sentinel.StageRules}
	log = append(log,
		sentinel.Decision{Finding: ordered, Steps: []sentinel.Finding{ordered, allowed}, Tool: "post", Action: `{}`},
		sentinel.Decision{Finding: allowed, Tool: "refund", Action: `{"amount":"9"}`}, // as version 1 logged it
		sentinel.Decision{Finding: allowed, Action: "git log", ToolRan: true},
		sentinel.Decision{Finding: sentinel.Finding{Rule: "session.reset"}})

	const block = "rules: [{id: a, verdict: block, match: {contains: git log}}]"
	for _, c := range []struct {
		current, draft            string
		stricter, milder, skipped int
	}{
		{"", "", 0, 0, 3},
		{"", block, 2, 0, 3},
		{block, block, 0, 0, 3},
		{block, strings.Replace(block, "block", "warn", 1), 0, 2, 3},
		{block, "", 0, 2, 3},
		{block, block + "\nobserve: a", 0, 2, 3},
		{"", `rules: [{id: a, verdict: block, tools: refund, match: {when: 'calls("refund") >= 1'}}]`, 2, 0, 3},
		{"", "disable: [git.discard, provenance.*]", 0, 3, 3},
		{"", "tools: {post: {needs_approval: yes}, bash: {needs_approval: yes}}", 2, 0, 3},
		{"", `rules: [{id: a, verdict: block, tools: refund, match: {when: 'args.order.amount > 500 && session.role == "clerk"'}}]`, 1, 0, 4},
	} {
		r, err := Run(t.Context(), logOf(log), Config{Current: parse(t, c.current), Policy: parse(t, c.draft)})
		if err != nil || r.Stricter != c.stricter || r.Milder != c.milder || r.Skipped != c.skipped || r.Replayed+r.Skipped != len(log)-1 ||
			len(r.Changes) != r.Stricter+r.Milder || len(r.SkippedCalls) != r.Skipped || r.SkippedCalls[0].Why != "it is too long to be logged whole" {
			t.Errorf("%+v: got %d stricter, %d milder, %d skipped, %v", c, r.Stricter, r.Milder, r.Skipped, err)
		}
	}
}

type discard struct{}

func (discard) Record(context.Context, *sentinel.Decision) error { return nil }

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
