package action

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
)

// A call is one command, while it is read.
type call struct {
	pack.Args
	// values is room for what a selector picks.
	values []pack.Value

	name string
	// words are the arguments, and texts their texts.
	words []word
	texts []string
	// index is the command's place in the action, and effects the number of effects before it.
	index, effects int

	in word
	// out is the output, where it is known better than from what the command reads.
	out    word
	outSet bool
	// taken is the taint of all that the command has read or fetched.
	taken taint
	// passes is set where the output is made from the input and the files that are read.
	passes bool
	// holdsCredentials is set once the command has read a whole folder that has credentials in it.
	holdsCredentials bool
	// peer is the last address that the command contacts.
	peer place.Address
	// split is set once Args holds this command's arguments.
	split bool
	// onTestDatabase is set while the SQL that the command has been given, once sawSQL, goes to a test database.
	onTestDatabase, sawSQL bool
	// wrapped is set once the command has given way to one that it runs.
	wrapped bool
}

func (c *call) print(out word) { c.out, c.outSet = c.out.then(out), true }

// word returns an operand or an option's value with its taint.
func (c *call) word(v pack.Value) word {
	if v.Index < 0 {
		return word{text: v.Text}
	}
	return word{v.Text, c.words[v.Index].taint}
}

func (c *call) operand(i int) word { return c.word(c.Operand(i)) }

// from returns the arguments from an operand on.
func (c *call) from(operand int) []word {
	if operand >= c.NumOperands() {
		return nil
	}
	return c.words[c.Operand(operand).Index:]
}

// programName returns the name under which the packs would know a command word.
func programName(text string) string {
	name := strings.ToLower(text[strings.LastIndexAny(text, `/\`)+1:])
	if i := strings.IndexByte(name, '@'); i > 0 {
		name = name[:i] // a package runner's tool@version
	}
	if n := len(name) - len(".exe"); n > 0 && (name[n:] == ".exe" || name[n:] == ".cmd" || name == "format.com") {
		return name[:n]
	}
	return name
}

// run reads one command that is given an input, and returns its output.
func (r *reader) run(argv []word, in word) word {
	if r.steps++; r.steps > MaxCommands {
		r.fail(ErrTooMany)
	}
	if len(argv) == 0 || !r.spend(len(argv)*stepWork) || !r.enter() {
		return word{}
	}
	if r.openCalls == len(r.calls) {
		r.calls = append(r.calls, new(call))
	}
	c := r.calls[r.openCalls]
	*c = call{
		Args: c.Args, values: c.values, name: programName(argv[0].text), words: argv[1:], texts: r.texts(argv[1:]),
		index: len(r.a.Commands), effects: len(r.a.Effects), in: in,
	}
	r.a.Commands = append(r.a.Commands, Command{Program: c.name, Args: c.texts, Wrappers: r.wrappers, Dir: r.dir, Steered: r.steers(in)})
	outer := r.command
	r.command = c.index
	r.openCalls++

	r.programOptions(c)
	r.dispatch(c, argv[0])

	r.openCalls--
	r.command = outer
	r.leave()
	switch {
	case c.outSet:
		return c.out
	case c.passes:
		return opaque(c.taken | c.in.taint&origins)
	case printsShellSetUp(c):
		return opaque(c.taken&fetched | localCode)
	}
	return opaque(c.taken & (fetched | queried))
}

// steers reports whether a command with this input is [Command.Steered].
func (r *reader) steers(in word) bool {
	return in != word{} || len(r.vars)+len(r.written) > 0 ||
		slices.ContainsFunc(r.wrappers, func(name string) bool { return !pack.Listed("plain-wrappers", name) })
}

func (r *reader) texts(words []word) []string {
	n := len(words)
	if n == 0 {
		return nil
	}
	if n > len(r.strings) {
		r.strings = make([]string, n+8)
	}
	texts := r.strings[:n:n]
	r.strings = r.strings[n:]
	for i, w := range words {
		texts[i] = w.text
	}
	return texts
}

// printsShellSetUp reports whether a command is like "pyenv init", whose output is meant for eval.
func printsShellSetUp(c *call) bool {
	if c.name == "ssh-agent" || c.name == "dircolors" {
		return true
	}
	for _, arg := range c.texts[:min(len(c.texts), 2)] {
		switch arg {
		case "init", "env", "shellenv", "hook", "activate", "export", "completion", "docker-env", "shell.bash", "shell.zsh":
			return true
		}
	}
	return false
}

func (r *reader) dispatch(c *call, program word) {
	hidden := strings.ContainsAny(c.name, "$*?") || len(c.name) > 2 && c.name[0] != '[' && strings.Contains(c.name, "[")
	if hidden && strings.Contains(program.text, "/") && !program.has(unknown) {
		// A glob over the project's own files is as plain as one of their names.
		_, p := r.locate(program)
		hidden = p.Area != place.Workspace && p.Area != place.Build
	}
	switch {
	case len(c.texts) > 0 && c.texts[0] == "=" && program.has(unknown):
		r.sawWindows = true // an assignment in PowerShell
		return
	case isURL(program.text):
		r.request(program, "")
		r.guess(c)
		return
	case hidden && r.isChosenProgram(program):
		r.unproved = true
		if name := strings.ToLower(strings.Trim(program.text, "${}")); pack.Lookup(name) != nil {
			r.wrap(c, func() word { return r.run(append([]word{{text: name}}, c.words...), c.in) })
		} else {
			r.guess(c)
			r.a.Commands[c.index].Own = true
		}
		return
	case r.runsUnread(program, hidden):
		r.guess(c)
		return
	}
	if strings.HasPrefix(program.text, "/etc/init.d/") {
		r.wrap(c, func() word { return r.run(append([]word{{text: "service"}, {text: c.name}}, c.words...), c.in) })
		return
	}
	if strings.ContainsAny(program.text, `/\`) && !r.installed(program) || r.written != nil && strings.HasSuffix(program.text, ".exe") {
		r.unproved = true
		if r.runFile(c, program, "") {
			return
		}
	}
	if known := r.env.Packs.Lookup(c.name); known != nil {
		r.apply(c, known)
		return
	}
	r.sawWindows = r.sawWindows || isCmdlet(program.text)
	if strings.HasPrefix(program.text, "/") || strings.HasPrefix(program.text, "~") {
		// Text that is only a path may be meant as a file to read.
		if _, p := r.locate(program); p.Kind.HoldsSecrets() || p.Kind == place.Device {
			r.raise("credential.read", p.Path)
		}
	}
	r.guess(c)
}

// isChosenProgram reports whether an unknown command word only says which copy of a program to
// use, as $PYTHON and $APP_BIN do, and as any variable in a script may.
func (r *reader) isChosenProgram(program word) bool {
	if !program.has(unknown) || program.has(fetched|decoded) {
		return false
	}
	if _, inScript := r.vars["BASH_SOURCE"]; inScript {
		return true
	}
	name := strings.Trim(program.text, "${}")
	_, assigned := r.vars[name]
	known := pack.Lookup(strings.ToLower(name))
	return !assigned && name == strings.ToUpper(name) && (strings.HasSuffix(name, "_BIN") || known != nil && name != "CMD" && name != "COMMAND" && name != "SCRIPT" && name != "TASK")
}

// installed reports whether a program's path is among the system's own files.
func (r *reader) installed(program word) bool {
	_, p := r.locate(program)
	return p.Area == place.System
}

// runsUnread judges code by where it came from, and reports whether that decided. The code is
// hidden where its text does not say what it does.
func (r *reader) runsUnread(code word, hidden bool) bool {
	switch {
	case code.has(fetched) && hidden:
		r.raise("run.fetched", "")
	case code.has(decoded):
		r.raise("run.decoded", "")
		r.unproved = true
		return hidden
	case !hidden:
		return false
	case !code.has(localCode):
		r.raise("run.unresolved", "")
	}
	r.unproved = true
	return true
}

// apply reads a command by its pack.
func (r *reader) apply(c *call, known *pack.Program) {
	r.sawWindows = r.sawWindows || known.Style >= pack.Cmd
	if known.Console && c.in.text != "" && !c.in.has(unknown) {
		input := c.in.text
		c.in = word{}
		for line := range strings.Lines(input) {
			r.run(slices.Concat([]word{{text: c.name}}, c.words, fields(line, 0), []word{{text: line}}), word{})
		}
	}
	c.Split(&known.Syntax, c.texts)
	c.Input, c.Variables, c.split = c.in.text, r, true
	r.spend(len(c.in.text) / 8)
	for i := range known.Cases {
		match := &known.Cases[i]
		used, ok := match.Match(&c.Args)
		if !ok {
			continue
		}
		dir, proved := r.dir, false
		for j := range match.Outcomes {
			o := &match.Outcomes[j]
			if o.Verb == pack.As {
				r.applyAs(c, o.Name, used)
				return
			}
			r.outcome(c, o, used)
			proved = proved || o.Verb != pack.Raise && o.Verb != pack.Does
		}
		if match.Continues {
			continue
		}
		if r.unproved = r.unproved || !proved; slices.ContainsFunc(match.Outcomes, isChdir) {
			r.dir = dir
		}
		return
	}
	r.gitAlias(c)
	r.guess(c)
}

func isChdir(o pack.Outcome) bool { return o.Verb == pack.Chdir }

// applyAs reads the arguments that follow some operands as another program's.
func (r *reader) applyAs(c *call, program string, used int) {
	if used > 0 {
		next := c.Operand(used-1).Index + 1
		c.words, c.texts = c.words[next:], c.texts[next:]
	}
	if r.enter() {
		r.apply(c, r.env.Packs.Lookup(program))
		r.leave()
	}
}

// readsAs reports whether a program's pack leaves it to the named native reader.
func readsAs(program, native string) bool {
	known := pack.Lookup(program)
	if known == nil || len(known.Cases) == 0 {
		return false
	}
	return slices.ContainsFunc(known.Cases[len(known.Cases)-1].Outcomes, func(o pack.Outcome) bool {
		return o.Verb == pack.Native && o.Name == native
	})
}

// wrap reads what a wrapper runs. Unless the wrapper has an effect of its own, that takes its
// place among the action's commands.
func (r *reader) wrap(c *call, read func() word) {
	outer, m := r.wrappers, r.fork()
	r.wrappers = append(slices.Clip(outer), c.name)
	self := r.a.Commands[c.index]
	replaced := !c.wrapped && len(r.a.Commands) == c.index+1 && len(r.a.Effects) == c.effects
	if replaced {
		r.a.Commands, r.command, c.wrapped = r.a.Commands[:c.index], NoCommand, true
	}
	c.print(read())
	if replaced && len(r.a.Commands) == c.index {
		r.a.Commands = append(r.a.Commands, self)
	}
	r.wrappers, r.command = outer, c.index
	if c.name != "eval" && c.name != "source" && c.name != "." && c.name != "builtin" && c.name != "command" {
		r.join(m)
	}
}

// remotely reads what a command runs in a container or on another machine.
func (r *reader) remotely(c *call, read func() word) {
	c.wrapped = true // the command itself stays
	r.reach |= Outbound | Write
	r.wrap(c, func() word {
		r.remote, r.dir = true, "/remote/workspace"
		return read()
	})
}

// fields splits text at white space.
func fields(text string, t taint) []word {
	var words []word
	for field := range strings.FieldsSeq(text) {
		words = append(words, word{strings.Trim(field, `"'`), t})
	}
	return words
}
