package rules

import (
	"strings"
	"testing"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/guard/policy"
	"github.com/sentinel/sentinel/internal/verdict"
)

func judge(t testing.TB, p *Policy, text string) (verdict.Finding, []action.Command) {
	t.Helper()
	a, err := action.ReadText(text, &testEnv)
	if err != nil {
		t.Fatalf("%.80q: %v", text, err)
	}
	return policy.Of(p).Worst(policy.Alone(a, testEnv.Workspace))
}

func mustParse(t testing.TB, text string) *Policy {
	t.Helper()
	p, err := Parse("rules.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// outcome spells a judgement as "verdict rule", or as "open" where the classifier would decide.
func outcome(f verdict.Finding, open []action.Command) string {
	if f.Verdict < verdict.Review && len(open) > 0 {
		return "open"
	}
	return strings.TrimSpace(f.Verdict.String() + " " + f.Rule)
}

func checkOutcomes(t *testing.T, p *Policy, want map[string]string) {
	t.Helper()
	for text, want := range want {
		if got := outcome(judge(t, p, text)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
