package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/verdict"
)

const (
	// maxEvidence is the length of the longest evidence, in bytes.
	maxEvidence = 400
	// maxFindings bounds the findings of one call, and maxPerRule those of one rule among them.
	maxFindings = 32
	maxPerRule  = 5
)

// Unchecked is in the reason of a rule that matches only because its condition failed.
const Unchecked = "the rule applies, as its condition can't be checked"

// Abridged is in the reason of a finding that also stands for others of its rule, which are left out.
const Abridged = "of them shown"

// findings gathers what the rules find in a call, by rule, so that one that fires often can't crowd out another.
type findings []ruleFindings

type ruleFindings struct {
	verdict.Finding
	evidence []string
}

func (s *findings) add(f verdict.Finding, evidence string) {
	i := slices.IndexFunc(*s, func(r ruleFindings) bool { return r.Finding == f })
	if i < 0 {
		i, *s = len(*s), append(*s, ruleFindings{Finding: f})
	}
	(*s)[i].evidence = append((*s)[i].evidence, evidence)
}

// addMatches adds what one of the user's rules finds, as the policies that it is under observe it.
func (s *findings) addMatches(c *Call, r *rule, under ...*Policy) {
	parts, unsure := r.stops(c)
	if parts == nil {
		return
	}
	f := r.finding()
	f.Observed = f.Observed || slices.ContainsFunc(under, func(p *Policy) bool { return p.Observes(f) })
	if unsure != nil {
		f.Reason = fmt.Sprintf("%s (%s: %v)", strings.TrimSuffix(f.Reason, "."), Unchecked, unsure)
	}
	*s = append(*s, ruleFindings{f, parts})
}

// report sorts the findings and reports them without repeats. Where it must leave some out, each
// rule gives its first before any gives another, and says how many it had.
func (s findings) report(to func(verdict.Finding)) {
	slices.SortStableFunc(s, func(a, b ruleFindings) int {
		switch {
		case weighsMore(a.Finding, b.Finding):
			return -1
		case weighsMore(b.Finding, a.Finding):
			return 1
		}
		return 0
	})
	spare := max(maxFindings-len(s), 0)
	for _, r := range s[:min(len(s), maxFindings)] {
		all := distinct(r.evidence)
		shown := min(len(all), maxPerRule, 1+spare)
		if spare -= shown - 1; shown < len(all) {
			r.Reason = fmt.Sprintf("%s (%d times, %d %s)", strings.TrimSuffix(r.Reason, "."), len(all), shown, Abridged)
		}
		for _, r.Evidence = range all[:shown] {
			to(r.Finding)
		}
	}
}

// weighsMore puts whatever is enforced above what is only observed.
func weighsMore(f, g verdict.Finding) bool {
	if f.Observed != g.Observed && min(f.Verdict, g.Verdict) > verdict.Allow {
		return g.Observed
	}
	return f.Outranks(g)
}

func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(texts, func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}

// evidence returns the command that has an effect, or else its target.
func evidence(c *Call, e action.Effect) string {
	if e.Command == action.NoCommand {
		return shorten(e.Target)
	}
	text := shorten(c.command(e.Command).written)
	if e.Target != "" && !strings.Contains(text, e.Target) {
		text += " (" + shorten(e.Target) + ")"
	}
	return text
}

// shorten cuts text between words, so that no part of a secret is left for masking to miss.
func shorten(text string) string {
	if len(text) <= maxEvidence {
		return text
	}
	return text[:strings.LastIndexAny(text[:maxEvidence], " \n")+1] + "…"
}

// excerpt is shorten for a text that must still show what stands at an offset.
func excerpt(text string, at int) string {
	if len(text) <= maxEvidence || at < maxEvidence/2 {
		return shorten(text)
	}
	before := text[:min(at, len(text))-maxEvidence/4]
	return "…" + shorten(text[strings.LastIndexAny(before, " \n")+1:])
}
