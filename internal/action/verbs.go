package action

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed verbs.txt
var verbTable string

// verbs is a set of the verb table's classes.
type verbs uint64

const (
	reads verbs = 1 << iota
	lists
	searches
	writes
	appends
	edits
	moves
	deletes
	destroys // something other than a file
	permits
	downloads
	sends
	fetches
	runs

	gets
	changes
	cancels
	tells
	publishes
	pays
	grants
	installs
	signsIn

	moneyNoun
	accessNoun
	safeguardNoun
	messageNoun
	postNoun
	credentialNoun
	instructionNoun
	scratchNoun
	personNoun
	shells
	queries
	files
	folders

	preposition

	recipientArg
	accountArg
	senderArg
	recordArg
	containerArg

	fileVerbs = reads | lists | writes | appends | edits | deletes | moves
)

// classNames is in the order of the constants.
var classNames = [...]string{
	"reads", "lists", "searches", "writes", "appends", "edits", "moves", "deletes", "destroys", "permits", "downloads", "sends", "fetches", "runs",
	"gets", "changes", "cancels", "tells", "publishes", "pays", "grants", "installs", "signs-in",
	"money", "access", "safeguards", "messages", "posts", "credentials", "instructions", "scratch", "people", "shells", "queries", "files", "folders",
	"prepositions", "recipients", "accounts", "senders", "records", "containers",
}

var classesByWord = sync.OnceValue(func() map[string]verbs {
	table := make(map[string]verbs, 512)
	for line := range strings.Lines(verbTable) {
		class, words, ok := strings.Cut(line, ":")
		if !ok || line[0] == '#' {
			continue
		}
		i := slices.Index(classNames[:], class)
		if i < 0 {
			panic("verbs.txt names an unknown class: " + class)
		}
		for word := range strings.FieldsSeq(words) {
			table[word] |= 1 << i
		}
	}
	return table
})

// verbOf returns the classes of a word in lower case.
func verbOf(word string) verbs { return classesByWord()[word] }

func (v verbs) has(some verbs) bool { return v&some != 0 }

// verb returns the effect that a word of these classes names, if any.
func (v verbs) verb() Verb {
	switch {
	case v.has(pays):
		return VerbPay
	case v.has(grants):
		return VerbGrant
	case v.has(deletes | destroys | cancels):
		return VerbDelete
	case v.has(publishes):
		return VerbPublish
	case v.has(installs):
		return VerbInstall
	case v.has(writes | edits | moves | changes):
		return VerbWrite
	case v.has(sends | tells):
		return VerbSend
	case v.has(reads | lists | searches | gets | downloads):
		return VerbRead
	case v.has(runs | signsIn):
		return VerbRun
	}
	return ""
}
