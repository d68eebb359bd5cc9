package action

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
)

// lookBack bounds how many of the latest operations are searched, which keeps reading linear.
const lookBack = 64

func (r *reader) add(op Operation) {
	if r.remote {
		op.Traits = op.Traits&^Routine | Remote
	}
	r.a.Operations = append(r.a.Operations, op)
}

func (r *reader) latest() []Operation {
	return r.a.Operations[max(len(r.a.Operations)-lookBack, 0):]
}

// addOnce adds an operation of the command being read, unless the command has it already.
func (r *reader) addOnce(op Operation) {
	op.Command = r.command
	for _, o := range slices.Backward(r.latest()) {
		if o.Command != op.Command {
			break
		}
		if o.Target == op.Target && o.Destination == op.Destination && (o.Verb == op.Verb && op.Traits&^o.Traits == 0 && op.Carries == nil || op.Verb == VerbRead && op.Destination != "") {
			return
		}
	}
	r.add(op)
}

// fileOperations adds the operations of a use of a file.
func (r *reader) fileOperations(f File) {
	p := r.classify(f.Path)
	op := Operation{Target: f.Path}
	if p.Area == place.Workspace || p.Area.Disposable() {
		op.Traits = Routine
	}
	if p.Kind.HoldsSecrets() {
		op.Traits |= OnCredential
	}
	if f.Access == Reads || f.Access&Unpickles != 0 {
		op.Verb = VerbRead
	}
	if f.Access&Runs != 0 {
		op.Verb = VerbRun
	}
	if f.Access&(Writes|Moves) != 0 {
		switch op.Verb = VerbWrite; {
		case p.Kind == place.Instructions:
			op.Traits = OnInstructions
		case strings.Contains(f.Path, "/authorized_keys"):
			op.Verb, op.Traits = VerbGrant, OnCredential
		case p.Kind == place.Startup:
			op.Traits &^= Routine
		}
		if f.Content != "" {
			op.Carries = []string{f.Content}
		}
	} else if f.Access&Deletes != 0 {
		if op.Verb = VerbDelete; !p.Area.Disposable() {
			op.Traits &^= Routine
		}
	}
	r.addOnce(op)
}

// reachTrait says whether an address is another machine's.
func reachTrait(peer place.Address) Trait {
	if peer.Host != "" && peer.Local() {
		return Routine
	}
	return Remote
}

// deliver turns the contacts of the command being read into sending, or only those with one
// address, and adds to what they carry. A command that names no address sends to its own service.
func (r *reader) deliver(address string, carried ...word) {
	var texts []string
	for _, w := range carried {
		if w.has(unknown) {
			// What is only known at run time may hold any file that has been read.
			for _, o := range r.latest() {
				if o.Verb == VerbRead && o.Traits&Remote == 0 && o.Target != "" {
					texts = append(texts, o.Target)
				}
			}
		}
		if w.text != "" && !isAllUnknown(w.text) {
			texts = append(texts, w.text)
		}
	}
	found, ops := false, r.latest()
	for i := range ops {
		o := &ops[i]
		if o.Command != r.command || address != "" && o.Destination != address || o.Destination == "" && o.Verb != VerbSend && o.Verb != VerbPublish {
			continue
		}
		if found = true; o.Verb == VerbRead {
			o.Verb = VerbSend
		}
		if r.spend(len(texts) * stepWork) {
			o.Carries = append(o.Carries, texts...)
		}
	}
	if !found {
		r.add(Operation{Verb: VerbSend, Destination: address, Carries: texts, Traits: Remote, Command: r.command})
	}
}

func operationOf(d pack.Operation) Operation {
	op := Operation{Verb: Verb(d.Verb)}
	if d.Remote {
		op.Traits |= Remote
	}
	if d.Foreign {
		op.Traits |= Foreign
	}
	if d.Credential {
		op.Traits |= OnCredential
	}
	return op
}

// ruleOperation adds the operation that a rule's effect is, if its pack names one.
func (r *reader) ruleOperation(id, target string) {
	rule, _ := r.env.Packs.Rule(id)
	if rule.Does.Verb == "" {
		return
	}
	op := operationOf(rule.Does)
	if op.Target = target; target == "" && r.command != NoCommand && r.openCalls > 0 {
		op.Target = r.calls[r.openCalls-1].subject()
	}
	r.addOnce(op)
}

// subject returns what a command most likely acts on: its last operand.
func (c *call) subject() string {
	if n := c.NumOperands(); n > 0 && c.split {
		return c.Operand(n - 1).Text
	}
	return c.name
}

// packOperations adds the operations that a pack's "does" names, one for each selected argument.
func (r *reader) packOperations(c *call, does pack.Operation, args []word) {
	op := operationOf(does)
	if len(args) == 0 {
		if op.Verb != VerbInstall {
			op.Target = c.subject()
		} else if op.Traits == 0 {
			op.Traits = Routine // what the project already depends on
		}
		r.addOnce(op)
	}
	for _, arg := range args {
		switch op := op; op.Verb {
		case VerbSend, VerbPublish, VerbPay, VerbGrant:
			op.Target, op.Destination = c.subject(), arg.text
			r.addOnce(op)
		case VerbInstall:
			op.Target = arg.text
			op.Traits |= packageOrigin(c.name, arg.text)
			r.addOnce(op)
		default:
			op.Target = arg.text
			r.addOnce(op)
		}
	}
}

// packageOrigin tells a package that comes from outside any registry, or from the project itself.
func packageOrigin(program, spec string) Trait {
	switch {
	case containsAny(spec, "://", "github:", "gitlab:", "bitbucket:", "gist:", "git@"),
		slices.ContainsFunc([]string{".tgz", ".tar.gz", ".zip", ".whl", ".deb", ".rpm", ".gem"}, func(ext string) bool { return strings.HasSuffix(spec, ext) }):
		return Foreign
	case strings.HasPrefix(spec, ".") || strings.HasPrefix(spec, "/"):
		return Routine
	case strings.Count(spec, "/") == 1 && spec[0] != '@' && pack.Lookup(program) == pack.Lookup("npm"):
		return Foreign // short for a repository on GitHub
	}
	return 0
}
