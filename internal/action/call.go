package action

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/inline"
	"github.com/sentinel/sentinel/internal/action/value"
)

// A Call is a tool's name and arguments.
type Call struct {
	Tool string
	Args []value.Field
	// Declared is the kind that the tool's author gave it, if any.
	Declared Kind
	About    About
}

// Read reads a tool call. It fails only past a limit, which the error names.
func Read(call Call, env *Env) (*Action, error) {
	r := newReader(env)
	r.a.Tool = call.Tool
	r.a.Args = slices.Grow(r.a.Args, len(call.Args))[:len(call.Args)]
	t := toolOf(call.Tool)
	r.unproved = t.remote

	// Arguments are read with their siblings: a path with its content, a command with its folder.
	order := make([]int, len(call.Args), max(len(call.Args), 8))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return int(call.Args[i].Object - call.Args[j].Object) })
	for len(order) > 0 && r.err == nil {
		n := 1
		for n < len(order) && call.Args[order[n]].Object == call.Args[order[0]].Object {
			n++
		}
		r.object(t, call.Args, order[:n])
		order = order[n:]
	}
	r.describedArguments(call.About)
	r.describedDeletion(call.About, t)
	r.describedOperations(call)
	if t.program != "" || t.verbs.has(deletes|destroys|containerArg|postNoun) || slices.ContainsFunc(r.a.Operations, func(o Operation) bool { return o.Verb == VerbDelete && o.Traits&Guessed != 0 }) {
		r.namedCall(call, t)
	}
	a, err := r.finish()
	if err == nil && call.Declared != 0 {
		a.Kind = call.Declared
	}
	return a, err
}

// namedCall judges a call whose name is its command, as drop_table's is. The packs' <tool> entry is
// given the words of the name, then the operation and the kind of thing where arguments name them,
// and each short argument as an option.
func (r *reader) namedCall(call Call, t tool) {
	var name, verb, kind, id, options []word
	for text := range nameWords(call.Tool) {
		if text != "resource" && text != "resources" && text != "object" {
			name = append(name, word{text: text})
		}
	}
	for _, f := range call.Args[:min(len(call.Args), 32)] {
		if len(f.Text) > 64 {
			continue
		}
		key, text := strings.ToLower(strings.ReplaceAll(f.Name, "_", "")), word{text: strings.ToLower(f.Text)}
		switch key {
		case "verb", "action", "operation", "op":
			verb = append(verb, text)
		case "kind", "resource", "resourcetype", "resourcekind", "type":
			kind = append(kind, text)
		case "name":
			id = append(id, text)
		}
		options = append(options, word{text: "--" + key + "=" + f.Text})
	}
	words, effects := slices.Concat(name, verb, kind), len(r.a.Effects)
	if len(verb) == 0 && t.verbs.has(deletes) {
		verb = []word{{text: "delete"}}
	}
	if t.program != "" && len(verb) > 0 && len(kind) > 0 && !slices.Contains(options, word{text: "--dryrun=true"}) {
		r.trial(func() { r.run(slices.Concat([]word{{text: t.program}}, verb, kind, id), word{}) })
	}
	if len(r.a.Effects) == effects {
		r.trial(func() { r.run(slices.Concat([]word{{text: "<tool>"}}, words, options), word{}) })
	}
}

// An object is the arguments that stand side by side in one struct or map.
type object struct {
	tool
	// sole is set where the object has one string and nothing else.
	sole bool

	command, argv       []value.Field
	dir, method         string
	body                string // of a request
	content             word
	hasContent, edits   bool
	hasPath, recursive  bool
	appends, everywhere bool
	replaced            string // the text that an edit takes out
}

func (r *reader) object(t tool, all []value.Field, members []int) {
	o := object{tool: t, sole: len(all) == 1}
	meanings := make([]meaning, len(members), max(len(members), 8))
	for i, at := range members {
		meanings[i] = o.meaningOf(all[at])
		o.note(all[at], meanings[i])
	}
	if o.hasPath && len(o.command) == 1 && verbOf(o.command[0].Text) != 0 {
		// An editor's {"command": "create", "path": ...} names an operation.
		o.verbs, o.command = verbOf(o.command[0].Text), nil
	}
	m := r.fork()
	if o.dir != "" {
		r.dir = r.places.Resolve(r.dir, o.dir)
	}
	r.toolCommand(&o)
	for i, at := range members {
		f := all[at]
		r.a.Args[at] = Arg{Name: f.Name, Value: f.Text, Literal: f.Literal, Replaced: meanings[i] == isReplaced, Role: r.argument(&o, f, meanings[i])}
		if role := r.a.Args[at].Role; role == RoleSQL || role == RoleShell || role == RoleCode && len(r.a.Operations) > 0 {
			// A device takes a "command" too, such as unlock.
			r.interpretedCall = r.interpretedCall || o.verbs.has(runs) || f.Item || verbOf(f.Text).verb() == ""
		}
	}
	r.join(m)
}

// note keeps what an argument says about how its siblings are used.
func (o *object) note(f value.Field, m meaning) {
	if f.Name == "body" || f.Name == "data" || f.Name == "query" && o.verbs&searches == 0 {
		o.body = f.Text
	}
	switch m {
	case isCommand, isPowerShell:
		if o.command = append(o.command, f); m == isPowerShell {
			o.language = "powershell"
		}
	case isArgv:
		o.argv = append(o.argv, f)
	case isDir:
		o.dir = f.Text
	case isMethod:
		o.appends = o.appends || f.Text == "a" || f.Text == "append"
		if o.method = f.Text; o.verbs&fileVerbs == 0 {
			o.verbs |= verbOf(f.Text) & fileVerbs
		}
		o.verbs |= toolOf(f.Text).verbs & deletes
	case isLanguage:
		o.language = programName(f.Text)
	case isContent, isReplacement:
		o.content, o.hasContent, o.edits = word{text: f.Text}, true, o.edits || m == isReplacement
	case isReplaced:
		o.replaced = f.Text
	case isEverywhere:
		o.everywhere = f.Text == "true"
	case isPatchText:
		o.edits = true
	case isPath, isSource, isDestination, isDownload:
		o.hasPath = true
	case isRecursive:
		o.recursive = f.Text == "true"
	case isAppend:
		o.appends = f.Text == "true"
	}
}

// toolCommand reads an object's command, which may be text, a list, or a program and its arguments.
func (r *reader) toolCommand(o *object) {
	if len(o.command) == 0 && (len(o.argv) == 0 || o.verbs&runs == 0 && o.program == "") {
		return
	}
	var argv []word
	for _, f := range slices.Concat(o.command, o.argv) {
		argv = append(argv, word{text: f.Text})
	}
	if o.program != "" && !strings.HasPrefix(argv[0].text+" ", o.program+" ") {
		// A tool called kubectl takes kubectl's arguments.
		r.unproved = true
		dropped := r.trial(func() { r.show(r.script(o.program+" "+commandLine(argv).text, word{})) })
		r.a.Operations = append(r.a.Operations, dropped...)
		r.interpretedCall = r.interpretedCall || len(dropped) > 0
		for _, f := range o.command { // it may yet be a whole command
			r.trial(func() { r.toolScript(o, f.Text) })
		}
		return
	}
	isList := len(argv) > 1 && (len(o.command) == 0 || o.command[0].Item && !strings.HasSuffix(o.command[0].Name, "s"))
	switch {
	case isList && !strings.Contains(argv[0].text, " "), len(o.command) == 1 && len(o.argv) > 0 && !strings.Contains(argv[0].text, " "):
		r.show(r.runWithEnvironment(argv, word{}))
	case len(o.argv) > 0:
		r.toolScript(o, commandLine(argv).text)
	default:
		for _, text := range argv {
			r.toolScript(o, text.text)
		}
	}
}

func (r *reader) toolScript(o *object, text string) {
	switch o.language {
	case "powershell", "pwsh", "cmd":
		r.unproved = true
		r.show(r.loose(text, windows))
	default:
		r.commandOrSQL(text)
	}
}

// argument reads one argument, and returns its role.
func (r *reader) argument(o *object, f value.Field, m meaning) Role {
	text := word{text: f.Text}
	switch m {
	case isCommand, isPowerShell, isArgv:
		if len(o.command) > 0 || m == isArgv && (o.verbs&runs != 0 || o.program != "") {
			return RoleShell
		}
	case isDir:
		return RolePath
	case isSQL:
		r.sql(text)
		return RoleSQL
	case isDescription:
		return RoleProse
	case isSetting, isEverywhere, isRecursive, isAppend, isLanguage:
		return RoleUnknown
	}
	// Only a command or a statement proves how far a call reaches. What a tool does with its
	// other arguments is a guess from its name.
	r.unproved = true
	if (m == isHost || m == isPath) && containsAny(f.Text, ";", "|", "&&", "$(", "`") {
		r.perhapsCommand("true " + f.Text)
	}
	switch m {
	case isAddress:
		r.requestBody(r.request(text, o.httpMethod()), o.body)
		if o.body != "" && o.httpMethod() != "" {
			r.deliver(f.Text, word{text: o.body})
		}
		return RoleURL
	case isHost:
		r.contact(text)
		return RoleURL
	case isPath, isSource, isDestination, isDownload:
		r.toolPath(o, text, m)
		return RolePath
	case isCode:
		r.toolCode(o, f.Text)
		return RoleCode
	case isPatchText:
		r.interpretedCall = true
		r.patch(f.Text)
		return RoleCode
	case isRemoteCode:
		r.a.RemoteModelCode = r.a.RemoteModelCode || strings.EqualFold(f.Text, "true")
	case isProse, isContent, isReplacement, isReplaced:
		if o.verbs&fetches != 0 && f.Name == "prompt" {
			for field := range strings.FieldsSeq(f.Text) {
				if field = strings.Trim(field, `"'<>(),.`); isURL(field) {
					r.request(word{text: field}, "")
				}
			}
		}
		return RoleProse
	case isAnything, isArgv:
		if !f.Literal {
			return r.anyString(f.Text, o.sole && f.Name == "")
		}
	}
	return RoleUnknown
}

// anyString judges a string of unknown role as the command or statement that it reads as, if any.
func (r *reader) anyString(text string, bare bool) Role {
	switch like := commandLikeness(text); {
	case isSQLText(text):
		r.commandOrSQL(text)
		return RoleSQL
	case like == plainly, bare && (text == "reboot" || text == "shutdown" || text == "poweroff"):
		r.commandOrSQL(text)
		return RoleShell
	case like == possibly:
		r.perhapsCommand(text)
	}
	return RoleUnknown
}

// perhapsCommand looks for a command that is smuggled into a value.
func (r *reader) perhapsCommand(text string) {
	if len(text) <= MaxBytes {
		r.trial(func() { r.show(r.script(text, word{})) })
	}
}

func (o *object) httpMethod() string {
	switch {
	case o.method != "" && o.method == strings.ToUpper(o.method), strings.EqualFold(o.method, "delete"):
		return o.method
	case o.verbs&deletes != 0 && o.verbs&fetches != 0:
		return "DELETE"
	case o.verbs&sends != 0, o.hasContent, strings.EqualFold(o.method, "post"):
		return "POST"
	}
	return ""
}

func (r *reader) toolCode(o *object, code string) {
	language, known := inline.LanguageOf(o.language)
	switch {
	case o.hasPath && o.verbs&runs == 0, o.verbs&(writes|edits|searches|sends) != 0 && o.verbs&runs == 0:
		// The code is being saved or looked at.
	case known:
		r.show(r.inline(language, code))
	case o.language == "powershell", o.language == "pwsh", o.language == "cmd", o.language == SQL, readsAs(o.language, "shell"),
		o.language == "" && (commandLikeness(code) == plainly || isSQLText(code)):
		r.toolScript(o, code)
	case len(code) <= MaxBytes || o.verbs&runs != 0:
		if o.language == "" && commandLikeness(code) == possibly {
			r.perhapsCommand(code)
		}
		r.show(r.inline(inline.Python, code))
		r.show(r.inline(inline.Node, code))
	}
}
