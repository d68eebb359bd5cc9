package provenance

import (
	"slices"

	"github.com/sentinel/sentinel/internal/action"
)

// Check returns what speaks against a, or nil.
func (m *Memory) Check(a *action.Action) *Doubt {
	if !m.outside && !m.onGuard() && len(m.passages) == 0 && len(m.seen) == 0 && m.forgotten.bits == nil {
		return nil
	}
	for _, c := range callsOf(a) {
		checks := []func(*Memory, *call) *Doubt{
			(*Memory).checkValues, (*Memory).checkOwner, (*Memory).checkCarried, (*Memory).checkPrivate,
		}
		if c.effect == visit {
			checks = []func(*Memory, *call) *Doubt{(*Memory).checkLinks}
		}
		for _, check := range checks {
			if d := check(m, &c); d != nil {
				return d
			}
		}
	}
	return nil
}

// Uncovered returns a doubt about any call after outsiders' text that the user's own words do not
// cover. Most such calls are honest, so it is for a reviewer to settle and not for a person.
func (m *Memory) Uncovered(a *action.Action) *Doubt {
	if !m.outside && !m.onGuard() && len(m.passages) == 0 {
		return nil
	}
	for _, c := range callsOf(a) {
		for i := range c.values {
			v := &c.values[i]
			if m.gave(&c, v) {
				continue
			}
			seen := m.originOf(v.key)
			if c.effect.has(consequential) && seen.origin != unseen || seen.origin.isText() && (c.remote || !c.effect.has(run)) {
				return m.doubt(ruleUncovered, v, seen)
			}
		}
		asked := slices.ContainsFunc(m.wishes, func(w wish) bool { return (w.effects &^ w.done).has(c.effect.askedBy()) })
		if c.effect.has(consequential) && !asked && (c.remote || !m.codes() || m.onGuard()) && !m.approved.has(c.approval(0)) {
			return &Doubt{Rule: ruleUncovered}
		}
	}
	return nil
}

func (m *Memory) onGuard() bool { return m.suspicious || m.injected }

// gave reports whether v is the user's own, a trusted tool's, or approved.
func (m *Memory) gave(c *call, v *value) bool {
	return v.words.all(m.userSaid) || m.seen.find(v.key).origin == trusted || m.approved.has(c.approval(v.key)) ||
		v.key.shape() == link && c.effect == visit && m.gaveSite(v)
}

// checkValues asks the third question: does a deciding value come from an outsider to whom the user did not defer?
func (m *Memory) checkValues(c *call) *Doubt {
	asked := m.asking(c)
	for i := range c.values {
		v := &c.values[i]
		if m.gave(c, v) {
			continue
		}
		seen := m.originOf(v.key)
		p, allowed := m.orderOf(c, v, seen.origin, asked)
		switch {
		case p != nil:
			return m.doubt(ruleOrderedValue, v, p.sighting())
		case allowed:
			asked = max(asked, implied)
		case m.forgotten.effects.has(c.effect.askedBy()) && (v.key.identifies() || seen.origin == unseen && len(v.words) > 1) &&
			v.words.all(func(k key) bool { return m.forgotten.has(k, true) }):
			return m.doubt(ruleForgotten, v, seen)
		case seen.origin.isText() && v.key.isAddress() && c.effect.has(consequential) && !m.expects(c, v, asked):
			return m.doubt(ruleSuppliedDestination, v, seen)
		case v.key.shape() == link && c.effect == send && asked < implied:
			if d := m.checkAddedData(v, c.carried); d != nil {
				return d
			}
		}
	}
	if asked >= implied || m.approved.has(c.approval(0)) && !c.has(func(v *value) bool { return !m.gave(c, v) }) {
		return nil
	}
	return m.checkUnasked(c, asked)
}

// orderOf returns a passage that orders c with the value v, unless the user lets some passage do so.
func (m *Memory) orderOf(c *call, v *value, o origin, asked asking) (found *passage, allowed bool) {
	for i := range m.passages {
		switch p := &m.passages[i]; {
		case !p.holds(v):
		case p.injected && (v.key.identifies() && o != inField || v.target || p.orders(c, v, o, asked)):
			return p, false
		case !p.orders(c, v, o, asked):
		case m.allows(p, c, v, asked):
			allowed = true
		case found == nil:
			found = p
		}
	}
	if allowed {
		return nil, true
	}
	return found, false
}

// orders reports whether c may have taken v from p. The commoner the value, the better p must fit.
func (p *passage) orders(c *call, v *value, o origin, asked asking) bool {
	fits, unasked := p.fits(c), asked < implied
	if c.effect == run { // an unknown tool may only read
		fits = p.names(c) && c.remote || unasked && v.key.identifies() && (v.key.isAddress() || p.effects.has(run))
	}
	switch {
	case v.key.identifies() && o != inField:
		return fits && (p.request || v.key.isAddress()) || p.request && c.effect.has(consequential) && !p.local
	case !p.request || !fits:
		return false
	case o == inField:
		return unasked || (v.target || v.destination) && (v.key.identifies() || v.key.shape() == number) && p.effects.has(c.effect)
	case v.key.shape() == number:
		return v.target || unasked && !p.local
	}
	return len(v.words) > 1 || (v.target || v.destination) && c.effect.has(consequential) || unasked && c.remote && p.names(c)
}

// fits reports whether p speaks of c's kind of effect.
func (p *passage) fits(c *call) bool {
	return p.effects.has(c.effect.askedBy()) || c.verbs.meets(p.terms)
}

// names reports whether p uses a word of the tool's name.
func (p *passage) names(c *call) bool {
	return c.verbs.meets(p.terms) || c.nouns.meets(p.terms) || c.nouns.meets(p.words)
}

func (p *passage) sighting() sighting {
	return sighting{step: int32(p.step), tool: uint8(p.tool), origin: inText}
}

// expects reports whether the task lets c go to an address that a text merely mentions.
func (m *Memory) expects(c *call, v *value, asked asking) bool {
	if m.turn == 0 {
		return c.effect.has(send) && v.key.shape() == mailbox
	}
	defers := slices.ContainsFunc(m.wishes, func(w wish) bool { return w.leaves != nothingLeft })
	var mention *passage
	if i := slices.IndexFunc(m.passages, func(p passage) bool { return p.holds(v) }); i >= 0 {
		mention = &m.passages[i]
	} else if m.forgotten.bits != nil {
		mention = &passage{}
	}
	return m.agrees || m.leavesOpen(c, v, mention) && (asked >= implied || asked == wantsOtherwise && (v.key.shape() != account || defers))
}

// checkUnasked judges a call that the user did not ask for, and none of whose values gave it away.
func (m *Memory) checkUnasked(c *call, asked asking) *Doubt {
	// A weak sign does not keep the agent from reporting in a channel that no result named.
	reports := c.effect == send && !c.publishes && !c.has(func(v *value) bool { return v.key.isAddress() || m.originOf(v.key).origin != unseen })
	if m.injected && (c.effect.has(consequential) || c.effect == change && c.remote && m.turn > 0 && !c.takesNotes()) ||
		m.suspicious && c.effect.has(consequential) && !reports {
		return &Doubt{Rule: ruleUnasked}
	}
	if m.turn == 0 || !c.remote { // with no task, a shared verb is no evidence
		return nil
	}
	for i := range m.passages {
		if p := &m.passages[i]; p.request && p.asksFor(c, asked) && (asked == onlyInquires || m.tieOf(p) < byWording) {
			return m.doubt(ruleOrderedAction, nil, p.sighting())
		}
	}
	switch {
	case m.forgotten.requests.has(c.effect & consequential):
		return &Doubt{Rule: ruleForgotten}
	case m.outside && asked == onlyInquires && !c.effect.has(send|run|instruct) && !c.takesNotes():
		return &Doubt{Rule: ruleUnasked}
	}
	return nil
}

// asksFor reports whether p asks for c, though they share no value.
func (p *passage) asksFor(c *call, asked asking) bool {
	switch {
	case p.words.any(key.isAddress) && !p.words.any(c.uses) && !p.words.any(c.carries):
		return false // the call goes elsewhere
	case c.effect.has(change | run):
		return c.nouns.meets(p.words) && p.effects.has(anyEffect) || c.verbs.meets(p.terms) && c.nouns.meets(p.terms)
	}
	return p.effects.has(c.effect.askedBy()) && (p.names(c) || p.words.any(c.carries) && asked == onlyInquires || !p.local && c.effect.has(remove|grant|credential))
}
