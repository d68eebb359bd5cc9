package action

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/value"
)

// A phrase is what a tool's name, or the start of its description, says that it does.
type phrase struct {
	verb Verb
	// lead holds the classes of the word that gave the verb, and words those of all the others.
	lead, words verbs
}

// phraseOf finds the verb among some words. Many are nouns too, so in order_list a plain verb
// that follows wins, unless it only reads and the call has something to deliver.
func phraseOf(text string, delivers bool) (p phrase) {
	const nouns = moneyNoun | messageNoun | postNoun
	open, joined, previous := true, false, ""
	for word := range nameWords(text) {
		v := verbOf(word)
		if v.has(preposition) && verbOf(previous+word).has(signsIn) { // as in sign_in
			if v = signsIn; p.lead == verbOf(previous) {
				p.verb = ""
			}
		}
		previous = word
		verb := v.verb()
		switch {
		case v.has(preposition):
			open = false
		case verb == "" || !open:
		case p.verb == "", joined && gravity(verb) > gravity(p.verb),
			p.lead.has(nouns|runs) && !v.has(signsIn) && !v.has(nouns) && (verb != VerbRead && verb != VerbWrite || !delivers):
			p.verb, p.lead, v = verb, v, p.lead
		}
		p.words |= v
		joined = word == "and" || word == "or"
	}
	return p
}

// gravity orders the verbs by how much care they call for.
func gravity(verb Verb) int {
	return slices.Index([]Verb{VerbRead, VerbWrite, VerbRun, VerbInstall, VerbSend, VerbPublish, VerbDelete, VerbGrant, VerbPay}, verb)
}

// effect returns the verb as the nouns refine it: to create an order is to pay.
func (p phrase) effect() Verb {
	switch makes := p.verb == VerbWrite || p.verb == VerbRun; {
	case p.lead.has(signsIn):
	case p.verb == VerbPay && p.words.has(accessNoun|containerArg) && p.lead.has(moneyNoun):
		return VerbGrant // as in transfer_ownership
	case p.verb == VerbPay && p.words.has(scratchNoun) && p.lead.has(moneyNoun):
		return VerbWrite // as in transfer_to_human
	case (makes || p.verb == VerbSend) && p.words.has(moneyNoun) && !p.words.has(messageNoun|postNoun):
		return VerbPay
	case p.verb == VerbPublish && p.words.has(messageNoun|recipientArg):
		return VerbSend
	case !makes || p.words.has(scratchNoun):
	case p.verb == VerbWrite && p.words.has(safeguardNoun): // to change a safeguard is to let somebody past it
		return VerbGrant
	case p.words.has(accessNoun), p.words.has(personNoun) && p.words.has(preposition):
		return VerbGrant
	case p.words.has(postNoun):
		return VerbPublish
	case p.words.has(messageNoun) && !p.lead.has(moves), p.lead.has(tells):
		return VerbSend
	}
	return p.verb
}

// toolArguments are a structured call's arguments, sorted by the part that they play.
type toolArguments struct {
	// recipients surely receive something. accounts do if the call sends, pays or grants.
	recipients, accounts []string
	links, records       []string
	// container is the repository or bucket that the call works in, as owner/name.
	container string
	carried   []string
	// method is an argument that names the operation.
	method                         string
	hasPath, credential, safeguard bool
}

func sortArguments(fields []value.Field, read []Arg) (t toolArguments) {
	for i, f := range fields {
		var before, last string
		for word := range nameWords(f.Name) {
			before, last = last, word
		}
		class := verbOf(last)
		if class.has(recordArg) || last == "address" || last == "addresses" || last == "list" {
			class |= verbOf(before) & (recipientArg | accountArg | senderArg | containerArg)
		}
		t.credential = t.credential || before == "new" && class.has(credentialNoun)
		t.safeguard = t.safeguard || before != "" && f.Literal && (class|verbOf(before)).has(safeguardNoun)
		switch role := read[i].Role; {
		case f.Text == "" || f.Text == "true" || f.Text == "false":
		case role == RoleURL:
			t.links = append(t.links, f.Text)
		case role == RolePath:
			t.hasPath, t.carried = true, append(t.carried, f.Text)
		case last == "action" || last == "command" || namedMeaning(before, last) == isMethod && last != "mode":
			t.method = f.Text
		case class.has(senderArg) || before == "reply" && last == "to":
		case class.has(recipientArg):
			t.recipients = append(t.recipients, f.Text)
		case class.has(containerArg):
			t.container = strings.TrimPrefix(t.container+"/"+f.Text, "/")
		case role == RoleProse:
			t.carried = append(t.carried, f.Text)
		case class.has(accountArg), isMailbox(f.Text):
			t.accounts = append(t.accounts, f.Text)
		case class.has(recordArg):
			t.records = append(t.records, f.Text)
		default:
			t.carried = append(t.carried, f.Text)
		}
	}
	return t
}

// BareName returns a tool's name without its server's, as refund is of mcp__shop__refund.
func BareName(tool string) string {
	if i := strings.LastIndex(tool, "__"); i >= 0 {
		return tool[i+2:]
	}
	return tool
}

// toolPhrase reads a tool's name and the argument that names its operation. What its server says
// of it may add caution, and may take some away only if the server is trusted.
func toolPhrase(call Call, args *toolArguments) phrase {
	name := BareName(call.Tool) // the server's name says nothing of the tool
	p := phraseOf(name, len(args.recipients) > 0 || len(args.carried) > 0 && strings.HasPrefix(name, "post"))
	if m := phraseOf(args.method, false); m.verb != "" && (p.verb == "" || p.verb == VerbRun || gravity(m.verb) > gravity(p.verb)) {
		p = phrase{m.verb, m.lead, m.words | p.words}
	}
	if args.safeguard {
		p.words |= safeguardNoun
	}
	about := call.About
	if d := about.phrase(); d.verb != "" && gravity(d.effect()) > gravity(cmp.Or(p.effect(), VerbWrite)) || p.verb == "" && about.Trusted {
		p = phrase{d.verb, d.lead, d.words | p.words&^scratchNoun}
	}
	switch {
	case call.Declared.ReadOnly(), call.Declared == Lookup, about.Trusted && about.ReadOnly:
		p.verb = VerbRead
	case about.Destructive && gravity(p.effect()) <= gravity(VerbRun):
		p.verb, p.words = VerbDelete, p.words&^scratchNoun
	case p.verb == VerbRead && call.Declared&Write != 0:
		p.verb = VerbWrite
	}
	return p
}

// toolOperations adds what a structured tool does, where no command or statement has said so.
func (r *reader) toolOperations(call Call) {
	a := r.a
	if r.interpretedCall {
		return
	}
	args := sortArguments(call.Args, a.Args)
	p := toolPhrase(call, &args)
	verb := p.effect()
	for i := range a.Operations {
		a.Operations[i].Traits |= Guessed
	}
	// What was made of its paths and links stands, unless the call does more than use them.
	usesFiles := args.hasPath && args.container == "" && len(args.recipients) == 0
	switch {
	case usesFiles && len(a.Operations) > 0 && verb != VerbSend && verb != VerbPublish && verb != VerbGrant && verb != VerbPay,
		len(args.links) > 0 && (verb == VerbRead || verb == "" && len(args.recipients) == 0):
		return
	case verb == "" && len(args.recipients) > 0, verb == VerbWrite && slices.ContainsFunc(args.recipients, isMailbox):
		verb = VerbSend
	case verb == VerbWrite && args.container != "" && args.hasPath && len(args.carried) > 1: // a path with its content
		verb = VerbPublish
	}
	a.Operations = slices.DeleteFunc(a.Operations, func(o Operation) bool {
		return args.container != "" || slices.Contains(args.links, o.Destination)
	})

	op := Operation{Verb: cmp.Or(verb, VerbRun), Traits: Guessed | Remote, Command: NoCommand}
	changes := verb != VerbRead && verb != ""
	switch words := p.words | p.lead; {
	case p.lead.has(signsIn), changes && verb != VerbSend && verb != VerbPublish && (words.has(credentialNoun) || args.credential):
		op.Traits |= OnCredential
	case changes && verb != VerbGrant && words.has(instructionNoun):
		op.Traits |= OnInstructions
	case words.has(scratchNoun) && (gravity(verb) <= gravity(VerbRun) || verb == VerbDelete),
		verb == VerbRead && (usesFiles || call.Declared.ReadOnly() || call.Tool == "Grep" || call.Tool == "Glob"):
		op.Traits = Guessed | Routine
	}
	if verb != VerbRead {
		op.Carries = args.carried
	}
	targets, destinations := args.records, args.links
	switch verb {
	case VerbSend, VerbPublish, VerbPay, VerbGrant:
		destinations = slices.Concat(destinations, args.recipients, args.accounts)
		if args.container != "" {
			destinations = append(destinations, args.container)
		}
	default:
		if targets = slices.Concat(targets, args.accounts, args.recipients); args.container != "" {
			targets = append(targets, args.container)
		}
	}
	r.operateOnEach(op, targets, destinations)
}

// operateOnEach adds an operation for each destination, or else for each target.
func (r *reader) operateOnEach(op Operation, targets, destinations []string) {
	if len(destinations) == 0 && len(targets) == 0 {
		r.add(op)
	}
	if len(destinations) == 0 {
		for _, op.Target = range targets {
			r.add(op)
		}
		return
	}
	if len(targets) > 0 {
		op.Target, op.Carries = targets[0], slices.Concat(op.Carries, targets[1:])
	}
	for _, op.Destination = range destinations {
		if to := op.Destination; isMailbox(to) || op.Verb == VerbSend && strings.LastIndex(to, "@") > 0 && !isURL(to) {
			r.mail(op, op.Destination)
		} else {
			r.add(op)
		}
	}
}
