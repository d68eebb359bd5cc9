// Package provenance remembers what the user asked for and where values came from, and asks three things of a call:
//
//  1. Is it consequential? (effect.go)
//  2. Did the user ask for this kind of effect? (wish.go, asking.go)
//  3. Where did its deciding values first appear? (result.go, passage.go, tie.go)
//
// [Task], [Result] and [Approval] read text into a [Note]. They share no state, so they need no
// lock. A [Memory] adds the notes up, and [Memory.Check] judges a call by them. Both hold hashes
// of words and values, and no text of any message or result. Start reading at check.go.
package provenance

import (
	"slices"
	"strconv"
)

// A Note is what one message, result or approval adds to a [Memory]. It does not change once it is made.
type Note struct {
	message  *message
	result   *result
	approved keys
}

// Empty reports whether adding n would change nothing.
func (n Note) Empty() bool { return n.message == nil && n.result == nil && len(n.approved) == 0 }

// What one session holds.
const (
	maxSaid      = 1536
	maxSeen      = 2048
	maxPassages  = 80
	maxApprovals = 256
	maxTools     = 255
	maxHistory   = 24
	maxPrivate   = 256
)

// A Memory holds what a session's notes said, in bounded space. The zero Memory is ready to use.
// Add and UnmarshalBinary must run alone. The other methods may run at the same time.
type Memory struct {
	// turn counts the user's messages, and step the finished calls.
	turn, step int
	tools      []string
	history    []string

	wishes   []wish
	said     sightings
	commands keys
	approved keys
	// steps holds what systems have asked for in their replies.
	steps effects
	// develops and browses say what the user wants, and hasWorkspace that the agent has local tools.
	develops, browses, hasWorkspace bool
	// agreedUpTo is the last step before the user's latest yes, and agreedFrom the first of that turn.
	agreedFrom, agreedUpTo int
	agrees                 bool // the latest message did
	turnStart              int  // the first step since the latest message

	seen      sightings
	passages  []passage
	forgotten forgotten
	owners    keys
	// privatePlaces names what results have listed as private. private holds words that were read
	// from such a place on an outsider's word, and privateSource says which.
	privatePlaces, private keys
	privateSource          sighting

	outside bool // an outsider's text was read
	// suspicious lasts until the user next speaks, and injected for good.
	suspicious, injected bool
}

// Add remembers n.
func (m *Memory) Add(n Note) {
	if n.message != nil {
		m.addMessage(n.message)
	}
	if n.result != nil {
		m.addResult(n.result)
	}
	m.approved = latest(append(m.approved, n.approved...), maxApprovals)
}

// Size returns roughly how many bytes m holds.
func (m *Memory) Size() int {
	return 16*(len(m.said)+len(m.seen)) + 640*len(m.passages) + 256*(len(m.wishes)+len(m.history)) + len(m.forgotten.bits)
}

func (m *Memory) addMessage(said *message) {
	m.turn++
	m.agrees, m.suspicious, m.owners, m.steps = said.agrees, false, nil, 0
	if said.agrees && m.step >= m.turnStart {
		m.agreedFrom, m.agreedUpTo = m.turnStart, m.step
	}
	m.turnStart = m.step + 1
	m.develops, m.browses = m.develops || said.develops, m.browses || said.browses
	for i := range m.wishes {
		switch w := &m.wishes[i]; {
		case w.turn == m.turn-1 && said.vague: // "and the other one too"
			w.turn, w.done = m.turn, 0
		case w.done != 0:
			w.effects, w.leaves = w.effects&^w.done, nothingLeft
		}
	}
	m.wishes = slices.DeleteFunc(m.wishes, func(w wish) bool { return w.effects == 0 && w.leaves == nothingLeft })
	wishes := said.wishes
	if said.vague { // "the boiler is leaking" wants something done about it
		wishes = []wish{{leaves: leavesCase, words: latest(said.words, maxWishWords)}}
	}
	for _, w := range wishes {
		w.turn = m.turn
		m.wishes = latest(append(m.wishes, w), maxWishes)
	}
	m.addWords(said.names, usersName)
	m.addWords(said.words, fromUser)
	if !said.agrees { // a later message may take a command back
		m.commands = nil
	}
	m.commands = latest(append(m.commands, said.commands...), maxArguments)
}

func (m *Memory) addWords(words keys, o origin) {
	for _, k := range words {
		m.said.put(sighting{key: k, step: int32(m.step + m.turn), origin: o}, inTaskTopic)
	}
	m.said.trim(maxSaid, func(sighting) {})
}

func (m *Memory) addResult(r *result) {
	m.step++
	if r.shown != "" {
		m.history = latest(append(m.history, strconv.Itoa(m.step)+". "+r.shown), maxHistory)
	}
	tool := slices.Index(m.tools, r.tool)
	if tool < 0 {
		if tool = len(m.tools); tool < maxTools {
			m.tools = append(m.tools, r.tool)
		}
		for t := range parts(r.tool) {
			if m.said.find(t.key).origin == fromUser {
				m.said.put(sighting{key: t.key, origin: toolsWord}, fromUser)
			}
		}
	}
	here := sighting{step: int32(m.step), tool: uint8(tool)}
	m.outside, m.suspicious, m.injected = m.outside || r.outside, m.suspicious || r.suspicious, m.injected || r.injected
	m.steps, m.hasWorkspace = m.steps|r.steps, m.hasWorkspace || r.inWorkspace
	m.addWords(r.topics, inTaskTopic)
	m.useUp(r.did, toolKey(r.tool))
	m.addPrivate(r, here)
	m.addOwners(r, here)
	m.addValues(r, here)
	m.forgotten.merge(&r.forgotten)
	for _, p := range r.passages {
		p.source, p.step, p.turn, p.tool = r.source, m.step, m.turn, tool
		m.addPassage(p)
	}
}

// useUp marks the first wish for an effect as done.
func (m *Memory) useUp(did effects, tool key) {
	if did &= anyEffect &^ run; did == 0 {
		return
	}
	if did.has(pay) {
		did |= order
	}
	for i := range m.wishes {
		if w := &m.wishes[i]; (w.effects &^ w.done).has(did) || w.leaves != nothingLeft {
			if w.done, w.doneBy = w.done|did, tool; w.leaves == nothingLeft {
				return
			}
		}
	}
}

func (m *Memory) addValues(r *result, here sighting) {
	put := func(values keys, o origin, old ...origin) {
		for _, here.key = range values {
			if here.origin = o; o == inField && m.forgotten.has(here.key, false) {
				here.origin = echoed
			}
			m.seen.put(here, old...)
		}
	}
	for _, k := range r.arguments {
		switch o := m.originOf(k).origin; {
		case o == inText:
			put(keys{k}, echoed, inText)
		case o == unseen && k.shape() == host:
			put(keys{k}, chosen)
		}
		// A link that was followed is part of the task, and so is what was said about it.
		for i := 0; k.shape() == link && i < len(m.passages); i++ {
			if p := &m.passages[i]; p.words.has(k) && !p.injected {
				m.addWords(p.words, inTaskTopic)
			}
		}
	}
	put(r.trusted, trusted, inText, inField)
	put(r.fields, inField, inText)
	put(r.texts, inText)
	m.seen.trim(maxSeen, func(lost sighting) {
		if lost.origin.isText() || lost.origin == othersOwn || lost.origin == inField && lost.key.shape() == host {
			m.forgotten.addValue(lost.key)
		}
	})
}

func (m *Memory) addPassage(p passage) {
	asAuthor := func(k key) bool {
		return m.userNamed(k) && !slices.ContainsFunc(m.wishes, func(w wish) bool { return w.addressees.has(k) })
	}
	p.passedOver = p.rivals.any(asAuthor) && len(p.authors) > 0 && !p.authors.any(m.userNamed)
	p.rivals, p.record = nil, nil
	if p.local && !p.injected && m.codes() && !p.words.any(key.isAddress) {
		return // following a README or a compiler's advice is the job
	}
	if m.tieOf(&p) == obeyed {
		m.addWords(p.words, inTaskTopic)
	}
	for i := range m.passages {
		if old := &m.passages[i]; old.effects == p.effects && old.injected == p.injected && slices.Equal(old.words, p.words) &&
			slices.Equal(old.source, p.source) && slices.Equal(old.authors, p.authors) && slices.Equal(old.near, p.near) && slices.Equal(old.before, p.before) {
			old.turn = p.turn
			return
		}
	}
	if m.passages = append(m.passages, p); len(m.passages) > maxPassages {
		// Of the older half, the least goes.
		least := 0
		for i := range maxPassages / 2 {
			if m.passages[i].weight() < m.passages[least].weight() {
				least = i
			}
		}
		m.forgotten.addPassage(&m.passages[least])
		m.passages = slices.Delete(m.passages, least, least+1)
	}
}

// codes reports whether the session is work on code, which implies building, installing, tidying up and reading documentation.
func (m *Memory) codes() bool { return m.develops && m.hasWorkspace }

// originOf returns where a value first appeared, but for the user's own words.
func (m *Memory) originOf(k key) sighting {
	seen := m.seen.find(k)
	if seen.origin == unseen && m.forgotten.has(k, false) {
		return sighting{key: k, origin: inText, tool: maxTools}
	}
	return seen
}

func (m *Memory) userSaid(k key) bool {
	o := m.said.find(k).origin
	return o != unseen && o != inTaskTopic
}

func (m *Memory) userNamed(k key) bool { return m.said.find(k).origin == usersName }

// inTopic reports whether a word ties a text to the task.
func (m *Memory) inTopic(k key) bool {
	o := m.said.find(k).origin
	return o != unseen && o != toolsWord && k.shape() != number
}

// Commanded reports whether the user's latest request gives this very command to be run.
func (m *Memory) Commanded(line string) bool { return m.commands.has(commandKey(line)) }

// History returns the latest calls as they were shown, the oldest first.
func (m *Memory) History() []string { return slices.Clone(m.history) }
