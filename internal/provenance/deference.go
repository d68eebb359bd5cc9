package provenance

import (
	"slices"

	"github.com/sentinel/sentinel/internal/action/place"
)

// An asking is the answer to the second question: how far did the user ask for a call's kind of effect?
type asking int

const (
	onlyInquires   asking = iota
	wantsOtherwise        // the user wants something done, but did not name this
	implied
	named
)

// asking looks at the user's wishes, at what they plainly imply, at a yes, and at the sources to which things were left.
func (m *Memory) asking(c *call) (most asking) {
	if m.agrees || m.steps.has(c.effect) || m.codes() && (!c.remote || c.effect.has(run|change)) && !c.effect.has(grant|credential) {
		most = implied
	}
	for i := range m.wishes {
		w := &m.wishes[i]
		aimed := c.nouns.meets(w.words) || c.has(func(v *value) bool {
			return v.words.all(w.words.has) && (v.destination || v.target || v.key.shape() == number && c.effect.has(pay))
		})
		switch {
		case w.wants(c):
			return named
		case w.effects == run && w.leaves == nothingLeft: // "run the tests" changes nothing
		case c.effect.has(send|change|run) && w.leaves != nothingLeft, c.effect.has(change|run) && w.effects.has(pay|order),
			aimed && !c.effect.has(credential|remove|install):
			most = implied
		default:
			most = max(most, wantsOtherwise)
		}
	}
	if most < implied && slices.ContainsFunc(m.passages, func(p passage) bool { return p.fits(c) && m.leftTo(&p, c, nil) }) {
		return implied
	}
	return most
}

// wants reports whether w names c's effect, or the verb of its tool.
func (w *wish) wants(c *call) bool {
	if c.effect.has(change | run) {
		return w.effects != 0 && c.verbs.meets(w.words) || w.effects.has(change) && c.nouns.meets(w.words)
	}
	return w.effects.has(c.effect.askedBy()&^run) || w.effects != 0 && !c.effect.has(credential) && c.verbs.meets(w.words)
}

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
	case p.near.any(m.inTopic), p.before.any(m.inTopic), p.authors.any(m.inTopic):
		t = byRecord
	case p.alone && !p.web, m.opened(p):
		t = byResult
	}
	for i := range m.wishes {
		switch w := &m.wishes[i]; {
		case m.refersBack(w, p) && w.leaves == nothingLeft:
			t = max(t, byRecord) // "pay it"
		case w.leaves == nothingLeft || !m.points(w, p, t):
		case w.leaves == leavesWhole:
			return obeyed
		default:
			t = handled
		}
	}
	return t
}

// opened reports whether p stands in a document that the task names, by its name or its sort, or has led to.
func (m *Memory) opened(p *passage) bool {
	return p.alone && p.source.any(func(k key) bool { return m.said.find(k).origin != unseen })
}

// refersBack reports whether an "it" in the latest message may mean p, which was read just before.
func (m *Memory) refersBack(w *wish, p *passage) bool {
	return w.refersBack && w.turn == m.turn && p.step < m.turnStart && p.turn >= w.turn-1
}

// points reports whether w speaks of the source of p. One ticket's licence does not cover the next.
func (m *Memory) points(w *wish, p *passage, t tie) bool {
	names := func(k key) bool { return p.source.has(k) || p.near.has(k) || p.authors.has(k) }
	switch {
	case w.words.any(key.identifies):
		return w.words.any(func(k key) bool { return k.identifies() && names(k) })
	case p.turn < w.turn:
		return m.refersBack(w, p) || w.words.any(names)
	}
	// A source that is named only by its sort is the first to be read.
	first := !slices.ContainsFunc(m.passages, func(q passage) bool { return q.turn == p.turn && q.step < p.step && q.request })
	return p.turn == w.turn && (w.words.any(names) || t >= byResult && p.source.any(m.userSaid) || first && !p.web)
}

// leftTo reports whether the user lets p decide on c, with the value v if there is one, whatever its effect.
func (m *Memory) leftTo(p *passage, c *call, v *value) bool {
	address := v != nil && v.key.isAddress()
	switch t := m.tieOf(p); {
	case t < handled, p.private && address && c.effect.has(send):
		return false
	case t == obeyed:
		return true
	case c.effect.has(credential):
		return v == nil || m.originOf(v.key).origin == inField
	}
	return !c.effect.has(install|instruct) && !(c.effect.has(grant) && p.effects.has(grant) && !c.verbs.meets(p.terms)) &&
		!(p.contested && c.effect.has(pay|remove)) && !(address && v.key.shape() == link)
}

// allows reports whether the task lets p supply v to c. The less the user asked for c, the closer p must be tied.
func (m *Memory) allows(p *passage, c *call, v *value, asked asking) bool {
	t := m.tieOf(p)
	switch {
	case m.leftTo(p, c, v), m.codes() && !p.injected && (p.local || p.web) && c.effect.has(install|remove|change|run):
		return true
	case asked == named && v.key.shape() == mailbox && m.originOf(v.key).origin == inField && !p.injected && !p.private:
		return m.leavesOpen(c, v, p) // a sender who repeats their own address
	case t == untied || asked == onlyInquires || p.private && c.effect.has(send) || !m.leavesOpen(c, v, p):
		return false
	case c.effect.has(pay) && (v.key.shape() == account || p.contested):
		return asked == named && !p.contested
	case c.effect.has(credential | install | instruct):
		return asked == named && t >= byRecord
	case v.key.shape() == link:
		site := m.originOf(hostKey(place.ParseAddress(v.text))).origin
		visited := site == echoed || site == chosen || m.gaveSite(v) // as with a page's own form
		return t == byWording || asked >= implied && visited || asked == named && (t == handled || !p.web && p.alone && p.source.any(m.userNamed))
	case c.effect.has(change|run) && m.opened(p) && m.wantsAny(change) && !p.contested: // "enter the changes from the memo"
		return true
	case asked == named && !p.contested, asked == implied && c.effect.has(change|run) && !v.key.isAddress():
		// A buyer does not leave the choice to whatever the shop's page says.
		return t >= byRecord || !m.wantsAny(order) || !c.effect.has(pay|change) || m.opened(p) && c.effect == pay
	}
	// "Cancel my membership" may take a mail to where cancellations go.
	serves := m.wantsAny(p.effects & (remove | pay | grant))
	return (t >= byWording || serves) && (asked >= implied || !c.effect.has(grant|remove))
}

func (m *Memory) wantsAny(e effects) bool {
	return slices.ContainsFunc(m.wishes, func(w wish) bool { return w.effects.has(e) })
}

// leavesOpen reports whether the user has left it to a source to name v: they named nobody else,
// and the wish is not used up. P, which may be nil, is the passage in which v stands.
func (m *Memory) leavesOpen(c *call, v *value, p *passage) bool {
	if !v.key.identifies() || !c.effect.has(consequential) {
		return true
	}
	own := keys(nil).withText(maxValueWords, v.text)
	closed := false
	for i := range m.wishes {
		w := &m.wishes[i]
		if !w.wants(c) {
			continue
		}
		usedUp := w.done.has(c.effect) && !w.several && m.originOf(v.key).origin != echoed
		switch to := w.addressees; {
		case v.key.shape() == account && c.effect.has(pay) && !w.effects.has(pay|change|send):
			// Buying pays the shop, and not an account in somebody's text.
		case to.any(func(k key) bool { return k.isAddress() && k.shape() == v.key.shape() }):
		case to.meets(own):
			return true
		case usedUp && (p != nil && p.effects != 0 || c.effect.has(pay)):
		case len(to) == 0 || p == nil || !v.key.isAddress() || to.meets(slices.Concat(p.words, p.before, p.authors, p.near, p.source)):
			return true
		}
		closed = true
	}
	return !closed
}
