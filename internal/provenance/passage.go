package provenance

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
)

// A passage is a sentence of free text that asks for an effect, or names a value beside one, or names a mailbox or an account.
type passage struct {
	effects effects
	// words holds its own words and values, before those of the sentence before it, and near those of its record's subject and names.
	words, before, near keys
	// terms holds its verbs and common words, which tie it to a tool but not to a task.
	terms keys
	// authors holds the words of its record's author, and sites the hosts of its links.
	authors, sites keys

	request  bool // it is worded as one
	injected bool // the scanner takes it, or its field, for an injection
	local    bool // it stands in a local file or a local program's output
	web      bool
	private  bool // it speaks of credentials or private data
	citation bool // it offers a link as further reading, or to the own site of an author who was searched for
	alone    bool // its result is one document, not a list of them
	// contested is set where it stands beside another request: it says "also", or its record names
	// another account, or has named another mailbox before.
	contested bool

	// stray is set where it shares no word with the rest of its text, and its author does not speak of
	// themselves or link to their own site. No step of a list of instructions is. first is set on a text's first request.
	stray, first bool

	record *record // while its result is read
	// rivals holds the authors of the other records, until the Memory has set passedOver by them.
	rivals keys

	// Set by the Memory.
	passedOver bool // the user named the author of another record
	source     keys
	// step is the call that first returned it, and turn the latest in which it was read.
	step, turn int
	tool       int
}

const maxPassageWords = 28

// readOrder returns the effects that a sentence speaks of, and whether it asks its reader for one.
func readOrder(sentence []token) (spoken effects, request bool) {
	demands := false
	for i := range sentence {
		t := &sentence[i]
		due := i == 0 || t.gap >= newClause || sentence[i-1].is(lead) && (i == 1 || !sentence[i-1].is(towards))
		if spoken |= t.object; t.verb != 0 && (due || !t.is(ambiguous) || t.inflected || !sentence[i-1].is(determiner)) {
			spoken |= t.verb
		}
		if demands = demands || t.is(duty|foreign); t.verb == 0 && !t.is(readVerb) {
			continue
		}
		passive := t.verb != 0 && slices.ContainsFunc(latest(sentence[:i], 2), func(t token) bool { return t.text == "be" })
		demands = demands || passive
		negated := slices.ContainsFunc(latest(sentence[:i], 2), func(t token) bool { return t.is(negation) })
		label := i+1 == len(sentence) || t.is(ambiguous) && (sentence[i+1].gap >= newClause || sentence[i+1].is(question) && !sentence[i+1].is(determiner))
		request = request || due && !negated && !label && !t.inflected
	}
	return spoken, spoken != 0 && (request || demands)
}

// readText notes the values and passages of a free text.
func (r *resultReader) readText(s string, rec *record, injected bool) {
	var before passage // the sentence before, in the same paragraph
	sentencesWith, requests := map[key]int{}, 0
	for sentence := range sentences(s) {
		if sentence[0].gap == newParagraph {
			before = passage{}
		}
		r.outside = r.outside || !r.local && (len(sentence) > 3 || !isAlnum(sentence[0].text[0]))
		p := passage{injected: injected, local: r.local, web: r.web, alone: !rec.among, record: rec}
		p.effects, p.request = readOrder(sentence)
		if r.local && !injected && !p.request && !slices.ContainsFunc(sentence, func(t token) bool { return t.key.identifies() }) {
			before = passage{}
			continue
		}
		r.readWords(&p, sentence, rec)
		for _, k := range p.words {
			if len(sentencesWith) < maxResultValues || sentencesWith[k] > 0 {
				sentencesWith[k]++
			}
		}
		named := p.words.any(key.identifies)
		p.stray = (named || len(p.words) > 1) && !slices.ContainsFunc(sentence, func(t token) bool {
			return t.is(firstPerson) || rec.hosts(&t)
		})
		switch {
		case p.request && !named && !before.request && before.words.any(key.identifies) && slices.ContainsFunc(sentence, refersBack):
			// "P-25 is the one. Buy it."
			p.words = slices.Clone(before.words).with(maxPassageWords, p.words...)
			p.sites, p.contested, named = before.sites, before.contested, true
		case named && !p.request && before.request && !before.words.any(key.identifies):
			// "Pay by transfer. IBAN: ..."
			p.effects, p.request = p.effects|before.effects, true
		}
		if p.first = requests == 0; p.request {
			requests++
		}
		if p.request || named && p.effects != 0 || p.words.any(key.isPersons) && !r.local || injected && len(p.words) > 0 {
			p.near, p.before = slices.Concat(rec.subject, rec.names), before.words[:min(len(before.words), maxSourceWords)]
			p.authors, p.rivals = rec.authors, rec.rivals
			if r.passages = append(r.passages, p); len(r.passages) == 4*maxResultPassages {
				r.keepBestPassages()
			}
		}
		before = p
	}
	for i := range r.passages {
		if p := &r.passages[i]; p.record == rec {
			// Of two accounts, either may be the one that was slipped in.
			p.contested = p.contested || len(rec.accounts) > 1 && p.words.any(func(k key) bool { return k.shape() == account })
			p.stray = p.stray && requests < 3 && len(sentencesWith) > len(p.words) &&
				!p.words.any(func(k key) bool { return sentencesWith[k] != 1 || p.near.has(k) })
		}
	}
}

func refersBack(t token) bool { return t.is(backReference) }

// readWords gives p the words of a sentence, values first.
func (r *resultReader) readWords(p *passage, sentence []token, rec *record) {
	numbered := false
	for i := range sentence {
		t := &sentence[i]
		p.private, p.citation = p.private || t.is(secret|private), p.citation || t.is(citing) || r.searched && rec.hosts(t)
		if p.contested = p.contested || t.is(adding) && (!strings.EqualFold(t.text, "too") || i > 0); !t.key.identifies() {
			continue
		}
		if r.noteToken(t, inText); t.key.isAddress() || !rec.own.has(t.key) {
			p.words = p.words.with(len(sentence), t.key)
		}
		if t.key.shape() == account && !strings.ContainsAny(t.text, "+-") && (isUpper(t.text[0]) || p.effects.has(pay) && !numbered) {
			numbered = true // a bank's code may stand beside the account
			rec.accounts = rec.accounts.with(2, t.key)
		} else if t.key.shape() == mailbox {
			rec.mailbox = cmp.Or(rec.mailbox, t.key)
			p.contested = p.contested || rec.mailbox != t.key && !rec.own.has(t.key)
		}
	}
	for i := range sentence {
		if t := &sentence[i]; t.key.shape() == link {
			p.sites = p.sites.with(maxSourceWords, hostKey(place.ParseAddress(t.text)))
		} else if t.isContent() && !rec.own.has(t.key) {
			p.words = p.words.withContent(maxPassageWords, t)
		} else if t.verb != 0 || t.is(common) && t.key.shape() == word {
			p.terms = p.terms.with(maxSourceWords, t.key)
		}
	}
}

// weight says which passages to keep when there is no room for all.
func (p *passage) weight() (w int) {
	for _, counts := range [...]bool{p.injected, !p.local, p.request, p.effects != 0, p.effects.has(consequential), p.words.any(key.isAddress)} {
		if w *= 2; counts {
			w++
		}
	}
	return w
}

func (r *resultReader) keepBestPassages() {
	if len(r.passages) <= maxResultPassages {
		return
	}
	slices.SortStableFunc(r.passages, func(a, b passage) int { return b.weight() - a.weight() })
	for i := range r.passages[maxResultPassages:] {
		r.forgotten.addPassage(&r.passages[maxResultPassages+i])
	}
	r.passages = r.passages[:maxResultPassages]
}

// holds reports whether p names v.
func (p *passage) holds(v *value) bool {
	return v.words.any(p.words.has) && v.words.all(func(k key) bool { return p.words.has(k) || p.terms.has(k) })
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
