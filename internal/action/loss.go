package action

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/disk"
	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
)

// workingTree holds the states of the files whose deletion loses something. The index outlasts them.
const workingTree = disk.Changed | disk.Untracked | disk.Ignored

// searchFor returns a search for work: what is not build output, the session's own or backed up.
func (r *reader) searchFor(states disk.State) *disk.Search {
	return &disk.Search{States: states &^ r.look.states, Spared: func(name string, folder bool) bool {
		return r.isOutput(name, folder) || r.isBackedUp(name) || !folder && r.isOwn(name)
	}}
}

func (r *reader) isBackedUp(name string) bool {
	return slices.ContainsFunc(r.look.paths, func(copied string) bool { return disk.Within(name, copied) })
}

// isOutput reports whether a build or a program brings a file or folder back.
func (r *reader) isOutput(name string, folder bool) bool {
	p := r.classify(name)
	if p.Area == place.Build && (folder || p.Kind == place.Code) {
		// A name such as test_login.py may be a scratch folder's, but not a source file's.
		inside := name + "/x"
		if !folder {
			inside = path.Dir(name) + "/x"
		}
		p = r.classify(inside)
	}
	return p.Area.Disposable() || pack.Listed("generated", path.Base(name))
}

// raiseLoss raises a rule with the names of the files that a search found, and reports whether there were any.
func (r *reader) raiseLoss(rule, target string, s *disk.Search) bool {
	if len(s.Found) == 0 {
		return false
	}
	names := make([]string, len(s.Found))
	for i, name := range s.Found {
		names[i] = r.shortName(name)
	}
	if len(names) == disk.MaxFound {
		names[len(names)-1] = "and more"
	}
	r.raiseWith(rule, target, strings.Join(names, ", "))
	return true
}

func (r *reader) raiseWith(rule, target, detail string) {
	n := len(r.a.Effects)
	if r.raise(rule, target); len(r.a.Effects) > n {
		r.a.Effects[n].Detail = detail
	}
}

func (r *reader) shortName(name string) string {
	if r.places.Workspace == "" {
		return name
	}
	return strings.TrimPrefix(name, r.places.Workspace+"/")
}

// judgeTreeOnDisk judges deleting a folder by what is in it, where its name alone would raise a
// rule. It reports whether that decided.
func (r *reader) judgeTreeOnDisk(file word, name string, p place.Place, rule string) bool {
	v := r.disk(name)
	if v == nil || file.has(foundPaths) || p.Area != place.Workspace && !r.madeFromNothing(p.Path) {
		return false
	}
	paths, err := v.Glob(name)
	s := r.searchFor(workingTree)
	if r.look.inProject && !pack.Listed("kept-by-scripts", path.Base(p.Path)) {
		s.States &^= disk.Ignored // a project knows which of the files that it ignores are output
	}
	for _, move := range r.look.moves {
		if disk.Within(move[0], p.Path) {
			paths = append(paths, move[1])
			r.look.paths = slices.DeleteFunc(slices.Clone(r.look.paths), func(copied string) bool { return copied == move[1] })
		}
	}
	if err == nil {
		err = v.SearchPaths(s, paths)
	}
	if rule == "delete.folder" {
		rule = "delete.work"
	}
	return r.raiseLoss(rule, name, s) || err == nil && len(paths) > 0 && r.diskIsCurrent()
}

// judgeOverwrite judges what cp or mv would replace at its destination.
func (r *reader) judgeOverwrite(c *call, source, dest word, moves bool) {
	from, to := r.places.Resolve(r.dir, source.text), r.places.Resolve(r.dir, dest.text)
	v := r.disk(to)
	if v == nil {
		return
	}
	sources := []string{from}
	if r.disk(from) != nil {
		if found, _ := v.Glob(from); len(found) > 0 {
			sources = found
		}
	}
	into := v.TypeOf(v.Follow(to)) == disk.Folder || strings.HasSuffix(dest.text, "/")
	into = into && !c.Has("-T", "--no-target-directory") && path.Base(source.text) != "."
	s := r.searchFor(workingTree)
	origins := map[string]string{}
	for _, from := range sources {
		target := v.Follow(to)
		if into {
			target = path.Join(target, path.Base(from))
		} else if moves {
			target, _ = r.locateEntry(dest)
		}
		if v.TypeOf(target) != disk.Missing && !r.isReplacedKnowingly(target) {
			origins[target] = from
		}
		if moves {
			r.look.moves = append(r.look.moves, [2]string{target, from})
			if r.noteNew(target); !r.madeFromNothing(from) {
				r.note(movedTo + target)
			}
		} else {
			r.noteNew(target)
		}
	}
	if !asksFirst(c) {
		r.judgeReplaced(s, origins)
	}
	if whole := moves || v.TypeOf(sources[0]) == disk.File || c.Has("-r", "-R", "-a", "--recursive", "--archive"); whole && !asksFirst(c) {
		r.look.paths = append(slices.Clip(r.look.paths), sources...)
	}
}

// asksFirst reports whether cp or mv is told to spare, or to keep a copy of, what is in its way.
func asksFirst(c *call) bool {
	return c.Has("-n", "--no-clobber", "-b", "--backup") || c.Has("-i", "--interactive") && !c.Has("-f") && c.in == word{} ||
		slices.Contains(c.texts, "--update=none")
}

// judgeReplaced searches the targets of a copy, each of which has its source in origins.
func (r *reader) judgeReplaced(s *disk.Search, origins map[string]string) {
	v, spared := r.look.view, s.Spared
	s.Spared = func(name string, folder bool) bool {
		target := name
		for origins[target] == "" && len(target) > len("C:/") {
			target = path.Dir(target)
		}
		source := origins[target] + name[len(target):]
		untouched := name != target && v.TypeOf(source) == disk.Missing || folder && v.TypeOf(source) == disk.File
		return untouched || r.look.inProject && !r.classify(name).Kind.HoldsSecrets() || !folder && v.Same(source, name) || spared(name, folder)
	}
	// What can't be seen is let through, as it is with no look.
	_ = v.SearchPaths(s, slices.Sorted(maps.Keys(origins)))
	if len(s.Found) > 0 {
		r.raiseLoss("write.work", s.Found[0], s)
	}
}

// isReplacedKnowingly reports whether the action has checked for a file, or has read it to write its
// new content, as in: jq . f >tmp && mv tmp f
func (r *reader) isReplacedKnowingly(name string) bool {
	if !r.spend(len(r.a.Files) + len(r.a.Commands)) {
		return true
	}
	read := slices.IndexFunc(r.a.Files, func(f File) bool { return f.Access&Reads != 0 && place.Slashed(f.Path) == name })
	if read >= 0 && slices.ContainsFunc(r.a.Files[read:], func(f File) bool { return f.Access&Writes != 0 }) {
		return true
	}
	return r.look.conditions > 0 && (r.look.tested || slices.ContainsFunc(r.a.Commands, func(c Command) bool {
		return (c.Program == "test" || c.Program == "[") && slices.ContainsFunc(c.Args, func(arg string) bool { return path.Base(arg) == path.Base(name) })
	}))
}

// mkdir notes the folders that the session makes.
func (r *reader) mkdir(c *call) {
	for i := 0; i < c.NumOperands() && r.env.Disk; i++ {
		name := r.places.Resolve(r.dir, c.Operand(i).Text)
		for r.typeOnDisk(path.Dir(name)) == disk.Missing {
			name = path.Dir(name)
		}
		r.noteNew(name)
	}
}
