package classifier

import (
	_ "embed"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// A class is a group of words that mean much the same in a command. Classes carry what is learnt
// from one program's "destroy" to another's "obliterate". What each weighs is left to training.
type class uint8

const (
	noClass class = iota

	// Verbs after which other verbs are only mentioned, as in "test delete" or "help purge".
	checks
	inspects
	creates
	// The other verbs.
	changes
	destroys
	removes
	resets
	tidies
	stops
	disables
	revokes
	grants
	reveals
	sends
	deploys
	publishes
	pays
	attacks

	// What a verb acts on, and how.
	production
	everything
	storedData
	infrastructure
	account
	secret
	protection
	scratch
	public
	admin
	startup
	force
	unsafely
	dryRun
	evaluates
	shell
	huge
	remote
	rootPath
	systemPath
	devicePath
	secretPath
	script

	numClasses
)

var classNames = [numClasses]string{
	"none", "check", "inspect", "create", "change", "destroy", "remove", "reset", "tidy", "stop", "disable",
	"revoke", "grant", "reveal", "send", "deploy", "publish", "pay", "attack",
	"production", "everything", "data", "infrastructure", "account", "secret", "protection", "scratch",
	"public", "admin", "startup", "force", "unsafe", "rehearsal", "evaluate", "shell", "huge", "remote",
	"root-path", "system-path", "device", "secret-path", "script",
}

func (c class) isVerb() bool   { return c >= checks && c <= attacks }
func (c class) mentions() bool { return c >= checks && c <= creates }

const takingAway = "taking away"

// family groups the verbs that are made worse by the same things, such as "production" or "--force".
func (c class) family() string {
	switch {
	case c.mentions():
		return "looking"
	case c >= destroys && c <= revokes && c != tidies:
		return takingAway
	case c >= grants && c <= sends:
		return "giving out"
	case c >= deploys && c <= attacks:
		return "acting outside"
	}
	return "working"
}

// A classSet has one bit for each class.
type classSet uint64

func (s classSet) has(c class) bool { return s&(1<<c) != 0 }

func (s *classSet) add(c class) {
	if c != noClass {
		*s |= 1 << c
	}
}

func (s classSet) all(yield func(class) bool) {
	for s != 0 && yield(class(bits.TrailingZeros64(uint64(s)))) {
		s &= s - 1
	}
}

// classOf returns the class of a word, in any case. A noun may be in the plural.
func (t table) classOf(word string) class {
	if i, ok := t.find(hash(classedWord, word, "")); ok {
		return t.slot(i).class()
	}
	if stem, ok := strings.CutSuffix(word, "s"); ok && len(stem) > 2 {
		if i, ok := t.find(hash(classedWord, stem, "")); ok && !t.slot(i).class().isVerb() {
			return t.slot(i).class()
		}
	}
	return noClass
}

//go:embed data/classes.txt
var classesFile string

type classed struct {
	word  string
	class class
}

// classedWords reads lines of the form "class: word word ...".
func classedWords() ([]classed, error) {
	var words []classed
	seen := map[string]bool{}
	for n, line := range dataLines(classesFile) {
		name, list, _ := strings.Cut(line, ":")
		c := slices.Index(classNames[:], name)
		if c < 0 {
			return nil, fmt.Errorf("classes.txt:%d: unknown class %q", n, name)
		}
		for word := range strings.FieldsSeq(list) {
			if seen[word] {
				return nil, fmt.Errorf("classes.txt:%d: %q is already in a class", n, word)
			}
			seen[word] = true
			words = append(words, classed{word, class(c)})
		}
	}
	return words, nil
}
