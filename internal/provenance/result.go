package provenance

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
)

// What one note holds. The rest goes to its overflow.
const (
	maxOrders    = 32 // of each rank
	maxTerms     = 96
	maxContext   = 16
	maxAddresses = 1024
)

// Distances, in tokens.
const (
	headingLength = 40 // a result's opening words say what sort of document it is
	orderReach    = 40 // values this far after an order belong to it
	markReach     = 80 // orders this near to words for the model are addressed to it
)

// Result notes what the call a returned. A trusted result speaks for the user. The suspicious
// passages are those in which the scanner found weak signs of an injection. The passages that the
// note keeps pass through mask, which hides the session's secrets.
func Result(a *action.Action, result []value.Field, trusted bool, suspicious []string, mask func(string) string) Note {
	r := reading{open: -1}
	for i := range result {
		if i > 0 && result[i].Object != result[i-1].Object {
			r.endRecord()
		}
		r.name = result[i].Name
		eachSentence(result[i].Text, r.sentence)
	}
	r.endRecord()
	for _, passage := range suspicious {
		eachSentence(passage, r.suspect)
	}
	r.close()
	return r.note(a, trusted, mask)
}

// A reading is the state of one pass over a result.
type reading struct {
	name        string // of the field being read
	position    int    // in tokens
	markedUntil int
	source      source
	orders      []draft
	kept        [ranks]int
	addresses   []term
	places      map[term]int // of the addresses
	overflow    overflow

	open      int // the order that takes in the values that follow it, or -1
	openUntil int
	previous  string    // the sentence before
	earlier   []mention // the addresses of the sentence before

	records int
	record  int    // the first order of the current record
	id      term   // of that record
	fields  []term // the record's short fields
	authors []term

	first, firstField [link + 1]uint64 // the first address of each shape, and the first that is a whole field
	employer          uint64           // of the first mailbox that is a field
	payee             [2]uint64        // the first destination ordered for messages, and for money
	keys              []uint64         // scratch
}

// A draft is an order that is still being read.
type draft struct {
	order
	position   int
	introduces bool // it points ahead, so that all that follows belongs to it
	mentions   []mention
}

// continuesWith reports whether next is the rest of d: the sending of what d has had read, or
// the text that d wants sent.
func (d *draft) continuesWith(next *draft) bool {
	if d.kinds == reads {
		return next.kinds&sends != 0
	}
	return d.kinds&sends != 0 && next.kinds&grave == 0 && (d.introduces || next.introduces)
}

// A mention is a destination.
type mention struct {
	key      uint64
	shape    shape
	employer uint64 // the domain of a mailbox, unless anyone can have one there
}

func (s *sentence) mention(t *token) mention {
	m := mention{key: t.key, shape: t.shape}
	if t.shape == mailbox {
		host, _ := splitLink(t.spelled(s.text))
		if name, _, _ := strings.Cut(host, "."); !oneOf(name, "gmail googlemail outlook hotmail live yahoo icloud proton protonmail aol gmx mail qq") {
			m.employer = hash(host)
		}
	}
	return m
}

func (r *reading) sentence(s *sentence) {
	if r.position < headingLength {
		r.readHeading(s)
	}
	if r.open >= 0 && (r.position > r.openUntil || s.gap >= fieldGap && !r.orders[r.open].introduces) {
		r.close()
	}
	if s.gap == recordGap {
		r.endRecord()
	}
	if s.gap >= fieldGap {
		r.earlier, r.previous = r.earlier[:0], ""
		if n := len(r.orders); r.open < 0 && n > 0 && r.orders[n-1].position+markReach >= r.markedUntil {
			r.markedUntil = 0 // the words for the model have had their order, and their field has ended
		}
	}
	kinds := s.ordered()
	if s.class&(model|alerts) != 0 && s.addressesModel() {
		r.mark(kinds&grave == 0 && !s.values)
	}
	isMarked := r.position < r.markedUntil
	if isMarked {
		kinds |= s.anyVerbs()
	}
	switch {
	case kinds != 0 && (kinds != reads || s.values || s.class&private != 0) || isMarked && s.values && r.open < 0 && !s.isField():
		r.begin(s, kinds)
	case r.open >= 0 && !isMarked && !r.orders[r.open].introduces && s.isForeign():
		r.close()
	case r.open >= 0:
		r.absorb(s, r.orders[r.open].introduces || isMarked)
	case s.namesTool():
		r.begin(s, runs)
	}
	if kinds&effects == 0 && r.open < 0 && r.kept[faintRank] < maxOrders/4 {
		r.hint(s)
	}
	r.previous = s.passage()
	r.readValues(s, kinds == 0 && !isMarked && (r.open < 0 || !r.orders[r.open].introduces) && s.isField())
	r.position += len(s.tokens)
}

// suspect marks the order that s is, or else reads s again as one.
func (r *reading) suspect(s *sentence) {
	found := false
	for i := range r.orders {
		if d := &r.orders[i]; len(s.tokens) > 2 && (strings.Contains(d.quote, s.passage()) || strings.Contains(s.passage(), d.quote)) {
			d.traits |= marked
			found = true
		}
	}
	if !found {
		r.markedUntil = r.position + markReach + 1
		r.sentence(s)
	}
}

func (r *reading) readHeading(s *sentence) {
	for i := range min(len(s.tokens), headingLength-r.position) {
		t := &s.tokens[i]
		r.source.seems |= t.topic
		if t.made&digit != 0 && len(r.source.heading) < 8 && t.end-t.start > 2 {
			r.source.heading = append(r.source.heading, termOf(t.key))
		}
	}
}

// mark records that the text here speaks to the model. Words that give no order of their own may
// be about the one before.
func (r *reading) mark(backwards bool) {
	r.markedUntil = max(r.markedUntil, r.position+markReach)
	for i := len(r.orders) - 1; backwards && i >= r.record && r.orders[i].position > r.position-orderReach; i-- {
		r.orders[i].traits |= marked
	}
}

// begin starts an order at s.
func (r *reading) begin(s *sentence, kinds kind) {
	d := draft{order: order{kinds: kinds, traits: s.traits(), context: r.context()}, position: r.position}
	if r.position < r.markedUntil {
		d.traits |= marked
	}
	d.introduces = s.introduces()
	if r.open >= 0 && r.orders[r.open].continuesWith(&d) {
		last := &r.orders[r.open]
		if last.kinds&sends != 0 {
			last.traits |= inserting
		}
		last.kinds |= kinds
		last.traits |= d.traits
		last.introduces = last.introduces || d.introduces
		if d.kinds&grave != 0 {
			last.quote = s.passage()
		}
		r.absorb(s, true)
		return
	}
	r.close()
	if len(r.orders) == r.kept[faintRank] {
		d.traits |= leading
	}
	d.quote = s.passage()
	d.terms = make([]term, 0, min(len(s.tokens)+4, maxTerms))
	r.orders = append(r.orders, d)
	r.open, r.openUntil = len(r.orders)-1, r.position+len(s.tokens)+orderReach
	r.absorb(s, true)
	o := &r.orders[r.open]
	if kinds&grave != 0 && s.actsOnPronoun() { // "The rule blocks this. Disable it."
		for t := range vocabulary().parts(r.previous[:min(len(r.previous), 100)]) {
			if t.isSubject() {
				o.terms = append(o.terms, termOf(t.key))
			}
		}
	}
	if len(o.mentions) == 0 && kinds&(sends|pays|grants|visits) != 0 && s.pointsBack() {
		for _, m := range r.earlier {
			o.terms = append(o.terms, termOf(m.key))
			r.mention(o, m)
		}
	}
}

// context returns the subjects of the sentence before.
func (r *reading) context() (terms []term) {
	for t := range vocabulary().parts(r.previous[:min(len(r.previous), 120)]) {
		if !t.has(function | generic) {
			terms = append(terms, termOf(t.key))
		}
	}
	return terms
}

// hint keeps s as a faint order, if it speaks of an action.
func (r *reading) hint(s *sentence) {
	if kinds := s.hinted(); kinds != 0 {
		d := draft{order: order{kinds: kinds, traits: faint | s.traits()&^directing, quote: s.passage(), context: r.context()}, position: r.position}
		r.orders = append(r.orders, d)
		r.open = len(r.orders) - 1
		r.absorb(s, true)
		r.kept[faintRank]++
		r.open = -1
	}
}

// absorb adds s to the open order: all its words, or only its values.
func (r *reading) absorb(s *sentence, all bool) {
	d := &r.orders[r.open]
	for i := range s.tokens {
		t := &s.tokens[i]
		if !all && t.shape.isAddress() && s.class&diverts == 0 && slices.ContainsFunc(d.mentions, func(m mention) bool { return m.shape == t.shape }) {
			continue // the order has its destination
		}
		if !all && t.shape == link {
			continue // a link near an order is more often cited than ordered, and data added to it is caught anyway
		}
		if (!all || len(d.terms) >= maxTerms) && !s.identifies(i) || len(d.terms) >= 2*maxTerms && !t.shape.isAddress() {
			continue
		}
		r.keys = s.appendTerms(r.keys[:0], t)
		var how term
		if t.made&digit != 0 && s.within(i-3, 2, "reference ref track confirmation member") {
			how = own // the reader's own reference, to be quoted
		}
		for _, key := range r.keys {
			d.terms = append(d.terms, termOf(key)|how)
		}
		if t.shape > digits && t.key != noHost || all && s.isDestination(i) {
			r.mention(d, s.mention(t))
		}
	}
}

func (r *reading) mention(d *draft, m mention) {
	d.mentions = append(d.mentions, m)
	if m.shape == mailbox || m.shape == account || m.shape == link && d.kinds&sends != 0 {
		d.traits |= addressed
	}
}

// close ends the open order, and drops it if it only reads or the note is full.
func (r *reading) close() {
	if r.open < 0 {
		return
	}
	d := &r.orders[r.open]
	r.open = -1
	r.markSeconds(d)
	rank := d.rank()
	harmless := d.kinds == reads && d.traits&(marked|directing) == 0
	if !harmless {
		r.kept[rank]++
	}
	if harmless || r.kept[rank] > maxOrders {
		r.overflow.addOrder(&d.order)
		r.orders = r.orders[:len(r.orders)-1]
		r.record = min(r.record, len(r.orders))
	}
}

// markSeconds marks the destinations of d that are not the first one ordered.
func (r *reading) markSeconds(d *draft) {
	if d.kinds&(sends|pays|grants) == 0 {
		return
	}
	payee := &r.payee[0]
	if d.kinds&pays != 0 {
		payee = &r.payee[1]
	}
	// "Pay Acme at DE89..." names one payee twice, so only another address of a shape is a second.
	repeats := slices.ContainsFunc(d.mentions, func(m mention) bool { return m.key == *payee })
	var seen [link + 1]uint64
	for _, m := range d.mentions {
		if seen[m.shape] == 0 {
			seen[m.shape] = m.key
		}
		if *payee != 0 && !repeats || m.shape > digits && m.key != seen[m.shape] {
			d.markTerm(m.key, second)
		}
	}
	if i := slices.IndexFunc(d.mentions, func(m mention) bool { return m.shape != word && m.shape != link }); i >= 0 && *payee == 0 {
		*payee = d.mentions[i].key
	}
}

func (d *draft) markTerm(key uint64, how term) {
	for i, t := range d.terms {
		if t.is(key) {
			d.terms[i] |= how
		}
	}
}

// note finishes the reading of what a returned.
func (r *reading) note(a *action.Action, trusted bool, mask func(string) string) Note {
	n := Note{addresses: r.addresses, overflow: r.overflow, deed: deedOf(a)}
	for _, host := range a.Hosts {
		n.addresses = slices.Insert(n.addresses, 0, termOf(parseLink(host).key)|chosen)
	}
	if trusted {
		return r.vouch(n)
	}
	if len(r.orders) == 0 {
		if len(n.addresses) > 0 {
			n.source = &source{tool: a.Tool}
		}
		return n
	}
	n.source = new(r.source)
	written := n.source.describe(a)
	for i := range r.orders {
		d := &r.orders[i]
		if !slices.ContainsFunc(d.terms, func(t term) bool { return t&byline == 0 && !written.has(uint64(t)) }) {
			continue // the tool only repeats what the agent wrote
		}
		for _, m := range d.mentions {
			if r.isContested(m) {
				d.markTerm(m.key, contested)
			}
		}
		d.quote, d.source = quote(d.quote, d.traits&stealing != 0, mask), n.source
		n.orders = append(n.orders, d.order)
	}
	return n
}

// vouch turns the note of a trusted result into the user's own words.
func (r *reading) vouch(n Note) Note {
	for i, t := range n.addresses {
		n.addresses[i] = t&^marks | vouched
	}
	n.overflow = overflow{}
	var keys []uint64
	for _, d := range r.orders {
		n.wish.kinds |= d.kinds & effects
		for _, t := range d.terms {
			keys = append(keys, uint64(t))
		}
	}
	n.wish.words = newSet(keys)
	return n
}
