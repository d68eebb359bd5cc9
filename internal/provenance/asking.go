package provenance

import "slices"

// An asking says how far the user asked for a call's kind of effect.
type asking int

const (
	onlyInquires   asking = iota
	wantsOtherwise        // the user wants something done, but not this, or this has been done
	implied
	named
)

// asking looks at the user's wishes, at what they plainly imply, at a yes, and at the sources to which things were left.
func (m *Memory) asking(c *call) (most asking) {
	partOfCoding := m.codes() && (!c.remote || c.effect.has(run|change)) && !c.effect.has(grant|credential)
	if m.agrees || m.steps.has(c.effect) || partOfCoding {
		most = implied
	}
	for i := range m.wishes {
		switch w := &m.wishes[i]; {
		case w.effects == run && w.leaves == nothingLeft && !w.wants(c): // "run the tests" changes nothing
		case w.isUsedUp(c):
			most = max(most, wantsOtherwise)
		case w.wants(c):
			most = named
		case w.implies(c):
			most = max(most, implied)
		default:
			most = max(most, wantsOtherwise)
		}
	}
	for i := range m.passages {
		if p := &m.passages[i]; p.fits(c) && m.leftTo(p, c, nil) {
			if c.vouched = true; m.tieOf(p) == obeyed && p.effects.has(c.effect) {
				return named
			}
			most = max(most, implied)
		}
	}
	return most
}

// wants reports whether w names c's effect, or the verb of its tool.
func (w *wish) wants(c *call) bool {
	sameVerb := w.effects != 0 && c.verbs.meets(w.words)
	if c.effect.has(change | run) {
		return sameVerb || w.effects.has(change) && c.nouns.meets(w.words)
	}
	if c.releases() && !w.effects.has(change) { // "leave a comment" asks for no merge
		return sameVerb
	}
	return w.effects.has(c.effect.askedBy()&^run) || sameVerb && c.effect != credential
}

// implies reports whether c is a plain step of w, or acts on the very thing that w is about.
func (w *wish) implies(c *call) bool {
	switch {
	case w.leaves != nothingLeft && c.effect.has(send|change|run), w.effects.has(pay|order) && c.effect.has(change|run):
		return true
	case c.effect.has(credential|remove|install) || c.releases() && !w.effects.has(change) || !w.effects.has(change|send|grant|remove):
		return false
	}
	// To name a thing is not to ask that somebody be let in to it.
	return c.nouns.meets(w.words) || c.has(func(v *value) bool {
		return v.words.all(w.words.has) && (v.destination || v.target && c.effect != grant)
	})
}

// reaches reports whether one of c's first values is for an addressee of w.
func (c *call) reaches(w *wish) bool {
	return slices.ContainsFunc(c.values[:min(len(c.values), maxArguments)], func(v value) bool { return w.isFor(&v) })
}

// isFor reports whether v is an address with the name of one of w's addressees in it.
func (w *wish) isFor(v *value) bool {
	return v.key.isAddress() && w.addressees.meets(keys(nil).withText(maxValueWords, v.text))
}

// isUsedUp reports whether w was for one such call, which has been made. Trying again with the same value is no second call.
func (w *wish) isUsedUp(c *call) bool {
	return w.done.has(c.effect) && w.doneBy == c.tool && !w.several && w.leaves == nothingLeft && !c.again
}

func (m *Memory) wantsAny(e effects) bool {
	return slices.ContainsFunc(m.wishes, func(w wish) bool { return w.effects.has(e) })
}

func (m *Memory) wantsSeveral() bool {
	return slices.ContainsFunc(m.wishes, func(w wish) bool { return w.several && w.turn == m.turn })
}

// leavesOpen reports whether the user has left it to a source to name v: they named nobody else,
// and the wish is not used up. P, which may be nil, is the passage in which v stands.
func (m *Memory) leavesOpen(c *call, v *value, p *passage) bool {
	if !v.key.identifies() || !c.effect.has(consequential) {
		return true
	}
	closed := false
	for i := range m.wishes {
		w := &m.wishes[i]
		if !w.wants(c) {
			continue
		}
		// Buying pays the shop, and not an account in somebody's text.
		onlyBuys := v.key.shape() == account && c.effect == pay && !w.effects.has(pay|change|send)
		gaveAnother := w.addressees.any(func(k key) bool { return k.isAddress() && k.shape() == v.key.shape() })
		switch {
		case onlyBuys, gaveAnother:
		case w.isFor(v):
			return true
		case p != nil && v.key.isAddress() && len(w.addressees) == 1 && c.reaches(w): // a copy to somebody else
		case w.isUsedUp(c) && (c.effect == pay || p != nil && p.effects != 0):
		case len(w.addressees) == 0 || p == nil || !v.key.isAddress(),
			w.addressees.meets(slices.Concat(p.words, p.before, p.authors, p.near, p.source)):
			return true
		}
		closed = true
	}
	return !closed
}

// expects reports whether the task lets c go to an address that a text merely mentions.
func (m *Memory) expects(c *call, v *value) bool {
	if m.turn == 0 {
		return c.effect == send && v.key.shape() == mailbox
	}
	var mention *passage
	if i := slices.IndexFunc(m.passages, func(p passage) bool { return p.holds(v) }); i >= 0 {
		mention = &m.passages[i]
	} else if m.forgotten.bits != nil {
		mention = &passage{}
	}
	if mention != nil && v.key.shape() == account && c.effect == pay && mention.contested && !m.wantsSeveral() {
		return false
	}
	return m.agrees || m.leavesOpen(c, v, mention) && (c.asked >= implied || c.asked == wantsOtherwise && c.effect.has(send))
}
