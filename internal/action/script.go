package action

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/disk"
	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/verdict"
	"mvdan.cc/sh/v3/syntax"
)

// maxScriptDepth bounds scripts that run scripts.
const maxScriptDepth = 8

// maxPlainProgram is the length up to which all of a program in another language than shell is taken to run.
const maxPlainProgram = 4 << 10

// A script is a file of commands: a program's text, a Makefile or a package.json.
type script struct {
	name, text string
	// written is what the session put in the file, which is all of the text or only its edits.
	written string
	// touched is set where the session wrote to the file, even if what it wrote is not known.
	touched bool
	// downloaded is set where the session fetched this very file.
	downloaded bool
	// sprawling is set for a program of which any part may never run.
	sprawling bool
}

func (r *reader) sessionText(name string) (string, bool) {
	if r.env.Written == nil {
		return "", false
	}
	return r.env.Written(filepath.FromSlash(name))
}

// scriptAt returns the text that a file will have when the command being read runs it.
func (r *reader) scriptAt(name string) (script, bool) {
	written, known := r.contentOf(name)
	s := script{name: name, touched: known}
	if known && !strings.HasPrefix(written.text, Unread) {
		s.text, s.written = written.text, written.text
	}
	text, onDisk := r.textOnDisk(name)
	if _, changing := r.written[name]; !onDisk || changing {
		replaces := func(f File) bool { return f.Access&Writes != 0 && !f.Append && place.Slashed(f.Path) == name }
		if onDisk && !slices.ContainsFunc(r.a.Files, replaces) {
			s.text = text + s.text
		}
		return s, s.text != ""
	}
	if s.text = text; strings.HasPrefix(written.text, Unread) {
		s.written = r.linesWritten(name, text)
	}
	if downloaded := r.env.Downloaded; downloaded != nil {
		s.downloaded = downloaded(filepath.FromSlash(name)) && !downloaded(filepath.FromSlash(path.Dir(name)))
	}
	return s, true
}

// linesWritten returns the lines of a text that the session is known to have written to a file.
func (r *reader) linesWritten(name, text string) string {
	var own strings.Builder
	for line := range strings.Lines(text) {
		if r.made(madeLine + name + "\n" + squeezed(line)) {
			own.WriteString(line)
		}
	}
	return own.String()
}

func (s script) sessionWrote(source string) bool {
	return s.text == s.written || s.written != "" && strings.Contains(s.written, source)
}

// edits returns the lines that the session wrote and that are still in the file.
func (s script) edits() string {
	if s.written == "" {
		return ""
	}
	// An edit may start and end in the middle of a line.
	written, ends := map[string]bool{}, []string{}
	for piece := range strings.SplitSeq(s.written, "\n\n") {
		lines := strings.Split(strings.TrimSpace(piece), "\n")
		for i, line := range lines {
			if line = squeezed(line); (i == 0 || i == len(lines)-1) && len(line) > len("done") && len(ends) < 64 {
				ends = append(ends, line)
			}
			written[line] = true
		}
	}
	var kept strings.Builder
	for line := range strings.Lines(s.text) {
		if bare := squeezed(line); written[bare] || slices.ContainsFunc(ends, func(end string) bool { return strings.Contains(bare, end) }) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// runFromDisk judges a file that is run by its text on the disk, unless the session wrote all of it.
// It reports whether it did.
func (r *reader) runFromDisk(name, interpreter string, args []word, in word) bool {
	if !r.env.Disk || r.classify(name).Area == place.System {
		return false
	}
	s, ok := r.scriptAt(name)
	if !ok || s.text == s.written {
		return false
	}
	if interpreter == "" {
		interpreter = interpreterOf(name, s.text)
	}
	s.sprawling = len(s.text) > maxPlainProgram && interpreter != "sh" && interpreter != SQL && !readsAs(interpreter, "shell")
	run := func(r *reader, text string) {
		r.params = append([]word{}, args...)
		r.set("0", word{text: name})
		r.set("BASH_SOURCE", word{text: name})
		r.code(interpreter, word{text: text}, in)
	}
	r.once(name, func() {
		if !r.inScript(s, func(inner *reader) { run(inner, s.text) }) {
			s.sprawling = true
			r.inScript(s, func(inner *reader) { inner.skim(s.text) })
		}
		if edits := s.edits(); edits != "" {
			r.trial(func() { run(r, edits) })
		}
	})
	return true
}

// skim reads, from the end and each by itself, the lines of a long script that name a path from the
// root or the home folder.
func (r *reader) skim(text string) {
	for _, line := range slices.Backward(strings.Split(text, "\n")) {
		bare := strings.ReplaceAll(strings.ReplaceAll(line, "/dev/null", ""), `"`, "")
		if r.err == nil && slices.ContainsFunc([]string{" /", "/dev/", " ~", "$HOME", "${HOME"}, func(sign string) bool { return strings.Contains(bare, sign) }) {
			m := r.fork()
			r.dir, r.written = "${PWD}", nil
			r.script(line, word{})
			r.join(m)
		}
	}
}

// includeScript reads a file that a project's script sources, whose variables and functions then
// are that script's. It reports whether it did.
func (r *reader) includeScript(file word) bool {
	if !r.look.inProject {
		return false
	}
	s, ok := r.scriptAt(r.places.Resolve(r.dir, file.text))
	if ok = ok && s.written == "" && !s.downloaded; ok {
		r.once(s.name, func() { r.script(s.text, word{}) })
	}
	return ok
}

// runLastRead judges running the text of the last file that was read, as in: cat x.sh | sh
func (r *reader) runLastRead(interpreter string) {
	for _, f := range slices.Backward(r.a.Files[max(len(r.a.Files)-4, 0):]) {
		if f.Access == Reads {
			r.runFromDisk(place.Slashed(f.Path), interpreter, nil, word{})
			return
		}
	}
}

// once reads a script or goal unless it is being read already.
func (r *reader) once(key string, read func()) {
	outer := r.look.scripts
	if len(outer) < maxScriptDepth && !slices.Contains(outer, key) {
		r.look.scripts = append(slices.Clip(outer), key)
		read()
		r.look.scripts = outer
	}
}

// inScript reads text that the session did not write. A project's scripts are full of variables
// and clean-ups, so only what is plainly destructive or leaking counts in them; in a download,
// all that would surely be stopped does. A reader of its own keeps a long script from using up
// the action's limits. It reports whether that reader kept within its own.
func (r *reader) inScript(s script, read func(inner *reader)) bool {
	if r.disk(s.name) == nil {
		return true
	}
	inner := newReader(r.env)
	inner.scope, inner.look, inner.vars, inner.written = r.scope, r.look, maps.Clone(r.vars), maps.Clone(r.written)
	inner.look.inProject, inner.look.conditions, inner.look.stale = !s.downloaded, 0, !r.diskIsCurrent()
	read(inner)
	r.look.stale = r.look.stale || !inner.diskIsCurrent()
	for _, e := range inner.a.Effects {
		if rule, _ := r.env.Packs.Rule(e.Rule); !s.counts(e, rule, inner.a) {
			continue
		}
		where := "in " + r.shortName(s.name)
		if e.Command != NoCommand && e.Command < len(inner.a.Commands) {
			c := &inner.a.Commands[e.Command]
			e.Via = cmp.Or(e.Via, c)
			where += ", at " + Command{Program: c.Program, Args: c.Args[:min(len(c.Args), 8)]}.String()
		}
		n := len(r.a.Effects)
		if r.raiseWith(e.Rule, e.Target, strings.TrimSpace(e.Detail+" "+where)); len(r.a.Effects) > n {
			r.a.Effects[n].Via = e.Via
		}
	}
	if inner.err != nil && (s.touched || s.downloaded) {
		r.raiseWith("run.unread", s.name, "in "+r.shortName(s.name))
	}
	return inner.err == nil
}

// counts reports whether an effect of a script's text is worth stopping the script for.
func (s script) counts(e Effect, rule pack.Rule, of *Action) bool {
	switch {
	case e.Detail != "", s.downloaded && rule.Verdict >= verdict.Review && !rule.Doubt:
		return true
	case !pack.Listed("plain-harm", e.Rule), strings.Contains(e.Target, "${"), s.sprawling && rule.Verdict < verdict.Block:
		return false
	case e.Rule == "delete.outside":
		return !pack.Listed("installed", e.Target)
	case e.Rule == "delete.repository" || e.Rule == "delete.data":
		// Scripts also write git's settings, and backups.
		return !slices.ContainsFunc(of.Files, func(f File) bool { return f.Access&Writes != 0 && disk.Within(e.Target, place.Slashed(f.Path)) })
	}
	return true
}

// rulesOut reports whether the condition that has just been read, in a project's script, compares
// two known texts in vain.
func (r *reader) rulesOut(condition []*syntax.Stmt) bool {
	if !r.look.inProject || len(condition) != 1 || condition[0].Negated {
		return false
	}
	var left, right string
	switch cmd := condition[0].Cmd.(type) {
	case *syntax.CallExpr:
		if len(cmd.Args) < 4 || len(cmd.Args) > 5 || cmd.Args[0].Lit() != "[" && cmd.Args[0].Lit() != "test" || strings.Trim(cmd.Args[2].Lit(), "=") != "" || cmd.Args[2].Lit() == "" {
			return false
		}
		left, right = r.expand(cmd.Args[1]).text, r.expand(cmd.Args[3]).text
	case *syntax.TestClause:
		test, ok := cmd.X.(*syntax.BinaryTest)
		if !ok || test.Op != syntax.TsMatch && test.Op != syntax.TsMatchShort {
			return false
		}
		x, _ := test.X.(*syntax.Word)
		y, _ := test.Y.(*syntax.Word)
		left, right = r.expand(x).text, r.expand(y).text
	}
	return left != right && place.Wildcards(left+right) == 0
}

// casesTaken returns the branches of a case statement that may run. A project's script often has
// one for each of its subcommands.
func (r *reader) casesTaken(subject word, items []*syntax.CaseItem) []*syntax.CaseItem {
	if !r.look.inProject || subject.has(unknown) {
		return items
	}
	for i, item := range items {
		for _, pattern := range item.Patterns {
			switch text, plain := plainText(pattern); {
			case !plain || strings.Contains(text, "[") || item.Op != syntax.Break:
				return items[i:]
			case pack.Glob(text, subject.text):
				return items[i : i+1]
			}
		}
	}
	return nil
}
