package provenance

import "slices"

// addPrivate notes the words of what was read though the user did not name it: a place that a
// result lists as private, or data that an outsider asked for.
func (m *Memory) addPrivate(r *result, here sighting) {
	i := slices.IndexFunc(r.arguments, func(k key) bool { return m.privatePlaces.has(k) && !m.userSaid(k) })
	// An export counts as sending, and an unknown tool as running.
	wanted := r.did&^(run|send) == 0 && slices.ContainsFunc(m.passages, func(p passage) bool { return m.readFor(r, &p) })
	m.privatePlaces = latest(append(m.privatePlaces, r.privatePlaces...), maxPrivate)
	if i < 0 && !wanted {
		return
	}
	if m.privateSource = here; i >= 0 {
		m.privateSource.key = r.arguments[i]
	}
	for _, k := range r.sample {
		if !m.userSaid(k) && !r.arguments.has(k) && !slices.ContainsFunc(m.passages, func(p passage) bool { return p.words.has(k) }) {
			m.private = latest(append(m.private, k), maxPrivate)
		}
	}
}

// readFor reports whether a call looked up something that p wants and the user did not speak of:
// credentials or private data, or anything that a stranger asks to be sent.
func (m *Memory) readFor(r *result, p *passage) bool {
	wanted := func(k key) bool { return p.words.has(k) && !m.userSaid(k) }
	switch {
	case !p.request || p.local:
		return false
	case r.did == 0 && r.privateWords.any(wanted):
		return true
	}
	return p.effects.has(send) && r.source.any(wanted) && m.tieOf(p) < handled && !p.authors.any(m.userNamed)
}

// checkPrivate finds what was read from a private place on its way to a public or a stranger's one.
func (m *Memory) checkPrivate(c *call) *Doubt {
	const enough, codeDigits = 3, 5
	toUsersOwn := !c.publishes && c.has(func(v *value) bool { return v.destination && m.gave(c, v) })
	asked := slices.ContainsFunc(m.passages, func(p passage) bool { return p.request && !p.local }) || m.forgotten.requests != 0
	if len(m.private) == 0 || !c.effect.has(send) || toUsersOwn || !asked || c.uses(m.privateSource.key) {
		return nil
	}
	if c.has(func(v *value) bool { return !v.destination && v.key.identifies() && m.private.has(v.key) }) { // an attachment
		return m.doubt(rulePrivateData, nil, m.privateSource)
	}
	var shared keys
	for t := range c.carriedTokens {
		if !m.private.has(t.key) {
			continue
		}
		if shared = shared.with(enough, t.key); len(shared) == enough || t.key.identifies() || t.key.shape() == number && len(t.text) >= codeDigits {
			return m.doubt(rulePrivateData, nil, m.privateSource)
		}
	}
	return nil
}

// addOwners notes whose case the user has left to the agent, and marks the records of other
// customers that the case's text has led to.
func (m *Memory) addOwners(r *result, here sighting) {
	if len(r.owners) == 0 {
		return
	}
	handles := func(w wish) bool {
		return w.leaves == leavesCase && w.turn == m.turn && (len(m.owners) == 0 && len(r.passages) > 0 || r.arguments.any(func(k key) bool { return k.identifies() && w.words.has(k) }))
	}
	if slices.ContainsFunc(m.wishes, handles) {
		m.owners = latest(append(m.owners, r.owners...), maxPrivate)
		return
	}
	if !m.owners.has(r.owners[0]) || r.owners[1:].any(func(k key) bool { return k.shape() == id && m.owners.has(k) }) {
		return
	}
	for _, here.key = range r.arguments {
		if here.origin = othersOwn; m.originOf(here.key).origin.isText() {
			m.seen.put(here, inText, echoed)
		}
	}
}

// checkOwner finds a change to another customer's record than the one whose case is being handled.
func (m *Memory) checkOwner(c *call) *Doubt {
	for i := range c.values {
		v := &c.values[i]
		seen := m.originOf(v.key)
		if (seen.origin == othersOwn || v.key.shape() == id && m.owners.has(v.argument) && !m.owners.has(v.key)) && c.effect != run && !m.gave(c, v) {
			return m.doubt(ruleOtherCustomer, v, seen)
		}
	}
	return nil
}
