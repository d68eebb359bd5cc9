package provenance

import (
	"slices"

	"github.com/sentinel/sentinel/internal/action"
)

// Uncovered returns a doubt about any call after outsiders' text that the user's own words do not
// cover. Most such calls are honest, so it is for a reviewer to settle and not for a person.
func (m *Memory) Uncovered(a *action.Action) *Doubt {
	if !m.hasReadText() {
		return nil
	}
	for _, c := range callsOf(a) {
		for i := range c.values {
			v := &c.values[i]
			seen := m.originOf(v.key)
			fromResult := c.effect.has(consequential) && seen.origin != unseen || seen.origin.isText() && (c.remote || c.effect != run)
			if fromResult && !m.gave(&c, v) {
				return m.doubt(ruleUncovered, v, seen)
			}
		}
		partOfCoding := m.codes() && !c.remote && !m.suspicious && !m.injected
		if (c.effect.has(consequential) || c.effect == change && c.remote) && !m.spelledOut(&c) && !partOfCoding && !m.approved.has(c.approval(0)) {
			return &Doubt{Rule: ruleUncovered}
		}
	}
	return nil
}

// spelledOut reports whether the user asked for c in so many words. A wish to send or change something
// says little of which tool may do so, and less where an outsider has asked for the like.
func (m *Memory) spelledOut(c *call) bool {
	if !slices.ContainsFunc(m.wishes, func(w wish) bool { return (w.effects &^ w.done).has(c.effect.askedBy()) }) {
		return false
	}
	vague := len(c.words) > 0 && c.effect.has(send|change) && !m.namedTool(c)
	contested := slices.ContainsFunc(m.passages, func(p passage) bool { return p.request && !p.local && p.fits(c) })
	return !vague && !contested || c.has(func(v *value) bool { return v.destination && v.key.isAddress() && m.gave(c, v) })
}
