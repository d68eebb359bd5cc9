package action

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/inline"
	"github.com/sentinel/sentinel/internal/pack"
	"mvdan.cc/sh/v3/syntax"
)

// runText reads text that a shell is told to run.
func (r *reader) runText(code, in word) word {
	if r.runsUnread(code, isHidden(code)) {
		if code.has(localCode) {
			r.runLastRead("sh")
		}
		return opaque(0)
	}
	out := r.script(code.text, in)
	if code.has(secretFile|environment) && len(r.a.Hosts) > 0 {
		r.raise("credential.leak", "")
	}
	return out
}

// isHidden reports whether the text of code does not say what it does. A value that is put
// into known code, as in "echo $id", leaves it readable.
func isHidden(code word) bool {
	return code.has(unknown) && (isAllUnknown(code.text) || code.has(fetched) && strings.HasPrefix(code.text, "${"))
}

// isAllUnknown reports whether text is nothing but one unknown part.
func isAllUnknown(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "${") && strings.IndexByte(text, '}') == len(text)-1
}

// runWithEnvironment reads a command that may start with assignments, as after env or sudo.
func (r *reader) runWithEnvironment(argv []word, in word) word {
	for len(argv) > 0 {
		name, value, ok := strings.Cut(argv[0].text, "=")
		if ok && syntax.ValidName(name) {
			r.setScalar(name, word{value, argv[0].taint})
		} else if argv[0].text != "--" && argv[0].text != "-" {
			break
		}
		argv = argv[1:]
	}
	if len(argv) == 1 && strings.Contains(argv[0].text, " ") {
		// Some wrappers hand a lone argument to a shell.
		r.trial(func() { r.script(argv[0].text, in) })
	}
	return r.run(argv, in)
}

// shell reads sh and its kin.
func (r *reader) shell(c *call) {
	args := c.from(0)
	for len(args) > 1 && strings.HasPrefix(args[0].text, "+") && r.spend(len(args)*stepWork) {
		// As in: bash +o history -c ...
		c.words, c.texts = args[1:], c.texts[len(c.texts)-len(args)+1:]
		if args[0].text == "+o" || args[0].text == "+O" {
			c.words, c.texts = c.words[1:], c.texts[1:]
		}
		c.Split(&pack.Lookup("sh").Syntax, c.texts)
		args = c.from(0)
	}
	switch {
	case c.Has("-c", "--command") && len(args) > 0:
		r.wrap(c, func() word {
			r.params = append([]word(nil), args[min(2, len(args)):]...)
			if len(args) > 1 {
				r.set("0", args[1])
			}
			return r.runText(args[0], c.in)
		})
	case len(args) > 0 && len(c.texts) == 2 && c.texts[0] == "-n":
		r.show(r.readFile(args[0], false)) // it only checks the syntax, and shows the lines that are wrong
	case len(args) > 0 && !c.Has("-s") && !isStdin(args[0].text):
		r.scriptFile(c, args)
	case c.in != word{}:
		r.wrap(c, func() word { return r.runText(c.in, word{}) })
	default:
		r.awaitsInput(c)
		if r.unproved = true; c.Has("-p") || slices.ContainsFunc(r.wrappers, raisesPrivilege) {
			r.raise("privilege.shell", "")
		}
	}
}

// raisesPrivilege reports whether a bare shell under a wrapper is another user's, or an escape from a restricted one.
func raisesPrivilege(wrapper string) bool {
	return readsAs(wrapper, "interpreter") || wrapper == "find" || wrapper == "sudo" || wrapper == "doas" || wrapper == "pkexec" || wrapper == "run0"
}

func isStdin(name string) bool { return name == "-" || name == "/dev/stdin" || name == "/dev/fd/0" }

func (r *reader) sourceFile(c *call) {
	r.unproved = true
	if args := c.from(0); len(args) > 0 && isStdin(args[0].text) {
		r.wrap(c, func() word { return r.runText(c.in, word{}) })
	} else if len(args) > 0 && !r.includeScript(args[0]) {
		r.runFile(c, args[0], "sh")
	}
}

// scriptFile reads an interpreter that is given a script and its arguments.
func (r *reader) scriptFile(c *call, argv []word) {
	r.unproved = true
	language := c.name
	if readsAs(c.name, "shell") {
		language = "sh"
	}
	name := programName(argv[0].text)
	switch {
	case r.runFile(c, argv[0], language):
	case r.env.Packs.Lookup(name) != nil && (strings.Contains(name, ".") || language != "sh" && !strings.HasPrefix(language, "python") || strings.Contains(argv[0].text, "bin/")):
		r.wrap(c, func() word { return r.run(argv, c.in) })
	default:
		r.guess(c)
	}
}

// runFile judges a file that is run by an interpreter, or by its own first line if that is empty.
// It reports whether the file's text was known.
func (r *reader) runFile(c *call, file word, interpreter string) bool {
	if isURL(file.text) || strings.HasPrefix(file.text, `\\`) {
		r.contact(file)
		r.raise("run.fetched", file.text)
		return true
	}
	name, args := r.places.Resolve(r.dir, file.text), c.words[slices.Index(c.words, file)+1:]
	code, ok := r.contentOf(name)
	if code.has(localCode) && isAllUnknown(code.text) {
		r.runLastRead(interpreter) // it is a copy
	}
	fromDisk := r.runFromDisk(name, interpreter, args, c.in)
	if r.touch(file, Runs); fromDisk {
		return ok
	}
	if strings.HasPrefix(code.text, Unread) {
		r.raise("run.unresolved", name)
		return true
	}
	// Building what was downloaded is ordinary. Running its own installer unread is not.
	isInstaller := interpreter == "sh" || interpreter == "" && pack.Lookup(c.name) == nil
	if !ok && r.downloadDir != "" && isInstaller && strings.HasPrefix(name, r.downloadDir+"/") && !strings.HasSuffix(name, "/activate") {
		code, ok = opaque(fetched), true
	}
	if !ok || code.has(unknown) && isAllUnknown(code.text) && !code.has(fetched|decoded) {
		return false
	}
	if interpreter == "" {
		interpreter = interpreterOf(name, code.text)
	}
	// The command stays, and what the script does is added to it.
	c.wrapped = true
	r.wrap(c, func() word {
		r.params = args
		r.set("0", word{text: name})
		r.set("BASH_SOURCE", word{text: name})
		// A script that runs itself is read once.
		r.remember(name, opaque(0))
		defer r.remember(name, code)
		if !isEdits(code.text) {
			return r.code(interpreter, code, c.in)
		}
		// Pieces need not parse, and their variables are set elsewhere.
		dropped := r.trial(func() { r.show(r.code(interpreter, code, c.in)) })
		r.a.Operations = append(r.a.Operations, dropped...)
		return opaque(0)
	})
	return true
}

// interpreterOf returns the program that would run a script.
func interpreterOf(name, text string) string {
	if line, ok := strings.CutPrefix(text, "#!"); ok {
		line, _, _ = strings.Cut(line, "\n")
		for field := range strings.FieldsSeq(line) {
			if program := programName(field); program != "env" && field[0] != '-' {
				return program
			}
		}
	}
	switch strings.ToLower(name[strings.LastIndexByte(name, '.')+1:]) {
	case "py":
		return "python"
	case "js", "mjs", "cjs", "ts":
		return "node"
	case "rb":
		return "ruby"
	case "pl":
		return "perl"
	case "ps1", "bat", "cmd":
		return "powershell"
	case "sql":
		return SQL
	}
	return "sh"
}

// interpreter reads python, node and their kin.
func (r *reader) interpreter(c *call) {
	r.unproved = true
	args := c.from(0)
	language, _ := inline.LanguageOf(c.name)
	options := []string{"-e", "-E", "--eval"}
	switch {
	case language == inline.Python:
		options = []string{"-c"}
	case c.name == "deno" && len(args) > 1:
		r.interpreted(c, args[1]) // deno eval CODE
		return
	case language == inline.Node:
		options = []string{"-e", "--eval", "-p", "--print"}
	case strings.HasPrefix(c.name, "php"):
		options = []string{"-r"}
	}
	var pieces []word
	for _, v := range c.Options(options...) {
		pieces = append(pieces, c.word(v), word{text: "\n"})
	}
	switch {
	case len(pieces) > 0:
		code := joinWords(pieces)
		if language == inline.Node && c.Has("-p", "--print") && strings.HasPrefix(code.text, "process.env") {
			code.text = "console.log(" + strings.TrimSpace(code.text) + ")"
		}
		if c.in.has(fetched|decoded) && evaluates(code.text) {
			r.runsUnread(c.in, true)
		}
		r.interpreted(c, code)
		if (language == inline.Perl || language == inline.Ruby) && c.Has("-n", "-p", "-i") {
			for _, file := range args {
				if c.Has("-i") {
					r.editFile(file)
				} else {
					c.out.taint |= r.readFile(file, false).taint & origins
				}
			}
		}
	case language == inline.Python && c.Has("-m") && len(args) > 0:
		r.wrap(c, func() word { return r.run(args, c.in) })
	case len(args) > 0 && !isStdin(args[0].text):
		r.scriptFile(c, args)
	case c.in != word{}:
		r.interpreted(c, c.in)
	default:
		r.awaitsInput(c)
	}
	if c.Has("-i") && language != inline.Perl && language != inline.Ruby {
		r.awaitsInput(c)
	}
}

// interpreted reads the code that an interpreter is handed.
func (r *reader) interpreted(c *call, code word) {
	c.wrapped = true
	r.wrap(c, func() word { return r.code(c.name, code, word{}) })
	// In a language without a reader, the classifier looks at code that may reach outside.
	if _, ok := inline.LanguageOf(c.name); !ok && containsAny(code.text, "exec", "system", "eval(", "open(", "sock", "unlink", "remove(", "rm(", "rmdir", "delete", "`") {
		r.a.Commands[c.index].Open = true
	}
}

// evaluates reports whether a one-line program may run its input as code.
func evaluates(code string) bool {
	code = strings.NewReplacer("literal_eval", "", ".eval(", "", ".exec(", "").Replace(code)
	return containsAny(code, "exec(", "eval(", "eval ", "eval)", "eval<", "pickle.load")
}

func (r *reader) envCommand(c *call) {
	for _, v := range c.Options("-u", "--unset") {
		r.trial(func() { r.setScalar(v.Text, word{}) })
	}
	argv := c.from(0)
	if v, ok := c.Option("-S", "--split-string"); ok {
		r.wrap(c, func() word { return r.runText(joinWords(append([]word{c.word(v)}, argv...)), c.in) })
		return
	}
	if !slices.ContainsFunc(argv, func(w word) bool { return !strings.Contains(w.text, "=") }) {
		r.reach |= LocalRead
		c.print(opaque(r.reveal(environment)))
		return
	}
	r.wrap(c, func() word {
		if dir, ok := c.Option("-C", "--chdir"); ok {
			r.dir = r.places.Resolve(r.dir, dir.Text)
		}
		return r.runWithEnvironment(argv, c.in)
	})
}

// runOnEach reads a command that is run with each item in place of a placeholder, or else with
// the items added to its arguments.
func (r *reader) runOnEach(argv []word, placeholder string, items []word) (out word) {
	if !slices.ContainsFunc(argv, func(w word) bool { return strings.Contains(w.text, placeholder) }) {
		return r.runWithEnvironment(slices.Concat(argv, items), word{})
	}
	for _, item := range items {
		filled := slices.Clone(argv)
		for i, w := range filled {
			if n := strings.Count(w.text, placeholder); r.spend(len(w.text)+n*len(item.text)) && n > 0 {
				filled[i] = word{strings.ReplaceAll(w.text, placeholder, item.text), w.taint | item.taint}
			}
		}
		if r.err != nil {
			break
		}
		out = out.then(r.runWithEnvironment(filled, word{}))
	}
	return out
}

// alias judges what an alias would run when it is used.
func (r *reader) alias(c *call) {
	r.unproved = true
	for i := range c.NumOperands() {
		name, text, ok := strings.Cut(c.Operand(i).Text, "=")
		if !ok || r.err != nil {
			continue
		}
		if name == "sudo" || name == "su" || name == "ssh" || name == "sentinel" {
			r.raise("run.inject", name)
		}
		r.trial(func() { r.script(text, word{}) })
		if file, err := r.parse(text + ` "$@"`); err == nil && name != programName(strings.Fields(text + " .")[0]) {
			r.declare(&syntax.FuncDecl{Name: &syntax.Lit{Value: name}, Body: &syntax.Stmt{Cmd: &syntax.Block{Stmts: file.Stmts}}})
			r.functions[name].called = true
		}
	}
}
