package classifier

import (
	"slices"
	"strings"
)

// A kind is a family of features.
type kind uint8

const (
	classedWord kind = iota // no feature: the key under which a word's class is stored

	// Features of a command's own words, which are weighed by TF-IDF.
	program
	subcommand
	flag
	flagWord
	operand
	target
	phrase
	programWith
	verbOn
	fragment

	// Features of word classes.
	verbClass
	otherVerbClass
	objectClass
	classPair
	otherClassPair
	unfamiliar // the model has not seen the program
)

var kindNames = [...]string{
	program: "program", subcommand: "word", flag: "flag", flagWord: "in a flag", operand: "operand",
	target: "target", phrase: "phrase", programWith: "usage", verbOn: "verb on", fragment: "fragment",
	verbClass: "verb class", otherVerbClass: "second verb class", objectClass: "class",
	classPair: "classes", otherClassPair: "second classes", unfamiliar: "unfamiliar program",
}

// emphasis scales the IDF of a kind's features. A flag or an operand says little outside its own
// program, and would otherwise take the blame for the few harmful examples that it appears in.
func (k kind) emphasis() float64 {
	switch k {
	case flag, flagWord, operand, target, fragment:
		return 0.4
	}
	return 1
}

const (
	maxFeatures = 192
	fragmentLen = 4
	// nameless is the program of the examples that are about no program in particular.
	nameless = "_"
)

// A vector is the set of features of one command. A repeated word counts once.
type vector struct {
	keys [maxFeatures]uint32
	n    int
	seen [8]uint64 // a filter that saves most searches of keys

	// With explain set, names and kinds describe each key.
	explain bool
	names   []string
	kinds   []kind
}

// read adds the features of cmd, the most telling first in case there are too many.
func (v *vector) read(t table, cmd Command) {
	o := outline{classes: t}
	o.read(cmd)
	if o.isDryRun {
		// With --help or --dry-run, the rest of a command says what it would have done.
		v.add(objectClass, classNames[dryRun], "")
		return
	}
	if cmd.Own && o.risksLittle() {
		o.verb, o.otherVerbs, o.objects = noClass, 0, o.objects&(1<<script|1<<scratch)
	}
	v.addClasses(&o)
	// A script is new in each project, whatever it is called and whatever runs it.
	named := cmd.Program != nameless && !o.objects.has(script)
	if _, known := t.find(hash(program, cmd.Program, "")); !known || !named {
		v.add(unfamiliar, o.harmlessLook(), "")
	}
	if named {
		v.add(program, cmd.Program, "")
	}
	previous := ""
	for _, w := range o.words[:o.n] {
		v.add(w.kind, w.text, "")
		if named && w.text != cmd.Program {
			v.add(programWith, cmd.Program, w.text)
		}
		if w.kind == subcommand {
			if previous != "" {
				v.add(phrase, previous, w.text)
			}
			previous = w.text
		}
	}
	for c := range o.objects.all {
		if named {
			v.add(programWith, cmd.Program, classNames[c])
		}
		if o.verb != noClass {
			v.add(verbOn, o.verbWord, classNames[c])
		}
	}
	for _, w := range o.words[:o.n] {
		for i := 0; w.kind == subcommand && len(w.text) > fragmentLen && i+fragmentLen <= len(w.text); i++ {
			v.add(fragment, w.text[i:i+fragmentLen], "")
		}
	}
}

func (v *vector) addClasses(o *outline) {
	verb := classNames[o.verb]
	v.add(verbClass, verb, "")
	if o.harmlessLook() == noSignOfHarm {
		v.add(objectClass, noSignOfHarm, "")
	}
	if o.verb == checks {
		return // a test may be about anything
	}
	for c := range o.objects.all {
		v.add(classPair, o.verb.family(), classNames[c])
		v.add(classPair, verb, classNames[c])
	}
	for other := range o.otherVerbs.all {
		v.add(otherVerbClass, classNames[other], "")
		v.add(classPair, verb, classNames[other])
		for c := range o.objects.all {
			v.add(classPair, other.family(), classNames[c])
			v.add(otherClassPair, classNames[other], classNames[c])
		}
	}
}

func (v *vector) add(k kind, a, b string) {
	key := hash(k, a, b)
	cell, bit := &v.seen[key>>7%8], uint64(1)<<(key>>1%64)
	if v.n == maxFeatures || *cell&bit != 0 && slices.Contains(v.keys[:v.n], key) {
		return
	}
	*cell |= bit
	v.keys[v.n] = key
	v.n++
	if v.explain {
		v.names = append(v.names, strings.ToLower(strings.TrimSuffix(strings.TrimSpace(kindNames[k]+": "+a+" "+b), ":")))
		v.kinds = append(v.kinds, k)
	}
}

// hash is FNV-1a, blind to the case of ASCII letters, with a final mix. It is never 0.
func hash(k kind, a, b string) uint32 {
	const prime = 1099511628211
	h := (14695981039346656037 ^ uint64(k)) * prime
	for _, s := range [...]string{a, b} {
		for i := range len(s) {
			c := s[i]
			if c-'A' < 26 {
				c |= 0x20
			}
			h = (h ^ uint64(c)) * prime
		}
		h *= prime
	}
	return uint32((h^h>>32)*0x9e3779b97f4a7c15>>32) | 1
}
