package policy

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/verdict"
)

// A Listed is one rule, as it is in force. Package rules says what its fields mean.
type Listed struct {
	ID                string
	Verdict           verdict.Verdict
	Reason, Hint      string
	Tools, Agents     []string
	Match, At         string
	Observed, BuiltIn bool
}

// List returns the user's rules and limited overrides, and then the built-in rules as they stand for any call.
func (p *Policy) List() []Listed {
	var listed []Listed
	for _, r := range p.own() {
		if r.spec != nil && r.spec.isLimited() || !isBuiltIn(r.id) {
			listed = append(listed, Listed{
				ID: r.id, Verdict: r.verdict, Reason: r.reason, Hint: r.hint, Tools: slices.Clone(r.tools), Agents: slices.Clone(r.agents),
				Match: r.describeMatch(), At: r.at, Observed: r.observe || r.verdict > verdict.Allow && p.Observes(r.finding()),
			})
		}
	}
	var builtIn []verdict.Finding
	for _, r := range pack.Rules() {
		builtIn = append(builtIn, builtInFinding(nil, r.ID))
	}
	for _, r := range guardRules() {
		if !r.fixed {
			builtIn = append(builtIn, r.Finding)
		}
	}
	slices.SortFunc(builtIn, func(a, b verdict.Finding) int { return strings.Compare(a.Rule, b.Rule) })
	general, anyCall := p.unlimited(), new(Call)
	anyCall.Action = new(action.Action)
	for _, usual := range builtIn {
		f := general.Adjust(anyCall, usual)
		if f.Verdict == verdict.Allow {
			f.Reason = usual.Reason
		}
		listed = append(listed, Listed{ID: f.Rule, Verdict: f.Verdict, Reason: f.Reason, Hint: f.Hint, Observed: f.Observed, BuiltIn: true})
	}
	return listed
}

// unlimited returns p with only the overrides that hold for every call.
func (p *Policy) unlimited() *Policy {
	general := &Policy{observed: p.observed}
	general.overrides = slices.DeleteFunc(slices.Clone(p.overrides), func(r *rule) bool { return r.spec != nil && r.spec.isLimited() })
	for _, t := range p.tighter {
		general.tighter = append(general.tighter, t.unlimited())
	}
	return general
}

// own returns the rules that are in force from the policy and from those that tighten it.
func (p *Policy) own() []*rule {
	all := slices.Concat(p.stops, p.allows, p.overrides)
	for _, t := range p.tighter {
		all = slices.Concat(all, t.stops, slices.DeleteFunc(slices.Clone(t.overrides), func(r *rule) bool { return r.verdict == verdict.Allow || r.observe }))
	}
	return all
}

func (r *rule) describeMatch() string {
	if r.spec == nil || r.spec.Match == nil {
		return ""
	}
	m := r.spec.Match
	var parts []string
	for _, part := range [][2]string{
		{"contains", m.Contains}, {"regex", m.Regex}, {"program", strings.Join(m.Program, ", ")}, {"args", m.Args},
		{"path", strings.Join(m.Path, ", ")}, {"access", strings.Join(m.Access, ", ")}, {"host", strings.Join(m.Host, ", ")}, {"when", m.When.text},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+": "+strings.TrimSpace(part[1]))
		}
	}
	return strings.Join(parts, "; ")
}
