package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// A State is a way in which a file holds what no commit does. States combine.
type State uint8

// The states.
const (
	Changed   State = 1 << iota // it differs from the index
	Staged                      // the index differs from the last commit
	Untracked                   // git does not know it
	Ignored                     // git is told to leave it out, or it is in no repository
)

// MaxFound is the number of files at which a search stops.
const MaxFound = 6

// A Search looks for files whose content exists nowhere else.
type Search struct {
	States State
	// Spared reports whether a file, or all in a folder, is not at stake.
	Spared func(name string, folder bool) bool
	// Excludes are further patterns of files to ignore.
	Excludes []string
	// Shallow leaves out folders that git does not know, and SkipsRepositories those with a repository of their own.
	Shallow, SkipsRepositories bool

	// Found holds the files, as far as the search came.
	Found []string
}

func (s *Search) full() bool { return len(s.Found) >= MaxFound }

func (s *Search) add(name string) {
	if !s.full() && !slices.Contains(s.Found, name) && !s.Spared(name, false) {
		s.Found = append(s.Found, name)
	}
}

// SearchPaths searches files and whole folders, in a repository or not.
func (v *View) SearchPaths(s *Search, paths []string) error {
	pathspecs := map[*Repository][]string{}
	for _, name := range paths {
		t := v.TypeOf(name)
		if t == Missing || t == Link || s.Spared(name, t == Folder) {
			continue
		}
		dir := path.Dir(name)
		if t == Folder {
			if dir = name; v.TypeOf(name+"/.git") == Folder && s.States&Ignored != 0 {
				s.add(name + "/.git")
			}
		}
		g, err := v.Repository(dir)
		switch {
		case err == nil:
			pathspecs[g] = append(pathspecs[g], ":(literal)."+strings.TrimPrefix(v.physical(name), strings.TrimSuffix(g.root, "/")))
		case !errors.Is(err, errNoRepository):
			return err
		case s.States&Ignored != 0:
			if err := v.walk(s, name, t == Folder); err != nil {
				return err
			}
		}
	}
	for g, specs := range pathspecs {
		submodules, err := g.search(s, g.root, specs)
		if err == nil {
			err = v.SearchPaths(s, submodules)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Search searches what pathspecs name from a folder, as git's own commands do: not in submodules.
func (g *Repository) Search(s *Search, dir string, pathspecs []string) error {
	_, err := g.search(s, dir, pathspecs)
	return err
}

func (g *Repository) search(s *Search, dir string, pathspecs []string) (submodules []string, err error) {
	pathspecs = append([]string{"--"}, pathspecs...)
	var (
		changes   []string
		statusErr error
		status    sync.WaitGroup
	)
	if s.States&(Changed|Staged) != 0 {
		status.Go(func() {
			// Git would start itself in each submodule, under that one's settings.
			args := []string{"status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=all"}
			changes, statusErr = g.list(dir, append(args, pathspecs...)...)
		})
	}
	listing, err := g.output(dir, append(s.listing(), pathspecs...)...)
	status.Wait()
	for _, e := range changes {
		if len(e) < len("XY f") || s.full() {
			continue
		}
		// Bringing back a deleted file loses nothing.
		name := g.path(e[3:])
		if s.States&Staged != 0 && e[0] != ' ' && e[0] != 'D' || s.States&Changed != 0 && e[1] != ' ' && g.view.TypeOf(name) != Missing {
			s.add(name)
		}
	}
	for e := range strings.SplitSeq(listing, "\x00") {
		if err != nil || s.full() || e == "" {
			break
		}
		switch _, name, _ := strings.Cut(e, "\t"); {
		case e[0] == '?':
			if folder := strings.HasSuffix(e, "/"); !folder || !s.Shallow {
				err = g.view.walk(s, g.path(e[2:]), folder)
			}
		case strings.HasPrefix(e[1:], " 160000"):
			if g.view.TypeOf(g.path(name)+"/.git") != Missing {
				submodules = append(submodules, g.path(name))
			}
		case (e[0] == 'S' || e[0] >= 'a') && s.States&Changed != 0:
			// The status leaves out the files that git was told to take as unchanged.
			if name = g.path(name); g.view.TypeOf(name) == File {
				if content, _, _ := g.view.head(name, maxFile); string(content) != g.view.Committed(name) {
					s.add(name)
				}
			}
		}
	}
	if g.view.Spent() {
		err = errLimit
	}
	return submodules, errors.Join(err, statusErr)
}

// listing returns the arguments that make git list the index, and the files outside it, as far as the search needs them.
func (s *Search) listing() []string {
	args := []string{"ls-files", "-z", "-v", "--full-name"}
	if s.States&(Changed|Staged) != 0 {
		args = append(args, "--stage")
	}
	switch s.States & (Untracked | Ignored) {
	case Untracked:
		// A folder that git does not know may still have ignored files in it, so git lists each file.
		if args = append(args, "--others", "--exclude-standard"); s.Shallow {
			args = append(args, "--directory")
		}
	case Ignored:
		args = append(args, "--others", "--exclude-standard", "--ignored", "--directory")
	case Untracked | Ignored:
		args = append(args, "--others", "--directory")
	}
	for _, pattern := range s.Excludes {
		args = append(args, "--exclude="+pattern)
	}
	return args
}

func (g *Repository) path(name string) string { return g.view.respell(path.Join(g.root, name)) }

// SearchInTheWay finds the files that git does not know, and that checking out a commit would replace.
func (g *Repository) SearchInTheWay(s *Search, dir, commit string, pathspecs []string) error {
	names, err := g.list(dir, append([]string{"diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=all", "--diff-filter=D", commit, "--"}, pathspecs...)...)
	for _, name := range names {
		if t := g.view.TypeOf(g.path(name)); err == nil && t != Missing {
			err = g.view.walk(s, g.path(name), t == Folder)
		}
	}
	return err
}

// walk searches a file or folder of which git keeps nothing.
func (v *View) walk(s *Search, name string, folder bool) error {
	switch {
	case s.full():
		return nil
	case v.Spent():
		return errLimit
	case !folder:
		if !s.Spared(name, false) && v.holdsContent(name) && !slices.Contains(s.Found, name) {
			s.Found = append(s.Found, name)
		}
		return nil
	case path.Base(name) == ".git":
		s.add(name)
		return nil
	case s.Spared(name, true), s.SkipsRepositories && v.TypeOf(name+"/.git") != Missing:
		return nil
	}
	entries, err := v.list(name)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, e := range entries {
		if err == nil {
			err = v.walk(s, path.Join(name, e.Name()), e.IsDir())
		}
	}
	return err
}

// holdsContent reports whether a path is a file that is neither empty nor a compiled program.
func (v *View) holdsContent(name string) bool {
	if v.TypeOf(name) != File {
		return false
	}
	start, size, ok := v.head(name, 4)
	isMagic := func(magic string) bool { return bytes.Equal(start, []byte(magic)) }
	return !ok || size > 0 && !slices.ContainsFunc([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\x00"}, isMagic)
}
