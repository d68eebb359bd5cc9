package policy

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/verdict"
)

// Judge reports each finding of the rules, the most severe first, and returns the commands that
// no rule or pack knows, for the classifier. If there are none of those and nothing objects, it
// reports Allow.
func (p *Policy) Judge(c *Call, report func(verdict.Finding)) (open []action.Command) {
	var found findings
	allowed := p.allowed(c)
	lifted := allowed.any()
	for _, r := range p.stops {
		found.addMatches(c, r, p)
	}
	for _, e := range c.Action.Effects {
		builtIn := builtInFinding(c.Action.Packs, e.Rule)
		f := p.override(c, builtIn, &e)
		if by := p.lifts(c, allowed, e); by != nil && f.Verdict < verdict.Block {
			f.Verdict, lifted = verdict.Allow, by
		}
		if f = p.finish(c, builtIn, f, &e); f.Verdict > verdict.Allow {
			if e.Detail != "" {
				f.Reason = strings.TrimSuffix(f.Reason, ".") + ": " + shorten(e.Detail)
			}
			found.add(f, evidence(c, e))
		}
	}
	for _, t := range p.tighter {
		for _, r := range t.stops {
			found.addMatches(c, r, p, t)
		}
	}
	for i, command := range c.Action.Commands {
		if command.Open && allowed.of(i) == nil {
			open = append(open, command)
		}
	}
	found.report(report)
	switch {
	case open != nil || len(found) > 0 && !found[0].Observed:
	case lifted != nil:
		report(lifted.finding())
	default:
		report(verdict.Finding{Verdict: verdict.Allow, Stage: verdict.StageRules, Reason: "no rule objects to it"})
	}
	return open
}

// Worst is Judge for a caller that wants only the most severe finding that is enforced.
func (p *Policy) Worst(c *Call) (worst verdict.Finding, open []action.Command) {
	open = p.Judge(c, func(f verdict.Finding) {
		if worst.Verdict == verdict.None && !f.Observed {
			worst = f
		}
	})
	return worst, open
}

func builtInFinding(packs *pack.Set, id string) verdict.Finding {
	r, ok := packs.Rule(id)
	if !ok {
		panic("policy: no pack defines " + id)
	}
	return verdict.Finding{Stage: verdict.StageRules, Rule: id, Verdict: r.Verdict, Doubt: r.Doubt, Reason: r.Reason, Hint: r.Hint}
}

// coverage holds the allow rule that covers each command, and after those the one that covers
// what belongs to no command. It is nil where the policy allows nothing.
type coverage []*rule

func (c coverage) of(command int) *rule {
	if c == nil {
		return nil
	}
	if command == action.NoCommand {
		command = len(c) - 1
	}
	return c[command]
}

func (c coverage) any() *rule {
	if i := slices.IndexFunc(c, func(r *rule) bool { return r != nil }); i >= 0 {
		return c[i]
	}
	return nil
}

func (p *Policy) allowed(c *Call) coverage {
	if len(p.allows) == 0 {
		return nil
	}
	commands := len(c.Action.Commands)
	covered := make(coverage, commands+1)
	for _, r := range p.allows {
		if r.namesOnlyTargets() || !r.mayLift(c) || !r.namesAll(c) {
			continue
		}
		for i := range covered {
			if covered[i] == nil && (!r.matchesCommands() || i < commands && r.liftsCommand(c, i)) {
				covered[i] = r
			}
		}
	}
	return covered
}

// lifts returns the allow rule that covers an effect. Whoever allows "cat" does not mean keys,
// so reading a credential takes a rule that names its path.
func (p *Policy) lifts(c *Call, allowed coverage, e action.Effect) *rule {
	if by := allowed.of(e.Command); by != nil && (e.Rule != "credential.read" || by.paths != nil) {
		return by
	}
	for _, r := range p.allows {
		if r.namesOnlyTargets() && r.liftsTarget(c, e.Target) && r.mayLift(c) {
			return r
		}
	}
	return nil
}
