package rules

import "github.com/sentinel/sentinel/internal/guard/policy"

// A Rule describes one rule of a policy.
type Rule struct {
	ID string `json:"id"`
	// Verdict is Allow for a built-in rule that the policy disables, and None for an override that keeps the built-in one.
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	Hint    string  `json:"hint,omitempty"`
	// Tools, Agents and Match limit where the rule applies.
	Tools  []string `json:"tools,omitempty"`
	Agents []string `json:"agents,omitempty"`
	Match  string   `json:"match,omitempty"`
	// At is the file and line of a user's rule.
	At string `json:"at,omitempty"`
	// Observed is set where the rule's findings are logged, and stop nothing.
	Observed bool `json:"observed,omitempty"`
	BuiltIn  bool `json:"built_in"`
}

// Rules lists the user's rules, and then the built-in ones as the policy overrides them.
func (p *Policy) Rules() []Rule {
	return convert(policy.Of(p).List(), func(r policy.Listed) Rule { return Rule(r) })
}

// A Result says how one of a policy's examples came out.
type Result struct {
	// At is the file and line of the example's rule.
	At     string `json:"at"`
	Rule   string `json:"rule"`
	Action string `json:"action"`
	// Problem says what was not as expected. It is empty if the example holds.
	Problem string `json:"problem,omitempty"`
}

// Test reads the examples of the policy's rules as real calls are read, and judges them by the rules. A "stop"
// example must be stopped and must match its own rule, and a "pass" example must not be stopped by any rule.
func (p *Policy) Test() []Result {
	return convert(policy.Of(p).Test(), func(r policy.Result) Result { return Result(r) })
}

// Patterns are the keys of a policy that sentinel-mcp's rules.yaml has.
type Patterns struct {
	Block      []Pattern `json:"block_patterns" yaml:"block_patterns"`
	Allow      []Pattern `json:"allow_patterns" yaml:"allow_patterns"`
	Confidence float64   `json:"classifier_confidence_threshold" yaml:"classifier_confidence_threshold"`
}

// A Pattern is a substring or a regular expression, matched whatever the case.
type Pattern struct {
	Pattern string `json:"pattern" yaml:"pattern"`
	Reason  string `json:"reason" yaml:"reason"`
	Regex   bool   `json:"regex" yaml:"regex"`
}

// Patterns returns the part of the policy that is in sentinel-mcp's format, with the confidence
// threshold that is in force.
func (p *Policy) Patterns() Patterns {
	written, public := policy.Of(p).Patterns(), func(p policy.Pattern) Pattern { return Pattern(p) }
	return Patterns{Block: convert(written.Block, public), Allow: convert(written.Allow, public), Confidence: p.Thresholds().Confidence}
}

func convert[From, To any](items []From, to func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}
