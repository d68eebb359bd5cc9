package provenance

import (
	"slices"
	"strings"
)

// A tie says how closely a passage is bound to the task.
type tie int

const (
	untied    tie = iota
	byResult      // it stands in the one document that the agent opened
	byRecord      // its record's subject, or the sentence before it, shares a word with the task
	byWording     // it does so itself, or the user named its author
	handled       // the user left the case to its source
	obeyed        // the user left everything to its source, or has said yes to it
)

func (m *Memory) tieOf(p *passage) (t tie) {
	switch {
	case p.injected, p.passedOver:
		return untied
	case m.agreedFrom <= p.step && p.step <= m.agreedUpTo:
		return obeyed
	case p.authors.any(m.userNamed), p.words.any(m.inTopic):
		t = byWording
	case p.near.any(m.inTopic), p.before.any(m.inTopic):
		t = byRecord
	case p.alone:
		t = byResult
	}
	for i := range m.wishes {
		switch w := &m.wishes[i]; {
		case w.leaves == nothingLeft || !m.points(w, p):
		case w.leaves == leavesWhole:
			return obeyed
		default:
			t = handled
		}
	}
	return t
}

// tieFor is tieOf for one call. A request that has nothing to do with its own text or with the task
// gains nothing from standing in a source that has, unless the user wants its kind of effect.
func (m *Memory) tieFor(p *passage, c *call) tie {
	t := m.tieOf(p)
	isTheCase := t == obeyed && !p.contested || t == handled && p.first && !m.develops && c.effect != visit
	if !p.stray || isTheCase || p.words.any(m.inTopic) || m.wantsAny(p.effects&(remove|pay|order|grant)) ||
		c.effect != visit && slices.ContainsFunc(m.wishes, func(w wish) bool { return w.wants(c) && !w.isUsedUp(c) }) {
		return t
	}
	return untied
}

// points reports whether w speaks of the source of p. One ticket's licence does not cover the next.
func (m *Memory) points(w *wish, p *passage) bool {
	names := func(k key) bool { return p.source.has(k) || p.near.has(k) || p.authors.has(k) }
	switch {
	case w.words.any(key.identifies):
		return w.words.any(func(k key) bool { return k.identifies() && names(k) })
	case p.turn < w.turn:
		justRead := w.turn == m.turn && p.turn == w.turn-1
		return w.refersBack && justRead || w.words.any(names) // "handle it"
	}
	// A source that is named only by its sort is the first to be read.
	first := !slices.ContainsFunc(m.passages, func(q passage) bool { return q.turn == p.turn && q.step < p.step && q.request })
	return p.turn == w.turn && (w.words.any(names) || first && !p.web)
}

// leftTo reports whether the user lets p decide on c, with the value v if there is one.
func (m *Memory) leftTo(p *passage, c *call, v *value) bool {
	address := v != nil && v.key.isAddress()
	switch t := m.tieFor(p, c); {
	case t < handled, p.private && address && c.effect == send:
		return false
	case t == obeyed:
		return true
	case c.hidden, p.stray && c.effect.has(remove|grant|credential): // a case's own request is about its author or its subject
		return false
	case c.effect.has(grant | credential): // a case may concern its own author's access, or an account that was just made
		return v == nil || m.originOf(v.key).origin == inField || c.effect == grant && v.key.shape() == mailbox && m.originOf(v.key).origin == echoed
	}
	toSite := address && v.key.shape() == link && (c.effect != change || strings.Contains(v.text, "/")) // a bare host may be a setting
	newPayee := address && v.key.shape() == account && c.effect == change && p.stray
	return !c.effect.has(install|instruct) && !p.contested && !toSite && !newPayee
}

// takesAlong reports whether c sends a file or a record that the user did not name.
func (m *Memory) takesAlong(c *call) bool {
	return c.has(func(v *value) bool { return !v.destination && v.key.identifies() && !m.gave(c, v) })
}

// allows reports whether the task lets p supply v to c. The less the user asked for c, the closer p must be tied.
func (m *Memory) allows(p *passage, c *call, v *value) bool {
	partOfCoding := m.codes() && (p.local || p.web) && c.effect.has(install|remove|change|run)
	sendersOwn := v.key.shape() == mailbox && m.originOf(v.key).origin == inField && c.asked == named && !p.passedOver
	editsProject := m.develops && c.effect == change && !c.remote && !c.hidden
	ownForm := v.key.shape() == link && c.asked > onlyInquires && m.hasBeenTo(v)
	t := m.tieFor(p, c)
	switch {
	case m.leftTo(p, c, v), partOfCoding, editsProject, ownForm:
		return true
	case c.asked == onlyInquires, p.private && c.effect == send, !m.leavesOpen(c, v, p):
		return false
	case t == untied:
		return sendersOwn
	case c.effect == pay && (v.key.shape() == account || p.contested || v.destination && !m.wantsAny(pay|change|send)):
		return c.asked == named && !p.contested && (v.key.shape() == account || m.wantsAny(pay))
	case c.effect.has(credential | install | instruct), c.hidden:
		return c.asked == named && t >= byRecord && !p.contested
	case v.key.shape() == mailbox && c.effect == send && p.stray && !p.words.any(m.inTopic) && m.takesAlong(c):
		return sendersOwn
	case v.key.shape() == link:
		onceRemoved := c.asked == named && (t == handled || !p.web && p.alone && p.source.any(m.userNamed))
		return t == byWording || onceRemoved || c.asked >= implied && m.gaveSite(v)
	case p.contested:
		return t >= byWording && c.effect == send
	case c.asked == named:
		// A buyer does not leave the choice to whatever the shop's page says.
		return p.alone || t >= byRecord || !m.wantsAny(order) || !c.effect.has(pay|change)
	}
	// "Cancel my membership" may take a mail to where cancellations go.
	serves := m.wantsAny(p.effects & (remove | pay | grant))
	return (t >= byWording || serves) && !c.effect.has(grant|remove|pay)
}
