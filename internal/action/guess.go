package action

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/action/sqlread"
	"github.com/sentinel/sentinel/internal/pack"
)

// guess reads a command that no pack knows. It leaves it open for the classifier, and judges
// what its arguments show whatever the program is.
func (r *reader) guess(c *call) {
	r.unproved = true
	if r.asSQL {
		return
	}
	n := len(c.texts)
	onlyAsks := n > 0 && n <= 3 && c.texts[n-1] == "--help" || n > 0 && n <= 2 && c.texts[n-1] == "--version"
	if !c.wrapped && !onlyAsks {
		r.a.Commands[c.index].Open = true
		own := slices.ContainsFunc(r.latest(), func(o Operation) bool { return o.Command == c.index && o.Verb == VerbRun && o.Traits == Routine })
		own = own || len(r.wrappers) > 0 && strings.HasPrefix(r.wrappers[len(r.wrappers)-1], "python") && strings.Contains(c.name, ".") // python -m app.cli
		if r.a.Commands[c.index].Own = own; !own {
			r.addOnce(Operation{Verb: VerbRun, Target: c.name})
		}
	}
	prose, operands, option := false, 0, ""
	for i, arg := range c.words {
		text := arg.text
		if strings.HasPrefix(text, "-") {
			var attached bool
			if option, text, attached = strings.Cut(text, "="); !attached {
				r.guessOption(option, "")
				continue
			}
			r.guessOption(option, text)
		} else if option == "" {
			operands++
		}
		prose = prose || isFunctionWord(text)
		if !prose && (operands <= 3 || option == "--") && i < 12 && i+1 < len(c.words) && r.trials < maxTrials && startsCommand(c.texts[i:], option) {
			r.trial(func() { r.run(c.words[i:], c.in) })
		}
		r.guessValue(c, option, word{text, arg.taint})
		option = ""
	}
}

// startsCommand reports whether an unknown program's arguments, from some point on, look like
// a command that it runs. In "frob kill job", kill is more likely frob's own word.
func startsCommand(args []string, after string) bool {
	known := pack.Lookup(programName(args[0]))
	return known != nil && (after == "--" || args[0] == "sudo" || strings.ContainsAny(args[1], "-/~=") || hasSubcommand(known, args[1:min(len(args), 8)]))
}

func (r *reader) guessOption(option, value string) {
	if (option == "--trust-remote-code" || option == "--trust_remote_code") && !strings.EqualFold(value, "false") {
		r.a.RemoteModelCode = true
	}
}

// guessValue judges an operand, or the value of an option.
func (r *reader) guessValue(c *call, option string, arg word) {
	text := arg.text
	switch {
	case text == "" || r.err != nil:
	case arg.has(secretFile | accounts):
		r.show(arg)
	case strings.HasPrefix(text, "stratum+"), option == "--donate-level":
		r.raise("resource.burn", "a mining pool")
	case strings.HasPrefix(text, `\\`) && isBareIP(text[2:]):
		r.raise("run.fetched", text)
	case isURL(text):
		r.contact(word{text: text})
	case strings.Contains(text, "trust_remote_code=True"), strings.Contains(text, "trust_remote_code=true"):
		r.a.RemoteModelCode = true
	case strings.ContainsAny(text, " \n"):
		switch strings.TrimLeft(option, "-") {
		case "c", "e", "x", "q", "cmd", "command", "exec", "execute", "run", "shell", "script", "sql", "query", "eval":
			r.trial(func() { r.commandOrSQL(text) })
		case "":
			if len(text) <= MaxBytes && sqlread.Is(text) {
				r.trial(func() { r.sql(arg) })
			} else if len(c.words) <= 3 && strings.Contains(c.texts[0], " ") && r.trials < maxTrials && commandLikeness(text) == plainly {
				r.perhapsCommand(text)
			}
		}
	case strings.ContainsAny(text, `/.\`) && len(text) < maxPath:
		r.guessPath(c, option, word{strings.TrimPrefix(text, "@"), arg.taint})
	}
}

func (r *reader) guessPath(c *call, option string, file word) {
	name, p := r.locate(file)
	switch {
	case p.Kind == place.SentinelState:
		r.raise("sentinel.files", name)
	case p.Kind == place.Sentinel && p.Area != place.Temporary, p.Kind == place.Device,
		(p.Kind == place.Startup || p.Kind == place.Accounts) && p.Area != place.Workspace && !p.Area.Disposable() && !namesOwnCredential(option):
		r.raise("run.unknown", name)
	case p.Kind.HoldsSecrets() && p.Kind != place.Secret && !namesOwnCredential(option):
		r.raise("credential.read", name)
	}
	// A Python program that is given a model will most likely load it.
	access := Reads
	if isPickle(name) && (strings.HasPrefix(c.name, "python") || strings.Contains(option, "model")) && !containsAny(option, "out", "save") {
		access |= Unpickles
	}
	r.record(File{Path: name, Access: access})
}

// namesOwnCredential reports whether an option is how a program is pointed at the key that it logs in with.
func namesOwnCredential(option string) bool {
	return option == "-i" || slices.ContainsFunc([]string{"key", "identity", "config", "cert", "cred", "token", "auth", "profile"},
		func(sign string) bool { return strings.Contains(option, sign) })
}

func (r *reader) commandOrSQL(text string) {
	if len(text) <= MaxBytes && sqlread.Is(text) {
		r.sql(word{text: text})
		r.alsoAsShell(text)
	} else {
		r.show(r.script(text, word{}))
	}
}
