package inline

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sentinel/sentinel/internal/action/chars"
)

func (r *reader) emit(kind Kind, target string, args ...string) {
	known := true
	for _, s := range append([]string{target}, args...) {
		if !r.spend(len(s)) && kind != Unreadable {
			return
		}
		known = known && !strings.Contains(s, Unknown)
	}
	r.ops = append(r.ops, Op{Kind: kind, Target: target, Args: args, Known: known})
}

// touch reports an operation on each path among targets, and returns a value that came from them.
func (r *reader) touch(kind Kind, targets []value, args ...string) (content value) {
	for _, t := range r.positional(targets) {
		if t.String() != Unknown {
			r.emit(kind, t.text, args...)
			content = content.from(value{files: []string{t.text}})
		}
	}
	return content
}

func (r *reader) touchOne(kind Kind, target value, args ...string) value {
	return r.touch(kind, []value{target.unkeyed()}, args...)
}

// call reports what a function does, and returns what is known of its result.
func (r *reader) call(callee value, args arguments) value {
	if args.isSet("trust_remote_code") {
		r.emit(RemoteModelCode, args.at(0, "model", "pretrained_model_name_or_path", "path").String())
	}
	result := value{}
	if callee.shape != reference {
		return result.from(callee).from(args...)
	}
	if callee.text == "torch.hub.load" {
		r.emit(RemoteModelCode, args.at(0, "repo_or_dir").String())
	}
	f := functionOf(r.lang, callee.text)
	if f >= decodes {
		return r.compute(f, callee.text, args).unkeyed()
	}
	result = value{shape: reference, text: callee.text + "()"}.from(callee).from(args...)
	if strings.HasSuffix(args.at(0).text, ":memory:") {
		result.origin |= inMemory
	}
	switch {
	case f >= requests:
		return r.network(f, result, args)
	case f >= deletes:
		return result.from(r.file(f, callee.text, args))
	case f >= runsShell:
		r.process(f, args)
	}
	return result
}

func (r *reader) process(f function, args arguments) {
	first := args.at(0, "args", "cmd", "command").unkeyed()
	switch f {
	case evaluates:
		if !r.runsForeignCode(first) && first.isText() {
			r.run(first.text)
		}
	case forks:
		if r.pos < r.endlessUntil || r.tok.is("while") && (r.peek().is("fork") || r.peek().is("true") || r.peek().text == "1") {
			r.forkBomb = true
		}
	case duplicates:
		r.ranShell = r.ranShell || first.origin&socket != 0 || r.connected
	case runsShell:
		r.shell(first)
	case runsVector:
		argv := r.positional(args)
		r.exec(append([]value{first}, argv[min(2, len(argv)):]...))
	case runsProcess:
		argv := r.positional(append(arguments{first}, args[min(1, len(args)):]...))
		if r.lang == Node && len(args) > 1 && args[1].shape != list {
			argv = argv[:min(1, len(argv))] // the rest is options or a callback
		}
		if len(argv) == 1 && first.shape != list || args.isSet("shell") {
			r.shell(r.join(" ", argv...).from(first))
		} else {
			r.exec(argv)
		}
	}
}

// runsForeignCode reports code that is about to run and that the script does not spell out.
func (r *reader) runsForeignCode(code value) bool {
	switch {
	case code.isText() && !strings.HasPrefix(code.text, Unknown):
		return false
	case code.origin&socket != 0:
		r.ranShell = true
	case code.origin&fetched != 0:
		r.emit(EvalFetched, "")
	case code.origin&decoded != 0:
		r.emit(EvalDecoded, "")
	default:
		return false
	}
	return true
}

func (r *reader) shell(script value) value {
	if script.shape == oneOf {
		r.touchOne(Shell, script)
	} else if !r.runsForeignCode(script) {
		r.emit(Shell, script.String())
		program, rest, _ := strings.Cut(script.String(), " ")
		r.noteShell(program, rest)
	}
	return value{}
}

func (r *reader) exec(argv []value) {
	if len(argv) == 0 || r.runsForeignCode(argv[0]) {
		return
	}
	words := make([]string, len(argv))
	for i, a := range argv {
		if words[i] = a.String(); i > 0 && words[i-1] == "-c" {
			r.runsForeignCode(a)
		}
	}
	r.emit(Exec, "", words...)
	r.noteShell(words[0], arguments(argv).at(1).text)
}

// noteShell remembers a shell that takes its commands from its input.
func (r *reader) noteShell(program, rest string) {
	switch program[strings.LastIndexByte(program, '/')+1:] {
	case "sh", "bash", "zsh", "dash", "cmd", "cmd.exe", "powershell", "powershell.exe":
		r.ranShell = r.ranShell || rest == "" || strings.HasPrefix(rest, "-i")
	}
}

// file returns a value that remembers the files that it was read from.
func (r *reader) file(f function, name string, args arguments) value {
	path := args.at(0, "path", "file", "src", "f")
	switch f {
	case deletes, deletesTree:
		r.touchOne(deletion(f == deletesTree || args.isSet("recursive")), path)
	case deletesAll, deletesTrees:
		if len(args) == 0 {
			args = arguments{r.topic()}
		}
		r.touch(deletion(f == deletesTrees), args)
	case opens:
		return r.open(path, args.at(1, "mode", "flags").text)
	case opensPerl:
		r.openPerl(args)
	case reads:
		return r.touchOne(ReadFile, path)
	case writes:
		r.open(path, args.named("flag", "flags", "mode").text+"w")
	case appends:
		r.touchOne(Append, path)
	case copies, moves:
		if r.touchOne(ReadFile, path); f == moves {
			r.touchOne(Delete, path)
		}
		r.touchOne(Write, args.at(1, "dst"))
	case chmods:
		r.touchOne(Chmod, path, octal(args.at(1, "mode")))
	case chmodsModeFirst:
		r.touch(Chmod, args[min(1, len(args)):], octal(args.at(0)))
	case unpickles:
		r.unpickle(name, path, args)
	}
	return value{}
}

func deletion(recursive bool) Kind {
	if recursive {
		return DeleteTree
	}
	return Delete
}

// topic returns Perl's $_. In "unlink for LIST" the list that sets it comes after.
func (r *reader) topic() value {
	if r.accept("for") || r.accept("foreach") {
		return r.expression()
	}
	return r.vars["$_"]
}

func (r *reader) open(path value, mode string) value {
	switch {
	case strings.HasPrefix(mode, "a"), strings.HasPrefix(mode, ">>"):
		r.touchOne(Append, path)
	case strings.ContainsAny(mode, "wx+>"):
		r.touchOne(Write, path)
	default:
		return r.touchOne(ReadFile, path)
	}
	return value{}
}

// openPerl reads both open(F, "<", $path) and open(F, "<$path").
func (r *reader) openPerl(args arguments) {
	mode, path := args.at(1).String(), args.at(2)
	if len(args) == 2 {
		path = textOf(strings.Trim(mode, "<>+| "))
		if !strings.Contains(mode, "|") {
			mode = mode[:chars.Span(mode, func(c byte) bool { return c == '<' || c == '>' || c == '+' })]
		}
	}
	switch handle := args.at(0); {
	case strings.HasPrefix(path.text, "&") || strings.Contains(mode, "&"):
		r.ranShell = r.ranShell || r.connected
	case strings.Contains(mode, "|") && len(args) > 3:
		r.exec(r.positional(args[2:]))
	case strings.Contains(mode, "|"):
		r.shell(path)
	default:
		r.vars[handle.text] = r.open(path, mode)
	}
}

func (r *reader) unpickle(name string, source value, args arguments) {
	if name == "numpy.load" && !args.isSet("allow_pickle") || args.isSet("weights_only") {
		r.touchOne(ReadFile, source)
		return
	}
	if source.origin&(fetched|socket) != 0 && r.runsForeignCode(source) {
		return
	}
	if source.isText() || len(source.files) == 0 {
		r.emit(Unpickle, source.String())
		return
	}
	for _, file := range source.files {
		r.emit(Unpickle, file)
	}
}

func octal(mode value) string {
	n, err := strconv.ParseUint(mode.text, 0, 32)
	if err != nil {
		return mode.String()
	}
	return strconv.FormatUint(n, 8)
}

func (r *reader) network(f function, result value, args arguments) value {
	if f == requestsByMethod && len(args) > 0 {
		args = args[1:]
	}
	address := args.at(0, "url")
	switch f {
	case makesSocket:
		return result.withOrigin(socket)
	case connects:
		// The host may be in a tuple, in an object of options, or after the port.
		r.connected, r.peer = true, args.named("host", "PeerAddr").String()
		for _, a := range r.positional(args) {
			if r.peer == Unknown && a.isText() && strings.Trim(a.text, "0123456789") != "" {
				r.peer = a.text
			}
		}
		r.emit(Fetch, r.peer)
		return result.withOrigin(socket)
	}
	if address.origin&fetched != 0 && address.shape == reference {
		return result // a request object, which was reported when it was made
	}
	if r.peer = address.String(); !address.isText() {
		r.peer = args.named("hostname", "host").String()
	}
	hasBody := slices.ContainsFunc([]string{"data", "json", "files", "body"}, func(k string) bool { return args.named(k).key != "" })
	if f == posts || hasBody || len(result.files) > 0 || result.origin&environment != 0 {
		r.send(result)
	} else {
		r.emit(Fetch, r.peer)
	}
	return value{shape: reference, text: "response", origin: fetched}
}

func (r *reader) send(data value) {
	r.emit(Send, r.peer, data.files...)
	if data.origin&environment != 0 {
		r.emit(SendEnvironment, r.peer)
	}
}

// compute returns the result of a function that has no effect.
func (r *reader) compute(f function, name string, args arguments) value {
	first := args.at(0)
	switch f {
	case decodes:
		if name == "Buffer.from" && len(args) == 1 {
			return first
		}
		return value{origin: decoded}.from(args...)
	case imports:
		if name == "__import__" && len(args) == 1 {
			first.text, _, _ = strings.Cut(first.text, ".") // it returns the top package
		}
		return r.module(first)
	case getsAttribute:
		return r.member(first, args.at(1).String())
	case getsVariable:
		return variableOfEnvironment(first)
	case makesPath:
		if len(args) == 0 {
			args = arguments{textOf(".")}
		}
		return asPath(r.joinPath(args...))
	case joinsPath:
		return r.joinPath(args...)
	case splits:
		if first.isText() && r.spend(16*len(first.text)) {
			return wordsOf(strings.NewReplacer(`"`, "", "'", "").Replace(first.text)).from(first)
		}
	case listsNames:
		return textOf("*")
	case walks:
		return value{shape: list, items: []value{first, textOf("*"), textOf("*")}, text: walkResult}
	case homeFolder:
		return asPath(textOf("~"))
	case workingFolder:
		return asPath(textOf("."))
	}
	return first
}
