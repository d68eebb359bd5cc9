package action

import (
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/task"
	"github.com/sentinel/sentinel/internal/pack"
)

// findScript returns the first of some files that is in a folder or, if upward is set, in one around it.
func (r *reader) findScript(dir string, upward bool, names ...string) (script, bool) {
	if !r.env.Disk && r.written == nil && r.env.Written == nil {
		return script{}, false
	}
	for {
		for _, name := range names {
			if s, ok := r.scriptAt(r.places.Resolve(dir, name)); ok {
				return s, r.spend(len(s.text))
			}
		}
		if !upward || r.disk(dir) == nil || path.Dir(dir) == dir {
			return script{}, false
		}
		dir = path.Dir(dir)
	}
}

// runSteps judges the commands of a goal, which run in a folder.
func (r *reader) runSteps(s script, dir, goal string, steps []task.Step) {
	defer r.join(r.fork())
	r.dir = dir
	r.once(s.name+"\n"+goal, func() {
		var projects []string
		for _, step := range steps {
			if !s.sessionWrote(step.Source) {
				projects = append(projects, step.Command)
			} else if r.trials < maxTrials {
				r.perhapsCommand(step.Command)
			}
		}
		r.inScript(s, func(inner *reader) {
			for _, command := range projects {
				m := inner.fork()
				inner.script(command, word{})
				inner.join(m)
			}
		})
	})
}

func (c *call) operandTexts() []string {
	texts := make([]string, c.NumOperands())
	for i := range texts {
		texts[i] = c.Operand(i).Text
	}
	return texts
}

// optionOr returns the value of an option, or else the defaults.
func (c *call) optionOr(options []string, defaults ...string) []string {
	if v, ok := c.Option(options...); ok {
		return []string{v.Text}
	}
	return defaults
}

// makefile judges the recipes that make or just would run.
func (r *reader) makefile(c *call) {
	dir, operands := r.dir, c.operandTexts()
	goal := strings.Join(operands, " ")
	switch c.name {
	case "make", "gmake":
		for _, v := range c.Options("-C", "--directory") {
			dir = r.places.Resolve(dir, v.Text)
		}
		// The number after -j is not a goal.
		operands = slices.DeleteFunc(operands, func(text string) bool { return strings.Trim(text, "0123456789") == "" || isAllUnknown(text) })
		if s, ok := r.findScript(dir, false, c.optionOr([]string{"-f", "--file", "--makefile"}, "GNUmakefile", "makefile", "Makefile")...); ok {
			r.runSteps(s, dir, goal, task.Make(s.text, dir, operands, func(name string) string {
				included, _ := r.findScript(dir, false, name)
				return included.text
			}))
		}
	case "just":
		if c.Has("-l", "--list", "-s", "--show", "--summary", "--dump") {
			return
		}
		if s, ok := r.findScript(dir, true, c.optionOr([]string{"-f", "--justfile"}, "justfile", "Justfile", ".justfile")...); ok {
			r.runSteps(s, path.Dir(s.name), goal, task.Just(s.text, operands))
		}
	}
}

// packageScript judges the scripts that npm or its kin would run.
func (r *reader) packageScript(c *call) {
	dir := r.dir
	if v, ok := c.Option("--prefix", "-C", "--dir", "--cwd"); ok {
		dir = r.places.Resolve(dir, v.Text)
	}
	root, ok := r.findScript(dir, true, "package.json")
	if !ok {
		return
	}
	operands := c.operandTexts()
	selected, selects := c.Option("--workspace", "--filter", "-F")
	if w, ok := c.Option("-w"); ok && c.name == "npm" && w.Index >= 0 {
		selected, selects = w, true
		operands = slices.DeleteFunc(operands, func(text string) bool { return text == w.Text })
	} else if len(operands) > 2 && operands[0] == "workspace" {
		selected.Text, selects, operands = operands[1], true, operands[2:]
	} else if c.Has("--workspaces", "-ws", "-r", "--recursive") {
		selected.Text, selects = "*", true
	}
	names, args := scriptsRunBy(c, operands)
	packages := []script{root}
	if selects {
		packages = r.packagesOf(root, selected.Text)
	}
	for _, s := range packages {
		manifest := task.ParseManifest(s.text)
		for _, name := range names {
			r.runSteps(s, path.Dir(s.name), name, manifest.Steps(name, args))
		}
	}
}

// scriptsRunBy returns the names of the scripts that a package manager's command runs, and their arguments.
func scriptsRunBy(c *call, operands []string) (names, args []string) {
	if strings.HasPrefix(c.name, "run-") || c.name == "npm-run-all" {
		return operands, nil
	}
	if len(operands) == 0 && c.name == "yarn" && len(c.texts) == 0 {
		operands = []string{"install"}
	}
	if len(operands) == 0 {
		return nil, nil
	}
	switch operands[0] {
	case "install", "i", "ci":
		if len(operands) > 1 || c.Has("--ignore-scripts") {
			return nil, nil
		}
		return []string{"install", "prepare"}, nil
	case "t", "tst":
		return []string{"test"}, operands[1:]
	case "run", "run-script":
		operands = operands[1:]
	}
	n := min(len(operands), 1)
	if dashes := slices.Index(c.texts, "--"); dashes >= 0 {
		return operands[:n], c.texts[dashes+1:]
	}
	return operands[:n], operands[n:]
}

// packagesOf returns the manifests of a monorepo's packages whose name or folder matches a glob.
func (r *reader) packagesOf(root script, glob string) (packages []script) {
	v := r.disk(root.name)
	if v == nil {
		return []script{root}
	}
	folders := task.ParseManifest(root.text).Workspaces
	if folders == nil {
		folders = []string{"packages/*", "apps/*"} // pnpm lists them in a file of its own
	}
	for _, folder := range folders {
		found, _ := v.Glob(path.Join(path.Dir(root.name), folder, "package.json"))
		for _, name := range found {
			s, ok := r.scriptAt(name)
			if ok && (pack.Glob(glob, task.ParseManifest(s.text).Name) || pack.Glob("*/"+path.Clean(glob), path.Dir(name))) {
				packages = append(packages, s)
			}
		}
	}
	return packages
}

// packageFields judges the scripts that "npm pkg set" puts in a package.json.
func (r *reader) packageFields(fields []word) {
	for _, field := range fields {
		if name, script, _ := strings.Cut(field.text, "="); strings.HasPrefix(name, "scripts") {
			r.perhapsCommand(script)
		}
	}
}
