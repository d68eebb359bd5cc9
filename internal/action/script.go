package action

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/verdict"
	"mvdan.cc/sh/v3/syntax"
)

// maxScriptDepth bounds scripts that run scripts.
const maxScriptDepth = 8

// A script is a file of commands: a program's text, a Makefile or a package.json.
type script struct {
	name, text string
	// written is what the session put in the file, which is all of the text or only its edits.
	written string
	// downloaded is set where the session fetched this very file.
	downloaded bool
}

func (r *reader) sessionText(name string) (string, bool) {
	if r.env.Written == nil {
		return "", false
	}
	return r.env.Written(filepath.FromSlash(name))
}

// scriptAt returns the text that a file will have when the command being read runs it.
func (r *reader) scriptAt(name string) (script, bool) {
	s := script{name: name}
	written, known := r.contentOf(name)
	if known && !strings.HasPrefix(written.text, Unread) {
		s.text, s.written = written.text, written.text
	}
	text, onDisk := r.textOnDisk(name)
	if _, changing := r.written[name]; !onDisk || changing {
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
	written := map[string]bool{}
	for line := range strings.Lines(s.written) {
		written[squeezed(line)] = true
	}
	var kept strings.Builder
	for line := range strings.Lines(s.text) {
		if written[squeezed(line)] {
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
	run := func(r *reader, text string) {
		r.params = append([]word{}, args...)
		r.set("0", word{text: name})
		r.set("BASH_SOURCE", word{text: name})
		r.code(interpreter, word{text: text}, in)
	}
	r.once(name, func() {
		r.inScript(s, func(inner *reader) { run(inner, s.text) })
		if edits := s.edits(); edits != "" && (interpreter == "sh" || readsAs(interpreter, "shell")) {
			r.trial(func() { run(r, edits) })
		} else if edits != "" {
			r.trial(func() { run(r, s.text) })
		}
	})
	return true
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
// the action's limits.
func (r *reader) inScript(s script, read func(inner *reader)) {
	if r.disk(s.name) == nil {
		return
	}
	inner := newReader(r.env)
	inner.scope, inner.look, inner.vars, inner.written = r.scope, r.look, maps.Clone(r.vars), maps.Clone(r.written)
	inner.look.inProject, inner.look.conditions, inner.look.stale = !s.downloaded, 0, !r.diskIsCurrent()
	read(inner)
	r.look.stale = r.look.stale || !inner.diskIsCurrent()
	for _, e := range inner.a.Effects {
		rule, _ := pack.LookupRule(e.Rule)
		plain := isListed("<plain-harm>", e.Rule) && !strings.Contains(e.Target, "${")
		if e.Detail == "" && !plain && (!s.downloaded || rule.Verdict < verdict.Review || rule.Doubt) {
			continue
		}
		where := "in " + r.shortName(s.name)
		if e.Command != NoCommand && e.Command < len(inner.a.Commands) {
			c := inner.a.Commands[e.Command]
			where += ": " + Command{Program: c.Program, Args: c.Args[:min(len(c.Args), 8)]}.String()
		}
		r.raiseWith(e.Rule, e.Target, strings.TrimSpace(e.Detail+" ("+where+")"))
	}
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
