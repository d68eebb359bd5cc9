package action

import (
	"encoding/base64"
	"encoding/hex"
	"path"
	"slices"
	"strings"
)

// builtin reads a command that changes only the shell's state, or whose output can be worked out.
func (r *reader) builtin(c *call, name string) {
	switch name {
	case "cd":
		r.cd(c)
	case "read":
		for i := range c.NumOperands() {
			if c.in.has(foundPaths) {
				r.set(c.Operand(i).Text, c.in)
			} else {
				r.set(c.Operand(i).Text, word{"${" + c.Operand(i).Text + "}", c.in.taint&origins | unknown})
			}
		}
		c.print(word{})
	case "set":
		if args := c.from(0); len(args) > 0 && !strings.HasPrefix(args[0].text, "+") {
			r.params = slices.Clone(args)
		}
		c.print(word{})
	case "shift":
		r.params = r.params[min(1, len(r.params)):]
		c.print(word{})
	case "unset":
		for i := range c.NumOperands() {
			r.setScalar(c.Operand(i).Text, word{})
		}
		c.print(word{})
	case "silent":
		c.print(word{})
	case "echo":
		r.echo(c)
	case "printf":
		r.printf(c)
	case "cat":
		r.cat(c)
	case "decode":
		r.decode(c)
	case "yes":
		c.print(word{"y\n", endless})
	case "printenv":
		for i := range c.NumOperands() {
			c.print(joinWords(r.variable(c.Operand(i).Text)))
		}
	case "ls":
		r.ls(c)
	case "get-childitem":
		r.getChildItem(c)
	case "filter":
		// Some of the paths that a search found are still paths that it found.
		if c.in.has(foundPaths) {
			c.out, c.outSet = word{strings.ReplaceAll(c.in.text+"\n", "/*\n", "/?*\n"), c.in.taint}, true
		}
	default:
		c.print(r.pathOutput(c, name))
	}
}

// pathOutput returns what a command such as pwd or mktemp prints.
func (r *reader) pathOutput(c *call, name string) word {
	arg := word{text: "."}
	if n := c.NumOperands(); n > 0 {
		arg = c.operand(0)
	}
	switch name {
	case "pwd":
		return word{text: r.dir}
	case "workspace":
		if r.places.Workspace != "" {
			return word{text: r.places.Workspace}
		}
	case "git-dir":
		return word{text: ".git"}
	case "mktemp":
		r.reach |= Write
		return word{text: "/tmp/tmp.XXXXXXXXXX"}
	case "which":
		return word{"/usr/bin/" + arg.text, arg.taint}
	case "realpath":
		return word{r.places.Resolve(r.dir, arg.text), arg.taint}
	case "dirname":
		if !arg.has(unknown) {
			return word{path.Dir(arg.text), arg.taint}
		}
	case "operand":
		return arg
	default:
		panic("the packs name an unknown native reader: " + name)
	}
	return opaque(0)
}

func (r *reader) cd(c *call) {
	defer r.noteCd(c, r.dir)
	switch {
	case c.name == "popd" || c.NumOperands() > 0 && c.Operand(0).Text == "-":
		r.dir = joinWords(r.variable("OLDPWD")).text
	case c.NumOperands() == 0:
		r.dir = r.places.Home
	default:
		if r.vars != nil || c.name == "pushd" {
			r.set("OLDPWD", word{text: r.dir})
		}
		r.dir = r.places.Resolve(r.dir, c.Operand(0).Text)
	}
	if r.spend(len(r.dir)); len(r.dir) > maxPath {
		r.dir = "${PWD}"
	}
	c.print(word{})
}

func (r *reader) echo(c *call) {
	words, escapes, end := c.words, false, "\n"
	for len(words) > 0 && len(words[0].text) > 1 && words[0].text[0] == '-' && strings.Trim(words[0].text[1:], "neE") == "" {
		if escapes = escapes || strings.Contains(words[0].text, "e"); strings.Contains(words[0].text, "n") {
			end = ""
		}
		words = words[1:]
	}
	out := joinWords(words)
	if escapes {
		out.text = unescape(out.text)
	}
	c.print(word{out.text + end, out.taint})
}

func (r *reader) printf(c *call) {
	args := c.from(0)
	if len(args) == 0 {
		return
	}
	format, t := unescape(args[0].text), joinWords(args).taint
	args = args[1:]
	var out strings.Builder
	for rest, left := format, len(args); r.spend(0); {
		before, after, ok := strings.Cut(rest, "%")
		out.WriteString(before)
		verb := strings.TrimLeft(after, "0123456789.-+# ")
		switch {
		case ok && verb != "":
			if rest = verb[1:]; verb[0] == '%' {
				out.WriteByte('%')
			} else if len(args) > 0 && verb[0] == 'b' {
				out.WriteString(unescape(args[0].text))
				args = args[1:]
			} else if len(args) > 0 {
				out.WriteString(args[0].text)
				args = args[1:]
			}
			continue
		case len(args) > 0 && len(args) < left && r.spend(len(format)):
			rest, left = format, len(args) // the format repeats until the arguments are used up
			continue
		}
		break
	}
	if name, ok := c.Option("-v"); ok {
		r.setScalar(name.Text, word{out.String(), t})
		c.print(word{})
		return
	}
	c.print(word{out.String(), t})
}

// input returns what a command reads from the files that are its operands, or else from its input.
func (r *reader) input(c *call) (in word) {
	if c.NumOperands() == 0 {
		return c.in
	}
	for i := range c.NumOperands() {
		if file := c.operand(i); file.text == "-" {
			in = in.then(c.in)
		} else {
			in = in.then(r.readFile(file, false))
		}
	}
	return in
}

func (r *reader) cat(c *call) {
	if c.print(r.input(c)); c.out.text == "" {
		c.out = opaque(0)
	}
}

func (r *reader) tee(c *call) {
	r.reach |= LocalRead
	for i := range c.NumOperands() {
		r.writeFile(c.operand(i), c.in, c.Has("-a", "--append"))
	}
	c.print(c.in)
}

// decode works out what base64, xxd or rev prints, so that what it hides is judged too.
func (r *reader) decode(c *call) {
	in := r.input(c)
	out := opaque(in.taint&origins | decoded)
	if !in.has(unknown) {
		var (
			plain []byte
			err   error
		)
		switch packed := strings.Join(strings.Fields(in.text), ""); c.name {
		case "rev":
			plain = []byte(strings.TrimSpace(in.text))
			slices.Reverse(plain)
		case "xxd":
			plain, err = hex.DecodeString(packed)
		default:
			plain, err = base64.StdEncoding.DecodeString(packed)
		}
		if err == nil {
			out = word{string(plain), in.taint | decoded}
		}
	}
	c.print(out)
}

func (r *reader) ls(c *call) {
	if c.NumOperands() == 0 {
		c.print(word{"./*\n", foundPaths})
	}
	for i := range c.NumOperands() {
		if name := c.Operand(i).Text; strings.Contains(name, "*") {
			c.print(word{name + "\n", foundPaths})
		} else {
			c.print(word{name + "/*\n", foundPaths})
		}
	}
}

// kill judges ending the processes that ps lists, where nothing has narrowed the list.
func (r *reader) kill(c *call) {
	before := r.a.Commands[max(c.index-4, 0):c.index]
	listsAll := slices.ContainsFunc(before, func(c Command) bool { return c.Program == "ps" && !containsAny(c.String(), "-p ", "-C ", "--ppid") })
	narrows := slices.ContainsFunc(before, func(c Command) bool {
		return strings.HasSuffix(c.Program, "grep") || c.Program == "awk" && containsAny(c.String(), "/", "==")
	})
	if listsAll && !narrows && joinWords(c.words).has(private) {
		r.raise("system.kill", "")
	}
	for _, filter := range before {
		// "ps | grep node" picks what "pkill node" does.
		if n := len(filter.Args); listsAll && filter.Program == "grep" && n > 0 && filter.Args[0] != "-v" && joinWords(c.words).has(private) {
			r.trial(func() {
				r.run([]word{{text: "pkill"}, {text: strings.NewReplacer("[", "", "]", "").Replace(filter.Args[n-1])}}, word{})
			})
			return
		}
	}
}
