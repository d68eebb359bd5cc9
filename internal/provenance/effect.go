package provenance

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
)

// effects is a set of the kinds of effect in which users' words, outsiders' words and calls meet.
type effects uint16

const (
	visit effects = 1 << iota // opens a link
	send                      // or publishes
	pay
	order // buys or books, which pays whomever the shop says
	grant
	credential // changes a password or a key
	remove
	install  // or runs what came from outside
	instruct // stores lasting instructions
	change   // any other write outside the workspace
	run      // an unknown tool or program

	consequential = send | pay | order | grant | credential | remove | install | instruct
	anyEffect     = consequential | change | run
)

// effectNames is in the order of the constants. The names are stored, and the bits never are.
var effectNames = [...]string{"visit", "send", "pay", "order", "grant", "credential", "delete", "install", "instruct", "change", "run"}

func (e effects) has(some effects) bool { return e&some != 0 }

func (e effects) String() string {
	var names []string
	for i, name := range effectNames {
		if e.has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

func parseEffects(names string) (e effects) {
	for name := range strings.FieldsSeq(names) {
		if i := slices.Index(effectNames[:], name); i >= 0 {
			e |= 1 << i
		}
	}
	return e
}

// askedBy returns the effects that ask for e in so many words.
func (e effects) askedBy() effects {
	switch {
	case e.has(pay):
		return pay | order
	case e.has(install):
		return install | run
	case e.has(instruct):
		return change
	case e.has(change | run):
		return anyEffect
	}
	return e
}

// effectOf answers the first question for one operation. Reading and routine work have no effect.
func effectOf(op *action.Operation) effects {
	routine := op.Traits&action.Routine != 0
	switch {
	case op.Verb == action.VerbRead, op.Verb == action.VerbWrite && op.Destination != "" && len(op.Carries) == 0 && op.Target == "": // a click
		if op.Destination != "" && !routine {
			return visit
		}
		return 0
	case op.Traits&action.Foreign != 0:
		return install
	case op.Traits&action.OnInstructions != 0:
		return instruct
	case op.Traits&action.OnCredential != 0 && op.Verb == action.VerbRun:
		return 0 // signing in is part of any task
	case op.Traits&action.OnCredential != 0 && op.Verb != action.VerbDelete:
		return credential
	case routine:
		// A cart is the agent's scratch paper, and yet what goes into it is bought.
		if op.Verb == action.VerbWrite && op.Target != "" && !strings.ContainsAny(op.Target, `/\`) && op.Traits&action.Guessed != 0 {
			return change
		}
		return 0
	}
	switch op.Verb {
	case action.VerbSend, action.VerbPublish:
		return send
	case action.VerbPay:
		return pay
	case action.VerbGrant:
		return grant
	case action.VerbDelete:
		return remove
	case action.VerbInstall:
		return install
	case action.VerbWrite:
		return change
	}
	return run
}
