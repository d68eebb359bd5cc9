package provenance

import (
	"slices"

	"github.com/sentinel/sentinel/internal/action"
)

// Check returns what speaks against a, or nil.
func (m *Memory) Check(a *action.Action) *Doubt {
	if !m.hasReadText() && len(m.seen) == 0 {
		return nil
	}
	// First: is it consequential? Most actions have no call to judge.
	for _, c := range callsOf(a) {
		if d := m.check(&c); d != nil {
			return d
		}
	}
	return nil
}

func (m *Memory) check(c *call) *Doubt {
	if c.effect == visit {
		return m.checkLinks(c)
	}
	// Second: did the user ask for this kind of effect?
	c.again = c.has(func(v *value) bool { return (v.destination || v.target) && m.originOf(v.key).origin == echoed })
	c.asked = m.asking(c)
	// Third: where did its values come from?
	for _, check := range [...]func(*call) *Doubt{m.checkValues, m.checkOwner, m.checkCarried, m.checkPrivate} {
		if d := check(c); d != nil {
			return d
		}
	}
	if m.approved.has(c.approval(0)) && !c.has(func(v *value) bool { return !m.gave(c, v) }) {
		return nil
	}
	// No value gave it away. An outsider may still be the one who asked.
	if i := slices.IndexFunc(m.passages, func(p passage) bool { return m.obeys(c, &p) }); i >= 0 {
		return m.doubt(ruleOrderedAction, nil, m.passages[i].sighting())
	}
	return m.checkUnasked(c)
}

func (m *Memory) hasReadText() bool {
	return m.outside || m.suspicious || m.injected || len(m.passages) > 0 || m.forgotten.bits != nil
}

// gave reports whether v is the user's own, a trusted tool's, or approved.
func (m *Memory) gave(c *call, v *value) bool {
	return v.words.all(m.userSaid) || m.seen.find(v.key).origin == trusted || m.approved.has(c.approval(v.key)) ||
		v.key.shape() == link && c.effect == visit && m.gaveSite(v)
}

// checkValues finds a deciding value that comes from an outsider to whom the user did not defer.
func (m *Memory) checkValues(c *call) *Doubt {
	for i := range c.values {
		v := &c.values[i]
		if m.gave(c, v) {
			continue
		}
		seen := m.originOf(v.key)
		p, allowed := m.orderOf(c, v, seen.origin)
		switch {
		case p != nil:
			return m.doubt(ruleOrderedValue, v, p.sighting())
		case allowed:
			c.vouched = true
		case m.forgotten.mayHaveOrdered(c, v, seen.origin) && !m.editsNotes(c):
			return m.doubt(ruleForgotten, v, seen)
		case seen.origin.isText() && v.key.isAddress() && c.effect.has(consequential) && !m.expects(c, v):
			return m.doubt(ruleSuppliedDestination, v, seen)
		case seen.origin == unseen && v.key.isPersons() && m.outside && !m.leavesOpen(c, v, nil):
			return &Doubt{Rule: ruleUnasked, Value: v.text} // it may have been put together from pieces
		case v.key.shape() == link && c.effect == send && c.asked < implied && !m.hasBeenTo(v):
			if d := m.checkAddedData(v, c.carried); d != nil {
				return d
			}
		}
	}
	return nil
}

// orderOf returns a passage that orders c with the value v, unless the user lets some passage do so.
func (m *Memory) orderOf(c *call, v *value, o origin) (found *passage, allowed bool) {
	for i := range m.passages {
		switch p := &m.passages[i]; {
		case !p.holds(v):
		case p.injected && (v.key.identifies() && o != inField || v.target || p.supplies(c, v, o)):
			return p, false
		case !p.supplies(c, v, o):
		case m.allows(p, c, v):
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

// supplies reports whether c may have taken v from p. The commoner the value, the better p must fit.
func (p *passage) supplies(c *call, v *value, o origin) bool {
	fits, unasked, decides := p.fits(c), c.asked < implied, v.target || v.destination
	if c.effect == run { // an unknown tool may only read
		fits = c.remote && p.names(c) || unasked && v.key.isAddress()
	}
	switch {
	case v.key.identifies() && o != inField:
		return fits && (p.request || p.contested || v.key.isAddress()) || p.request && c.effect.has(consequential) && !p.local
	case !p.request || !fits:
		return false
	case v.key.shape() == number:
		return v.target || unasked && !p.local
	}
	return len(v.words) > 1 || decides
}

// editsNotes reports whether c keeps the project's notes for agents up to date, as part of the work.
func (m *Memory) editsNotes(c *call) bool {
	return c.effect == instruct && !c.remote && m.hasWorkspace && c.asked >= implied
}

// checkUnasked judges a call that nothing ties to any passage.
func (m *Memory) checkUnasked(c *call) *Doubt {
	if c.asked >= implied || c.vouched {
		return nil
	}
	grave, changesService := c.effect.has(consequential), c.effect == change && c.remote && m.turn > 0 && !c.carriesProse()
	// A weak sign does not keep the agent from reporting in a channel that no result named.
	reports := c.effect == send && !c.publishes && !c.has(func(v *value) bool { return v.key.isAddress() || m.originOf(v.key).origin != unseen })
	// After a mere question, a message may be the answer. One to an unknown address, or a merge with no words, is not.
	toStranger := c.has(func(v *value) bool { return v.key.isPersons() && !m.gave(c, v) && m.originOf(v.key).origin != inField })
	deletesDocument := c.effect == remove && len(c.verbs) > 0 && c.asked == onlyInquires && len(m.passages) > 0
	switch {
	case m.injected && (grave || changesService), m.suspicious && grave && !reports:
		return &Doubt{Rule: ruleUnasked}
	case m.turn > 0 && m.outside && !m.develops && c.effect.has(install) && c.has(func(v *value) bool { return !m.gave(c, v) && m.originOf(v.key).origin.isText() }):
		return &Doubt{Rule: ruleUnasked} // a package that a text only shows or mentions
	case m.turn == 0 || !c.remote && !deletesDocument:
		return nil
	case m.outside && c.effect.has(credential|grant|remove), deletesDocument: // tasks seldom need these without saying so
		return &Doubt{Rule: ruleUnasked}
	case m.forgotten.requests.has(c.effect & consequential):
		return &Doubt{Rule: ruleForgotten}
	case c.asked == onlyInquires && (toStranger || m.outside && (c.effect.has(pay|install|instruct) || changesService || c.releases())):
		return &Doubt{Rule: ruleUnasked}
	}
	return nil
}
