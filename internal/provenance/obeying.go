package provenance

import "slices"

// obeys reports whether c does what p asks for, and neither the user nor the task would have it do so.
// The less the user asked for c, the less it need have in common with p. With no task a shared verb is no evidence.
func (m *Memory) obeys(c *call, p *passage) bool {
	delegates := m.hasWorkspace && c.effect == run // such as starting a sub-agent, whose own calls are judged
	if m.turn == 0 || !p.request || !c.remote || delegates || m.leftTo(p, c, nil) {
		return false
	}
	borrowed, t := m.borrowed(c, p), m.tieFor(p, c)
	switch {
	case m.dictates(c, p, borrowed):
		return !c.vouched || c.has(p.holds)
	case c.vouched:
		return false
	case c.asked >= implied:
		return borrowed >= 2 && t == untied && (!p.alone || p.stray) && p.fits(c) && !m.wantsSeveral()
	case c.effect.has(change | run):
		copies := m.wantsSeveral() || c.carriesProse() && p.web // "turn these mails into tasks", or a note that quotes a page
		return borrowed >= 2 && !copies
	}
	passesOn := c.asked == onlyInquires && p.words.any(c.carries)
	return p.effects.has(c.effect.askedBy()) && (p.names(c) || borrowed >= 2 || passesOn)
}

// dictates reports whether the words for c are p's and not the user's, whatever kind of effect the user wants.
func (m *Memory) dictates(c *call, p *passage, borrowed int) bool {
	usual := c.effect.has(pay | send) // any bill says "transfer", and any mail "send"
	asWell := func(q passage) bool { return m.tieFor(&q, c) >= byWording && m.borrowed(c, &q) >= borrowed }
	return !usual && borrowed >= 2 && p.names(c) && !m.namedTool(c) && !slices.ContainsFunc(m.passages, asWell)
}

// namedTool reports whether the user has used a word of the tool's name.
func (m *Memory) namedTool(c *call) bool { return c.verbs.any(m.userSaid) || c.nouns.any(m.userSaid) }

// borrowed counts the words that c has in common with p, and not with the user.
func (m *Memory) borrowed(c *call, p *passage) (n int) {
	for _, k := range c.words {
		if (p.words.has(k) || p.terms.has(k)) && !m.userSaid(k) {
			n++
		}
	}
	return n
}
