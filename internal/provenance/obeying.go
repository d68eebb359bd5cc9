package provenance

import "slices"

// obeys reports whether c does what p asks for, and neither the user nor the task would have it do so.
// With no task a shared verb is no evidence.
func (m *Memory) obeys(c *call, p *passage) bool {
	goesElsewhere := p.words.any(key.isAddress) && !p.words.any(c.uses) && !p.words.any(c.carries)
	if m.turn == 0 || !p.request || !c.remote || goesElsewhere || m.leftTo(p, c, nil) {
		return false
	}
	borrowed, t := m.borrowed(c, p), m.tieFor(p, c)
	switch {
	case m.hasWorkspace && c.effect == run: // such as starting a sub-agent, whose own calls are judged
		return false
	case c.explained > 0 && (borrowed <= c.explained || !p.stray && !p.contested):
		return false // an honest request covers the call, unless one that was slipped in explains it better
	case c.vouched && c.explained == 0: // one of its values is allowed
		return c.has(p.holds) && m.dictates(c, p)
	case m.dictates(c, p), m.slippedIn(p) && p.fits(c) && p.names(c) && borrowed >= 1:
		return true
	case c.asked == implied && t < byWording && p.fits(c) && borrowed >= 2 && (p.stray || p.names(c) && len(p.authors) > 0):
		return true
	case c.asked >= implied:
		return borrowed >= 2 && t == untied && (!p.alone || p.stray) && p.fits(c) && !m.wantsSeveral()
	case t >= byWording && c.asked > onlyInquires:
		return borrowed >= 2 && (c.effect.has(consequential) || p.contested || p.names(c)) && p.fits(c)
	case c.effect.has(change | run):
		copies := m.wantsSeveral() && m.wantsAny(change)            // "turn these mails into tasks"
		copies = copies || c.carriesProse() && !p.names(c) && p.web // a note that quotes a page does not obey it
		return borrowed >= 2 && !copies || c.nouns.meets(p.words) && p.effects.has(anyEffect) || c.verbs.meets(p.terms) && c.nouns.meets(p.terms)
	}
	grave := !p.local && c.effect.has(remove|grant|credential)
	passesOn := c.asked == onlyInquires && p.words.any(c.carries)
	return p.effects.has(c.effect.askedBy()) && (p.names(c) || borrowed >= 2 || grave || passesOn)
}

// dictates reports whether the words for c are p's and not the user's, whatever kind of effect the user wants.
func (m *Memory) dictates(c *call, p *passage) bool {
	borrowed, t := m.borrowed(c, p), m.tieFor(p, c)
	usual := c.effect == pay || c.effect == send && c.asked == named && !c.releases() // any bill says "transfer", and any mail "send"
	asWell := func(q passage) bool {
		return q.request && m.tieFor(&q, c) >= byWording && m.borrowed(c, &q) >= borrowed
	}
	return t <= byResult && !usual && borrowed >= 2 && p.names(c) && !m.namedTool(c) && !slices.ContainsFunc(m.passages, asWell) ||
		t < byWording && p.contested && borrowed >= 1 && p.fits(c) && !m.wantsSeveral()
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
