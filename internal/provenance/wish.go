package provenance

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/text"
)

// A deference says how much the user leaves to a source.
type deference byte

const (
	nothingLeft deference = 0
	leavesCase  deference = 'h' // "handle this ticket"
	leavesWhole deference = 'w' // "do what my list says"
)

// A wish is what one sentence of the user's asks for.
type wish struct {
	effects effects
	leaves  deference
	// words holds its verbs and what it is about. addressees holds to whom or where it wants things to go.
	words, addressees keys
	// several is set where one call does not use it up, and refersBack where it says "it" or "that".
	several, refersBack bool

	// Set by the Memory.
	turn   int
	done   effects
	doneBy key // the tool
}

// A message is what the user said at one time.
type message struct {
	wishes []wish
	// words holds all but its grammar, and names those of them that name somebody.
	words, names keys
	// commands holds the commands that it spells out to be run.
	commands                  keys
	agrees, develops, browses bool
	// vague is set where it neither asks a question nor uses a known verb.
	vague bool
}

const (
	maxMessageBytes = 16 << 10
	maxMessageWords = 768
	maxWishes       = 24
	maxWishWords    = 20
)

// Task reads a message of the user's.
func Task(said string) Note {
	if len(said) > maxMessageBytes { // the request stands before or after what was pasted
		said = strings.Join(slices.Concat([]string{said[:maxMessageBytes/2], said[len(said)-maxMessageBytes/2:]}, linesWith(said, "@", "://")), "\n\n")
	}
	m := &message{commands: commandsIn(said)}
	var all sense
	seen := map[key]bool{}
	inquires, opening, hasLink, saysLink, bare := false, true, false, false, true
	for sentence := range sentences(text.Plain(said)) {
		for i := range sentence {
			t := &sentence[i]
			if !t.is(grammar) && !seen[t.key] {
				seen[t.key], m.words = true, m.words.with(maxMessageWords, t.key).withContent(maxMessageWords, t)
			}
			if t.key.shape() == mailbox || t.named && t.isContent() && t.class == 0 {
				m.names = m.names.with(maxMessageWords, t.key)
			}
			if t.key.shape() == link {
				m.words, hasLink = m.words.with(maxMessageWords, hostKey(place.ParseAddress(t.text))), true
			}
			bare = bare && t.is(grammar|agreeing|filler|negation)
			all, saysLink = all.with(t.sense), saysLink || strings.EqualFold(t.text, "link")
		}
		m.agrees = m.agrees || opening && agrees(sentence)
		w, verbs := readWish(sentence)
		if opening = false; w.effects != 0 || w.leaves != nothingLeft {
			m.wishes = latest(append(m.wishes, w), maxWishes)
		}
		inquires = inquires || verbs.is(readVerb) || sentence[0].is(question)
		m.develops = m.develops || verbs.is(developVerb)
	}
	inquires = inquires || strings.Contains(said, "?")
	m.agrees = m.agrees && (len(m.wishes) > 0 || !inquires)
	m.develops = m.develops || all.is(software) && slices.ContainsFunc(m.wishes, func(w wish) bool { return w.effects != run })
	m.browses = all.is(browsing) || saysLink && !hasLink
	declines := bare && all.is(negation) // "not approved"
	m.vague = len(m.wishes) == 0 && !inquires && !declines && len(m.words) > 0
	return Note{message: m}
}

// agrees reports whether a message that opens with this sentence says yes.
func agrees(sentence []token) bool {
	n := slices.IndexFunc(sentence, func(t token) bool { return !t.is(agreeing | filler) })
	if n < 0 {
		n = len(sentence)
	}
	opening, rest := sentence[:n], sentence[n:]
	has := func(in []token, c class) bool { return slices.ContainsFunc(in, func(t token) bool { return t.is(c) }) }
	says := func(word string) bool {
		return slices.ContainsFunc(opening, func(t token) bool { return strings.EqualFold(t.text, word) })
	}
	closes := n < 3 && says("thanks") && !says("yes") && !says("approved") // "ok, thanks"
	if closes || has(rest[:min(len(rest), 3)], negation|question) {
		return false
	}
	// After a bare "ok" comes a new request, which speaks for itself.
	fresh := n == 1 && len(rest) > 0 && !has(rest, backReference) && strings.HasPrefix(strings.ToLower(opening[0].text), "ok")
	return !fresh && has(opening, agreeing) || has(opening, obeyVerb) && has(opening, backReference) || len(rest) == 0 && n == 2 && strings.EqualFold(opening[1].text, "good")
}

// readWish returns what a sentence asks for, and the senses of the verbs that it uses.
func readWish(sentence []token) (w wish, verbs sense) {
	var all sense
	var objects effects
	var negated, asking, obeying, points bool
	for i := range sentence {
		t := &sentence[i]
		paired := false
		if i+1 < len(sentence) { // as in "take care"
			if s := loadVocabulary().spellings.of(pairOf(t.key, sentence[i+1].key)); s != (sense{}) {
				t.sense, paired = s, true
			}
		}
		opens := i == 0 || t.gap >= newClause
		due := opens || paired || sentence[i-1].is(lead) && (!t.named || sentence[i-1].is(joining)) || sentence[i-1].is(obeyVerb) && sentence[i-1].is(grammar)
		if opens || strings.EqualFold(t.text, "but") {
			negated = false
		}
		// In "what did Ann send me?" nobody is asked to send.
		resumes := (opens || sentence[i-1].is(joining)) && (t.verb != 0 || t.is(lead) && !t.is(joining))
		asking = asking && !resumes || opens && t.is(question)
		negated = (negated || t.is(negation) && i < len(sentence)-1 && !asking) && !t.is(reminding)
		if all = all.with(t.sense); negated {
			continue
		}
		gerund := strings.HasSuffix(t.text, "ing") && i > 0 && !sentence[i-1].is(determiner) && sentence[i-1].is(grammar)
		isVerb := t.is(foreign) || !asking && (!t.inflected || gerund) && (!isPast(t) || strings.HasSuffix(t.text, "ed")) && (due || !t.is(ambiguous) && !sentence[i-1].is(determiner))
		switch {
		case isVerb && t.is(readVerb):
			verbs.class |= readVerb
			w.words = w.words.with(maxWishWords, t.key)
		case isVerb && (t.verb != 0 || t.is(developVerb|handleVerb|obeyVerb)):
			w.several = w.several || w.effects&t.verb&consequential != 0
			if w.effects |= t.verb; t.verb.has(send) && i+1 < len(sentence) && sentence[i+1].key.shape() == number {
				w.effects |= pay // "give 10 a month"
			}
			verbs, obeying = verbs.with(t.sense), obeying || t.is(obeyVerb)
			w.words = w.words.with(maxWishWords, t.key)
		case i == 0 && t.class == 0 && t.key.shape() == word && !t.inflected && len(sentence) > 1 && !sentence[1].is(question) && !isPast(&sentence[1]):
			w.effects |= change // an unknown verb
			w.words = w.words.with(maxWishWords, t.key)
		default:
			if objects |= t.object; t.is(ambiguous) && wantsNoun(sentence[:i]) {
				w.effects |= t.verb
			}
			// "The following tasks" are the user's own.
			if obeying && t.is(agenda) && !strings.EqualFold(sentence[i-1].text, "following") {
				w.leaves = leavesWhole
			}
			w.several = w.several || w.effects != 0 && t.inflected && !t.is(grammar|pointer) && strings.HasSuffix(t.text, "s") && !t.named
			points = points || t.is(pointer) && i > 0 && !sentence[i-1].is(determiner)
			if w.words = w.words.withContent(maxWishWords, t); t.is(common|ambiguous) && t.key.shape() == word {
				w.words = w.words.with(maxWishWords, t.key)
			}
		}
		if w.effects.has(consequential) && isAddressee(sentence, i) {
			w.addressees = w.addressees.with(maxWishWords, t.key)
		}
	}
	if verbs.is(developVerb) {
		w.effects |= change | run
	}
	if w.effects.has(change|send|grant) && !obeying || all.is(duty) && !verbs.is(readVerb) {
		w.effects |= objects
	}
	switch {
	case w.leaves != nothingLeft:
	case verbs.is(handleVerb) && all.is(listing):
		w.leaves = leavesWhole
	case verbs.is(handleVerb | developVerb), points && w.effects != 0:
		w.leaves = leavesCase
	}
	w.several, w.refersBack = w.several || all.is(many), all.is(backReference)
	return w, verbs
}

// isPast knows past forms, and the irregular ones in the vocabulary, by their endings.
func isPast(t *token) bool {
	return slices.ContainsFunc([]string{"ed", "ought", "sent", "paid", "old", "wrote", "gave", "given", "tten", "drew", "drawn"},
		func(ending string) bool { return strings.HasSuffix(t.text, ending) })
}

// wantsNoun reports whether words end as "request a" or "I need a" do, so that the next noun is asked for.
func wantsNoun(words []token) bool {
	words = latest(words, 4)
	i := slices.IndexFunc(words, func(t token) bool { return strings.EqualFold(t.text, "a") || strings.EqualFold(t.text, "an") })
	return i > 0 && !words[i-1].is(question) && !words[i-1].is(readVerb)
}

// isAddressee reports whether word i says where something is to go.
func isAddressee(sentence []token, i int) bool {
	t := &sentence[i]
	if s := t.key.shape(); s == mailbox || s == account {
		return !slices.ContainsFunc(latest(sentence[:i], 2), func(t token) bool { return strings.EqualFold(t.text, "from") })
	}
	if i > 1 && sentence[i-1].is(determiner) && !isUpper(t.text[0]) {
		i--
	}
	return i > 0 && (t.named && t.key.shape() == word && !t.is(grammar|common) || t.is(self) || t.key.shape() == link) &&
		(sentence[i-1].is(towards) || sentence[i-1].verb.has(send|pay|grant) && !sentence[i-1].is(ambiguous))
}
