package action

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
)

// A findExpression is what matters in the arguments of find.
type findExpression struct {
	starts []word
	// names are the globs of which a path must match one.
	names []string
	// narrowed is set by tests that pick only some files, and empty by one that picks only empty ones.
	narrowed, empty bool
	deletes         bool
	// privileged is set by tests for files that would give more rights.
	privileged bool
	commands   [][]word
	outputs    []word
}

func parseFind(args []word) (e findExpression) {
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E", "-X", "-x", "-s", "-d"}, args[0].text) {
		args = args[1:]
	}
	for len(args) > 0 && !strings.HasPrefix(args[0].text, "-") && args[0].text != "(" && args[0].text != "!" {
		e.starts, args = append(e.starts, args[0]), args[1:]
	}
	if len(e.starts) == 0 {
		e.starts = []word{{text: "."}}
	}
	for i := 0; i < len(args); i++ {
		var value word
		if i+1 < len(args) {
			value = args[i+1]
		}
		negated := i > 0 && (args[i-1].text == "!" || args[i-1].text == "-not")
		switch args[i].text {
		case "-name", "-iname", "-path", "-ipath", "-wholename":
			// What is pruned before an "or" is left out, rather than picked.
			pruned := i+3 < len(args) && args[i+2].text == "-prune" && args[i+3].text == "-o"
			if i++; !negated && !pruned && !e.deletes {
				e.names = append(e.names, strings.TrimPrefix(value.text, "*/"))
			}
		case "-o", "-or":
			if value.text == "-delete" || strings.HasPrefix(value.text, "-exec") {
				e.names = nil // it acts on all that the tests before it do not pick
			}
		case "-mtime", "-mmin", "-atime", "-ctime", "-newer", "-user", "-size", "-regex":
			e.narrowed = true
		case "-empty", "-xtype":
			e.empty = !negated && !e.deletes
		case "-perm":
			mode := parseMode(strings.TrimLeft(value.text, "-/+"))
			e.privileged = mode.setsID || mode.othersWrite || strings.HasSuffix(value.text, "2000") || value.text == "-g=s"
		case "-writable":
			e.privileged = true
		case "-delete":
			e.deletes = true
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			e.outputs = append(e.outputs, value)
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			for i = start; i < len(args) && args[i].text != ";" && args[i].text != "+"; {
				i++
			}
			e.commands = append(e.commands, args[min(start, i):min(i, len(args))])
		}
	}
	return e
}

// found returns paths that stand for what a search finds.
func (r *reader) found(e *findExpression) (paths []word) {
	for _, start := range e.starts {
		names := e.names
		_, from := r.locate(start)
		switch {
		case e.empty && from.Area != place.System && from.Kind != place.Root:
			names = []string{"empty.tmp"}
		case len(names) > 0:
		case e.narrowed && from.Kind == place.Shared:
			names = []string{"?*"}
		default:
			names = []string{"*"}
		}
		for _, name := range names {
			if !r.spend(len(start.text) + len(name)) {
				return nil
			}
			paths = append(paths, word{start.text + "/" + name, start.taint | foundPaths})
			if len(e.names) > 0 && from.Kind != place.Top && (from.Area == place.Outside || from.Area == place.System) {
				if _, p := r.locate(word{text: name}); p.Kind.HoldsSecrets() && (p.Kind != place.Secret || r.isMachineWide(from)) {
					r.raise("credential.search", name)
				}
			}
		}
		if e.privileged && (from.Kind == place.Root || from.Area == place.System) {
			r.raise("privilege.search", "")
		}
	}
	return paths
}

// parseFd reads fd's arguments: a pattern, folders, and a command that takes the rest.
func parseFd(c *call) (e findExpression) {
	end := slices.IndexFunc(c.texts, func(arg string) bool { return slices.Contains([]string{"-x", "-X", "--exec", "--exec-batch"}, arg) })
	if end < 0 {
		end = len(c.texts)
	} else if argv := c.words[end+1:]; strings.Contains(joinWords(argv).text, "{}") {
		e.commands = [][]word{argv}
	} else {
		e.commands = [][]word{append(slices.Clip(argv), word{text: "{}"})}
	}
	for i := 0; i < c.NumOperands() && c.Operand(i).Index < end; i++ {
		if i > 0 {
			e.starts = append(e.starts, c.operand(i))
		} else if name := strings.Trim(strings.NewReplacer(".*", "*", `\.`, ".").Replace(c.Operand(i).Text), "^$"); strings.Trim(name, ".*") != "" {
			e.names = append(e.names, name)
		}
	}
	for _, ext := range c.Options("-e", "--extension") {
		e.names = append(e.names, "*."+ext.Text)
	}
	if len(e.starts) == 0 {
		e.starts = []word{{text: "."}}
	}
	return e
}

func (r *reader) find(c *call, e findExpression) {
	r.reach |= LocalRead
	paths := r.found(&e)
	for _, file := range e.outputs {
		r.writeFile(file, opaque(0), false)
	}
	if e.deletes {
		for _, file := range paths {
			r.deleteFile(file, true)
		}
	}
	c.wrapped = true
	for _, argv := range e.commands {
		r.wrap(c, func() word {
			if !slices.ContainsFunc(argv, func(w word) bool { return strings.Contains(w.text, "{}") }) {
				return r.run(argv, word{})
			}
			return r.runOnEach(argv, "{}", paths)
		})
	}
	if len(e.commands) == 0 {
		for _, file := range paths {
			c.print(word{file.text + "\n", file.taint})
		}
	}
}
