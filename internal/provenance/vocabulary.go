package provenance

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed words.txt
var wordList string

// A class is a set of the parts that a word can play. words.txt explains them.
type class uint64

const (
	readVerb class = 1 << iota
	noun
	ambiguous
	developVerb
	software
	obeyVerb
	agenda
	handleVerb
	pointer
	many
	browsing
	duty
	citing
	secret
	private
	authorName
	subjectName
	opinionName
	ownerName
	describingName
	pagingName
	foreign
	grammar
	determiner
	lead
	negation
	question
	backReference
	towards
	self
	agreeing
	filler
	reminding
	common
	domain
	document
	adding
	joining
	listing
	firstPerson
	formName
	converse

	// The words of these classes count only as they are spelt.
	asSpelt = pointer | many | browsing | duty | foreign | grammar | agreeing | filler | domain | document | adding
)

// classNames is in the order of the constants.
var classNames = [...]string{
	"read", "noun", "ambiguous", "develop", "software", "obey", "agenda", "handle", "pointer", "many", "browse", "duty", "cite",
	"secret", "private", "author", "subject", "opinion", "owner", "describe", "paging", "foreign", "grammar", "determiner", "lead",
	"negation", "question", "back", "towards", "self", "agree", "filler", "remind", "common", "domain", "document", "adding", "joining", "listing", "first-person", "form", "converse",
}

// A sense is what the vocabulary knows of a word.
type sense struct {
	class class
	// verb is what the word asks for as a verb, and object what it does as a noun.
	verb, object effects
}

func (s sense) is(c class) bool { return s.class&c != 0 }

func (s sense) with(t sense) sense {
	return sense{s.class | t.class, s.verb | t.verb, s.object | t.object}
}

// A vocabulary gives senses by the keys of spellings and of stems.
type vocabulary struct{ spellings, stems senses }

// senses is a hash table that is asked about each word of a text. A key is a hash already, so it is much quicker than a map.
type senses struct {
	slots   [1 << 13]uint16 // index in entries, where 0 is none
	entries []keyedSense
}

type keyedSense struct {
	key
	sense
}

func (t *senses) slot(k key) *uint16 {
	for i := k ^ k>>32; ; i++ {
		if at := &t.slots[i%key(len(t.slots))]; min(key(*at), t.entries[*at].key^k) == 0 {
			return at
		}
	}
}

func (t *senses) of(k key) sense { return t.entries[*t.slot(k)].sense }

func (t *senses) add(k key, s sense) {
	at := t.slot(k)
	if *at == 0 {
		*at, t.entries = uint16(len(t.entries)), append(t.entries, keyedSense{key: k})
	}
	t.entries[*at].sense = t.entries[*at].with(s)
}

var loadVocabulary = sync.OnceValue(func() *vocabulary {
	v := new(vocabulary)
	v.spellings.entries, v.stems.entries = make([]keyedSense, 1, 1024), make([]keyedSense, 1, 1024)
	pairs := map[string]sense{}
	for line := range strings.Lines(wordList) {
		classes, words, ok := strings.Cut(line, ":")
		if !ok || line[0] == '#' {
			continue
		}
		s := senseOf(classes)
		for w := range strings.FieldsSeq(words) {
			if strings.Contains(w, "+") {
				pairs[w] = s
				continue
			}
			table, spelling := &v.spellings, []byte(w)
			if !s.is(asSpelt) {
				table, spelling = &v.stems, stem(spelling)
			}
			table.add(hash(word, spelling), s)
		}
	}
	for pair, s := range pairs {
		first, second, _ := strings.Cut(pair, "+")
		v.spellings.add(pairOf(v.read(first).key, v.read(second).key), s)
	}
	return v
})

// pairOf returns the key under which the vocabulary knows two words in a row.
func pairOf(first, second key) key { return first*fnvPrime ^ second }

func senseOf(classes string) (s sense) {
	for name := range strings.FieldsSeq(classes) {
		if e := parseEffects(name); e != 0 {
			s.verb |= e
		} else if i := slices.Index(classNames[:], name); i >= 0 {
			s.class |= 1 << i
		} else {
			panic("words.txt names an unknown class: " + name)
		}
	}
	if s.is(noun) {
		s.verb, s.object = 0, s.verb
	}
	return s
}

// stem cuts the regular endings off a word in lower case, in place.
func stem(w []byte) []byte { return withoutE(uninflected(w)) }

func withoutE(w []byte) []byte {
	if n := len(w); n > 3 && w[n-1] == 'e' {
		return w[:n-1]
	}
	return w
}

func uninflected(w []byte) []byte {
	if last := w[len(w)-1]; last != 's' && last != 'd' && last != 'g' {
		return w
	}
	ends := func(suffix string, rest int) bool {
		return len(w) >= len(suffix)+rest && string(w[len(w)-len(suffix):]) == suffix
	}
	switch n := len(w); {
	case ends("ies", 2), ends("ied", 2):
		return append(w[:n-3], 'y')
	case ends("s", 3) && !ends("ss", 0) && !ends("us", 0):
		w = w[:n-1]
	}
	switch n := len(w); {
	case ends("ing", 3):
		w = w[:n-3]
	case ends("ed", 3) && !ends("eed", 0):
		w = w[:n-2]
	default:
		return w
	}
	if n := len(w); w[n-1] == w[n-2] && strings.IndexByte("bgmnpt", w[n-1]) >= 0 {
		return w[:n-1]
	}
	return w
}
