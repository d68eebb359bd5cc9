package secrets

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	address "github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/secrets/label"
	"github.com/sentinel/sentinel/internal/verdict"
)

// A destination is where a call's arguments go, as its operations tell.
type destination struct{ *action.Action }

func (d destination) does(is func(action.Operation) bool) bool {
	return slices.ContainsFunc(d.Operations, is)
}

func isRemote(host string) bool { return !address.ParseAddress(host).Local() }

func leaves(op action.Operation) bool { return op.Traits&action.Remote != 0 }

// onCredential reports whether op signs in or stores a credential, so that taking one is its job.
func onCredential(op action.Operation) bool {
	return op.Traits&action.OnCredential != 0 && op.Verb != action.VerbRead
}

// isMessage reports whether op passes text on to people or to the public. A command's request to a server does not.
func isMessage(op action.Operation) bool {
	mailbox := strings.Contains(op.Destination, "@") && !strings.ContainsAny(op.Destination, ":/")
	return leaves(op) && (op.Verb == action.VerbPublish && len(op.Carries) > 0 ||
		op.Verb == action.VerbSend && (op.Command == action.NoCommand || mailbox))
}

func (d destination) tells() bool { return d.does(isMessage) }

// isLocal reports whether nothing shows that the call's arguments leave this machine.
// Handing a credential to a program or a file here is everyday work.
func (d destination) isLocal() bool {
	switch {
	case slices.ContainsFunc(d.Hosts, isRemote), len(d.Commands) > 0 && d.tells():
		return false
	case len(d.Hosts) > 0:
		return len(d.Commands) > 0 || !d.does(func(op action.Operation) bool { return isMessage(op) && isRemote(op.Destination) })
	case d.Kind&action.Outbound != 0:
		return false
	case len(d.Commands) > 0:
		return !slices.ContainsFunc(d.Commands, func(c action.Command) bool { return slices.ContainsFunc(c.Args, isMessageFlag) })
	}
	return !d.does(leaves) && slices.ContainsFunc(d.Files, func(f action.File) bool { return f.Access&action.Writes != 0 })
}

// argumentUses returns a function that says how a structured tool uses one of its arguments.
func (d destination) argumentUses() func(action.Arg) use {
	if len(d.Commands) > 0 {
		return func(action.Arg) use { return use{} }
	}
	tells := len(d.Hosts) == 0 && d.tells()
	searches := d.does(func(op action.Operation) bool { return op.Verb == action.VerbRead && leaves(op) })
	described := slices.ContainsFunc(d.Args, func(arg action.Arg) bool { return describedAs(arg.Name, arg.Value) != "" })
	return func(arg action.Arg) (u use) {
		switch name := strings.ToLower(arg.Name); {
		case labelOf(arg.Name) != label.None:
		case tells, name == "message", name == "subject", name == "comment", name == "title":
			u.published = true
		case name == "query" || name == "q":
			u.searched = searches
		case described && holdsValue(name):
			u.place = named
		}
		return u
	}
}

// judge returns the verdict on sending u, and the words for where it would go.
func (d destination) judge(u use) (verdict.Verdict, string) {
	// A credential is certain where it can't be an ordinary word, a link's signature or a shared test value.
	certain := u.issuer != nil && (!u.issuer.is(jwt) || u.held) || u.record.is(unmistakable)
	leak := verdict.Review
	if certain || u.held && u.encoded {
		leak = verdict.Block
	}
	switch {
	case !u.held && u.issuer == nil && (!isRandom(u.secret) || u.place == inQuery), !u.held && u.issuer.is(jwt) && u.place == inQuery:
		return verdict.None, ""
	case u.published:
		return leak, "in the text of a message"
	case slices.ContainsFunc(d.Hosts, isRemote):
		return d.judgeHosts(u, leak)
	case u.searched:
		return leak, "in a search"
	case len(d.Commands) > 0 && d.tells() && !d.staysLocal(u):
		return leak, "in a message"
	case u.place >= named, d.does(onCredential):
		return verdict.None, ""
	case len(d.Commands) > 0 && (d.Kind&action.Outbound == 0 || d.staysLocal(u)):
		return verdict.None, "" // a program of this machine's
	case len(d.Commands) == 0 && d.Kind&action.Outbound != 0:
		return leak, "to an outbound tool that does not ask for one"
	}
	return verdict.Review, "to a destination that is not known"
}

func (d destination) judgeHosts(u use, leak verdict.Verdict) (verdict.Verdict, string) {
	remote := slices.DeleteFunc(slices.Clone(d.Hosts), func(host string) bool { return !isRemote(host) })
	foreign := slices.DeleteFunc(slices.Clone(remote), u.belongsAt)
	if len(foreign) == 0 || d.staysLocal(u) {
		return verdict.None, ""
	}
	// Only the registrable domain is named, as the labels before it can carry the credential.
	where := "to " + domainOf(foreign[0]) + ", where it is not known to belong"
	anyHost := u.issuer == nil || u.issuer.selfHosted
	switch {
	case anyHost && !u.held && (u.place == signIn || u.place == named && (len(d.Commands) == 0 || u.issuer.is(jwt))):
		return verdict.None, ""
	case len(foreign) < len(remote), anyHost && u.place == signIn:
		// It may well go only to the right host, or sign in where it should.
		return verdict.Review, where
	}
	return leak, where
}

// belongsAt reports whether host issued the credential, or was configured together with it.
func (u use) belongsAt(host string) bool {
	if u.issuer != nil && u.issuer.accepts(host) {
		return true
	}
	if !u.held {
		return false
	}
	s := siteOf(host)
	anyHost := u.issuer == nil || u.issuer.selfHosted
	return s == u.record.Origin || anyHost && u.place != loose && slices.Contains(u.record.Beside[:], s)
}

// staysLocal reports whether a script only puts the credential in a variable or a file,
// whatever else it does on the network.
func (d destination) staysLocal(u use) bool {
	if len(d.Commands) == 0 || u.encoded {
		return false
	}
	holds := func(text string) bool { return strings.Contains(text, u.secret) }
	saved := !readsFiles(d.Action) && slices.ContainsFunc(d.Files, func(f action.File) bool { return holds(f.Content) })
	for i, c := range d.Commands {
		if slices.ContainsFunc(c.Args, holds) &&
			(!saved || c.Open || d.does(func(op action.Operation) bool { return op.Command == i && op.Verb != action.VerbWrite })) {
			return false
		}
	}
	if d.does(func(op action.Operation) bool { return leaves(op) && slices.ContainsFunc(op.Carries, holds) }) {
		return false
	}
	// Text that is fed to a program's input is in no command's arguments.
	return saved || u.place == named && !slices.ContainsFunc(d.Args, func(arg action.Arg) bool {
		return strings.Contains(arg.Value, "<<") || arg.Role == action.RoleCode
	})
}

func (d destination) takesCredentials(command int) bool {
	return d.does(func(op action.Operation) bool { return op.Command == command && onCredential(op) })
}

func isMessageFlag(arg string) bool {
	if !strings.HasPrefix(arg, "--") {
		return false
	}
	name, _, _ := strings.Cut(arg[2:], "=")
	return slices.Contains([]string{"body", "message", "title", "subject", "comment", "notes", "description"}, name)
}
