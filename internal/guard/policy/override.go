package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/verdict"
)

// observeAll, under "observe", stands for every stage.
const observeAll = "all"

// Adjusts reports whether Adjust can change anything.
func (p *Policy) Adjusts() bool { return len(p.overrides)+len(p.observed)+len(p.tighter) > 0 }

// Adjust returns what another guard found about a call or its result, as the policy overrides
// and observes it. Where that is Allow, the finding only says why the guard did not object.
func (p *Policy) Adjust(c *Call, f verdict.Finding) verdict.Finding {
	if f.Verdict <= verdict.Allow || !p.Adjusts() {
		return f
	}
	if isFixed(f.Rule) {
		f.Observed = f.Observed || p.Observes(f)
		return f
	}
	return p.finish(c, f, p.override(c, f, nil), nil)
}

// Unadjusted undoes Adjust for a logged finding, as far as that can be told: one whose verdict an
// override may have set gets its guard's usual verdict.
func (p *Policy) Unadjusted(f verdict.Finding) verdict.Finding {
	f.Observed = false
	overridden := f.Verdict == verdict.Allow || slices.ContainsFunc(p.overrides, func(o *rule) bool { return o.verdict == f.Verdict && names(o.id, f) })
	if i := slices.IndexFunc(guardRules(), func(r guardRule) bool { return r.Rule == f.Rule && !r.fixed }); overridden && i >= 0 {
		f.Verdict, f.Reason = guardRules()[i].Verdict, guardRules()[i].Reason
	}
	return f
}

// Observes reports whether the policy's "observe" names a finding. What waits for a person by a
// person's own choice is never only observed.
func (p *Policy) Observes(f verdict.Finding) bool {
	switch f.Stage {
	case verdict.StagePause, verdict.StageTool, verdict.StageApprover:
		return false
	}
	return slices.ContainsFunc(p.observed, func(name string) bool {
		return name == observeAll || name == string(f.Stage) || names(name, f)
	})
}

// names reports whether a glob of ids names a finding. It reaches a guard's only if it spells
// out the family, so that "*" turns off neither provenance nor the scanner.
func names(glob string, f verdict.Finding) bool {
	if id, ok := strings.CutPrefix(glob, ownGuard); ok {
		return f.Stage == verdict.StageGuard && pack.Glob(id, f.Rule)
	}
	if id, ok := strings.CutPrefix(glob, ownPack); ok {
		return f.Stage == verdict.StageRules && !isPackRule(f.Rule) && pack.Glob(id, f.Rule)
	}
	family, _, _ := strings.Cut(glob, ".")
	return pack.Glob(glob, f.Rule) && (f.Stage == verdict.StageRules || !strings.ContainsAny(family, "*?"))
}

// finish lets the tightening policies raise a finding that was builtIn at first, and marks it if it is observed.
func (p *Policy) finish(c *Call, builtIn, f verdict.Finding, e *action.Effect) verdict.Finding {
	for _, t := range p.tighter {
		if o := t.lastOverride(c, builtIn, e); o == nil || o.observe || t.Observes(builtIn) {
			continue
		}
		if stricter := t.override(c, builtIn, e); weighsMore(stricter, f) {
			f = stricter
		}
	}
	f.Observed = f.Verdict > verdict.Allow && (f.Observed || p.Observes(f))
	return f
}

// override returns a built-in finding as the policy changes it. e is its effect, if it is a rule's.
func (p *Policy) override(c *Call, f verdict.Finding, e *action.Effect) verdict.Finding {
	o := p.lastOverride(c, f, e)
	if o == nil {
		return f
	}
	if o.verdict == verdict.Allow {
		f.Reason, f.Hint = "the policy allows it", ""
	}
	if o.verdict != verdict.None {
		f.Verdict, f.Doubt = o.verdict, false
	}
	f.Reason, f.Hint = cmp.Or(o.reason, f.Reason), cmp.Or(o.hint, f.Hint)
	f.Observed = f.Observed || o.observe
	return f
}

func (p *Policy) lastOverride(c *Call, f verdict.Finding, e *action.Effect) *rule {
	for _, o := range slices.Backward(p.overrides) {
		if names(o.id, f) && o.overrides(c, f, e) {
			return o
		}
	}
	return nil
}

// overrides reports whether an override is for this call. One that makes the finding milder
// matches as an allow rule does.
func (r *rule) overrides(c *Call, f verdict.Finding, e *action.Effect) bool {
	if !r.observe && (r.verdict == verdict.None || r.verdict >= f.Verdict) {
		parts, _ := r.stops(c)
		return parts != nil
	}
	switch {
	case !r.mayLift(c):
		return false
	case e == nil:
		return r.liftsWholeCall(c)
	case r.namesOnlyTargets() && r.liftsTarget(c, e.Target):
		return true
	}
	return r.namesAll(c) && r.liftsCommand(c, e.Command) && (!r.namesOnlyTargets() || e.Target == "")
}

// liftsWholeCall reports whether nothing in a call lies outside the rule. A guard's finding
// belongs to no one command, so trusting a folder must not cover a page that is fetched beside it.
func (r *rule) liftsWholeCall(c *Call) bool {
	a := c.Action
	for i := range max(len(a.Commands), 1) {
		if !r.liftsCommand(c, min(i, len(a.Commands)-1)) {
			return false
		}
	}
	if !r.namesOnlyTargets() {
		return r.namesAll(c)
	}
	elsewhere := func(o action.Operation) bool {
		return o.Traits&action.Remote != 0 && (r.hosts == nil || o.Destination == "" && o.Command != action.NoCommand)
	}
	reads := func(f action.File) bool { return f.Access&action.Reads != 0 }
	return r.namesAll(c) && (r.hosts != nil || len(a.Hosts) == 0) && (r.matchesFiles() || !slices.ContainsFunc(a.Files, reads)) &&
		!slices.ContainsFunc(a.Operations, elsewhere) && !slices.ContainsFunc(a.Commands, func(c action.Command) bool { return c.Open })
}
