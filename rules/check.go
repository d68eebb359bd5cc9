package rules

import (
	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/guard/policy"
	"github.com/sentinel/sentinel/internal/verdict"
)

// A Verdict says what happens to a call, and is the same type as sentinel.Verdict. A greater value
// is more severe. Its String is its name in a policy.
type Verdict = verdict.Verdict

// The verdicts that the rules give.
const (
	None   = verdict.None   // no rule knows the action, so the classifier would decide
	Allow  = verdict.Allow  // the call runs
	Warn   = verdict.Warn   // the call runs, and is marked
	Review = verdict.Review // the call waits for a person
	Block  = verdict.Block  // the call is refused
)

// A Finding is what one rule says of an action.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	// Rule is the rule's id. It is empty where no rule objects.
	Rule string `json:"rule,omitempty"`
	// Reason says why, and Hint gives a safer alternative.
	Reason string `json:"reason,omitempty"`
	Hint   string `json:"hint,omitempty"`
	// Evidence is the command, path or host that the rule matched. Secrets in it are not masked.
	Evidence string `json:"evidence,omitempty"`
	// Doubt marks a Review that a reviewer may settle.
	Doubt bool `json:"doubt,omitempty"`
}

// Check judges a command, statement or URL by the rules alone, as if it ran in the process's
// folder with no session, and returns the most severe finding that the policy enforces.
// It fails only where the text is past a limit of size or nesting.
func (p *Policy) Check(text string) (Finding, error) {
	env := action.NewEnv("")
	a, err := action.ReadText(text, &env)
	if err != nil {
		return Finding{}, err
	}
	f, _ := policy.Of(p).Worst(policy.Alone(a, env.Workspace))
	return Finding{Verdict: f.Verdict, Rule: f.Rule, Reason: f.Reason, Hint: f.Hint, Evidence: f.Evidence, Doubt: f.Doubt}, nil
}
