package action

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/disk"
	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
	"mvdan.cc/sh/v3/syntax"
)

// A look is what the reader keeps for looking at the disk, which shows how things stand before
// the action's first command.
type look struct {
	view *disk.View
	// stale is set once a command may have put work where the disk does not show it. What is seen
	// to be at stake is then still asked about, but seeing nothing lifts no Review.
	stale bool
	// conditions counts the conditions and loops around the command being read.
	conditions int
	backups
	// moves holds the destination and the source of each move so far.
	moves [][2]string
	// tested is set once [[ ]] may have checked for a file.
	tested bool

	git gitCall
	// branch is the branch that the action has switched to.
	branch string
	// staged holds the states of the files that the action has added, and committed is set once it has made a commit.
	staged    disk.State
	committed bool
	stagings  []staging

	// scripts holds the files and goals being read. inProject is set while one of them is the project's own.
	scripts   []string
	inProject bool
}

// backups are the copies that the action has made of what it may later destroy.
type backups struct {
	states disk.State
	paths  []string
}

// A failedCd is a change to a folder that does not exist, after which a shell carries on where it was.
type failedCd struct {
	// from is the folder that the shell is in. It is empty where no cd has failed.
	from string
	// command is the cd's place in the action, and passed is set once its failure can't stop what follows.
	command int
	passed  bool
}

// disk returns the view of the disk, or nil if the path can't be looked at.
func (r *reader) disk(name string) *disk.View {
	if !r.env.Disk || r.remote || strings.Contains(name, "${") || len(name) > maxPath || !filepath.IsAbs(name) || strings.HasPrefix(name, "//") {
		return nil
	}
	if r.look.view == nil {
		r.look.view = disk.NewView(r.places.Workspace, place.Slashed(r.env.Home))
	}
	if r.look.view.Spent() {
		return nil
	}
	return r.look.view
}

func (r *reader) typeOnDisk(name string) disk.Type {
	if v := r.disk(name); v != nil {
		return v.TypeOf(name)
	}
	return disk.Unknown
}

// textOnDisk returns a file's text as it is before the action.
func (r *reader) textOnDisk(name string) (string, bool) {
	if v := r.disk(name); v != nil {
		return v.Text(name)
	}
	return "", false
}

// diskIsCurrent reports whether the disk still shows all that the command being read will meet.
func (r *reader) diskIsCurrent() bool {
	return !r.look.stale && !slices.ContainsFunc(r.a.Commands, func(c Command) bool { return c.Open })
}

// throughLinks returns the path that a file leads to, given the path that it resolves to. A name
// that means something itself, such as ~/.bashrc, keeps that meaning where its target has none.
func (r *reader) throughLinks(file word, name string) string {
	v := r.disk(name)
	if v == nil {
		return name
	}
	p := r.classify(name)
	if p.Area == place.System || p.Area == place.Outside && !isOrdinary(p) {
		return name
	}
	// After a link, ".." is the parent of its target.
	spelt := name
	if text := place.Slashed(file.text); strings.Contains(text, "..") && path.Join(r.dir, text) == name {
		spelt = r.dir + "/" + text
	}
	if target := v.Follow(spelt); isOrdinary(p) || !isOrdinary(r.classify(target)) {
		return target
	}
	return name
}

func isOrdinary(p place.Place) bool {
	return p.Kind == place.Plain || p.Kind == place.Source || p.Kind == place.Code || p.Kind == place.Instructions
}

// locateEntry is locate for deleting, moving or replacing a name, which leaves a link's target alone.
func (r *reader) locateEntry(file word) (string, place.Place) {
	name := r.places.Resolve(r.dir, file.text)
	if r.typeOnDisk(name) != disk.Link || strings.HasSuffix(file.text, "/") || strings.HasSuffix(file.text, "/.") {
		name, p := r.locate(file)
		return r.throughLinks(file, name), p
	}
	if followed := path.Join(r.throughLinks(word{}, path.Dir(name)), path.Base(name)); r.classify(name).Kind == place.Plain {
		name = followed
	}
	return name, r.classify(name)
}

// noteChange follows what a use of a file means for later looks, and for the session's memory.
func (r *reader) noteChange(f File) {
	if f.Access&(Moves|Runs) != 0 || f.Access&(Writes|Deletes) != 0 && (path.Base(f.Path) == ".gitignore" || strings.Contains(f.Path+"/", "/.git/")) {
		r.look.stale = true
	}
	if f.Access&(Writes|Deletes|Moves) == Writes {
		r.noteOwn(f)
	}
	// A policy that names a link's target covers the link.
	if target := r.throughLinks(word{}, f.Path); target != f.Path && f.Access&Deletes == 0 {
		r.a.Files = append(r.a.Files, File{Path: filepath.FromSlash(target), Access: f.Access})
	}
}

// noteCd is told that the shell has left a folder for r.dir, by the path in the cd's operand.
func (r *reader) noteCd(c *call, from string) {
	if r.failedCd.passed && c.NumOperands() > 0 {
		if r.failedCd.from = r.places.Resolve(r.failedCd.from, c.Operand(0).Text); r.failedCd.from != r.dir {
			return
		}
	}
	if r.failedCd = (failedCd{}); r.typeOnDisk(from) == disk.Folder && r.isMissing(r.dir, c.index) {
		r.failedCd = failedCd{from: from, command: c.index}
	}
}

// isMissing reports whether a folder would not be there when a command runs.
func (r *reader) isMissing(dir string, command int) bool {
	missing := r.typeOnDisk(dir) == disk.Missing
	if !r.env.Disk || !r.spend(len(r.a.Commands)+len(r.a.Files)) {
		return false
	}
	deleted := slices.ContainsFunc(r.a.Files, func(f File) bool {
		return f.Access&Deletes != 0 && disk.Within(dir, place.Slashed(f.Path))
	})
	// A command that names the folder may make it, or check for it.
	for _, c := range slices.Backward(r.a.Commands[:command]) {
		if slices.ContainsFunc(c.Args, func(arg string) bool { return strings.Contains(arg, path.Base(dir)) }) && !pack.Listed("makes-nothing", c.Program) {
			return false
		}
	}
	return (missing || deleted) && !r.look.tested && !strings.Contains(dir, "tmp.XXXXXXXXXX") && place.Wildcards(dir) == 0
}

// afterStatement lets a failed cd take effect, unless the shell would have left on its failure.
func (r *reader) afterStatement(s *syntax.Stmt) {
	cd := &r.failedCd
	if cd.from == "" || cd.passed || r.look.conditions > 0 {
		return
	}
	_, alone := s.Cmd.(*syntax.CallExpr)
	_, chained := s.Cmd.(*syntax.BinaryCmd)
	cd.passed = alone || chained
	for i, c := range r.a.Commands {
		stopsOnError := c.Program == "set" && len(c.Args) > 0 && (pack.Glob("-*e*", c.Args[0]) || slices.Contains(c.Args, "errexit"))
		if alone && stopsOnError || i > cd.command && pack.Listed("handles-failure", c.Program) {
			cd.passed = false
		}
	}
	if !cd.passed {
		*cd = failedCd{}
	}
}
