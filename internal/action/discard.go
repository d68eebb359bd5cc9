package action

import (
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/disk"
	"github.com/sentinel/sentinel/internal/action/place"
)

// judgeDiscard judges a git command by the work that it would lose, where a pack would raise a
// rule by its words. It reports whether that decided.
func (r *reader) judgeDiscard(c *call, rule string) bool {
	call := r.look.git
	if call.of != c || c.name != "git" || call.dir == "" || !slices.Contains([]string{"git.discard", "git.revert-file", "git.forget", "git.drop-stash"}, rule) {
		return false
	}
	if r.failedCd.passed && !call.elsewhere {
		call.dir = r.failedCd.from
	}
	if r.isScratch(call.dir) && call.subcommand != "worktree" {
		return true
	}
	used := 0
	if call.subcommand == "branch" || call.subcommand == "reset" {
		used = 1 // the others have packs of their own, which do not get the subcommand
	}
	if call.subcommand == "branch" && c.Has("-D", "-d", "--delete") {
		return r.keepsCommits(c, call, used)
	}
	if rule == "git.forget" || call.configured || joinWords(c.words).has(unknown) || c.Has("--pathspec-from-file", "--recurse-submodules") {
		return false
	}
	d, ok := r.discardOf(c, call, used)
	if !ok {
		return false
	}
	g := r.repository(call.dir)
	if g == nil {
		return false
	}
	var err error
	if d.search.States != 0 {
		err = g.Search(d.search, call.dir, d.pathspecs)
	}
	seen := err == nil && call.current
	if d.revision != "" && d.revision != "HEAD" {
		commit := g.Commit(d.revision)
		seen = commit != "" && g.SearchInTheWay(d.search, call.dir, commit, d.pathspecs) == nil && seen &&
			(!d.movesBranch || !g.Strands("HEAD", []string{g.Branch()}, commit))
	}
	_, recurses := g.Setting("submodule.recurse")
	return r.raiseLoss(rule, "", d.search) || seen && !recurses
}

// isScratch reports whether a repository is in a temporary folder, and not where the agent was set to work.
func (r *reader) isScratch(dir string) bool {
	_, p := r.locate(word{text: dir})
	return p.Area == place.Temporary && p.Kind != place.Shared && !r.remote && (r.env.Workspace != "" || !disk.Within(dir, place.Slashed(r.env.Dir)))
}

func (r *reader) repository(dir string) *disk.Repository {
	if r.typeOnDisk(dir) < disk.Folder {
		return nil
	}
	g, err := r.look.view.Repository(dir)
	if err != nil {
		return nil
	}
	return g
}

// A discard is what a git command would replace or delete.
type discard struct {
	search    *disk.Search
	pathspecs []string
	// revision is where the new content comes from, if not from the index.
	revision    string
	movesBranch bool
}

func (r *reader) discardOf(c *call, call gitCall, used int) (d discard, ok bool) {
	if r.disk(call.dir) == nil {
		return d, false
	}
	operands := c.operandTexts()[used:]
	states := disk.Changed | disk.Staged
	switch call.subcommand {
	case "reset", "switch":
		if d.movesBranch = call.subcommand == "reset"; len(operands) > 0 {
			d.revision = operands[0]
		}
		operands = nil
	case "checkout":
		dashes := slices.Index(c.texts, "--")
		if len(operands) > 0 && (dashes > c.Operand(used).Index || dashes < 0 && r.isRevision(call.dir, operands[0])) {
			d.revision, operands = operands[0], operands[1:]
		} else if len(operands) == 1 && dashes < 0 && c.Has("-f") && r.typeOnDisk(r.places.Resolve(call.dir, operands[0])) == disk.Missing {
			return d, false // it may be a branch that only a remote has
		} else if len(operands) > 0 {
			states = disk.Changed
		}
	case "restore":
		source, _ := c.Option("-s", "--source")
		if d.revision = source.Text; !c.Has("-S", "--staged") {
			states = disk.Changed
		}
	case "clean":
		return r.cleaned(c, call.dir, operands), true
	default:
		return d, false
	}
	if d.search, d.pathspecs = r.searchFor(states), r.pathspecs(call.dir, operands); len(operands) == 0 {
		d.pathspecs = []string{":/"}
	}
	return d, !c.Has("-B", "-C", "--force-create")
}

func (r *reader) isRevision(dir, text string) bool {
	g := r.repository(dir)
	return g != nil && g.Commit(text) != ""
}

func (r *reader) cleaned(c *call, dir string, operands []string) discard {
	states := disk.Untracked
	if c.Has("-X") {
		states = disk.Ignored
	} else if c.Has("-x") {
		states |= disk.Ignored
	}
	s := r.searchFor(states)
	s.Shallow = len(operands) == 0 && !c.Has("-d")
	// It takes --force twice to delete another repository.
	forces := 0
	for _, text := range c.texts {
		if strings.HasPrefix(text, "-") {
			forces += strings.Count(text, "f")
		}
	}
	s.SkipsRepositories = forces < 2
	for _, pattern := range c.Options("-e", "--exclude") {
		s.Excludes = append(s.Excludes, pattern.Text)
	}
	return discard{search: s, pathspecs: r.pathspecs(dir, operands)}
}

// pathspecs returns operands as git may get them, which is with or without the shell's expanding them.
func (r *reader) pathspecs(dir string, operands []string) (pathspecs []string) {
	for _, text := range operands {
		if strings.HasPrefix(text, "~") {
			text = r.places.Resolve(dir, text)
		}
		if pathspecs = append(pathspecs, text); strings.ContainsAny(text, "?[") || strings.Contains(strings.TrimSuffix(text, "*"), "*") {
			found, _ := r.look.view.Glob(r.places.Resolve(dir, text))
			for _, name := range found {
				if r.look.view.TypeOf(name) == disk.Folder {
					pathspecs = append(pathspecs, name)
				}
			}
		}
	}
	return pathspecs
}

// keepsCommits reports whether deleting branches loses only commits that the session made.
func (r *reader) keepsCommits(c *call, call gitCall, used int) bool {
	var branches, others []string
	for i := used; i < c.NumOperands(); i++ {
		name := c.Operand(i).Text
		if branches = append(branches, name); !r.made(madeBranch + call.dir + "\n" + name) {
			others = append(others, name)
		}
	}
	if len(branches) == 0 || c.Has("-r", "--remotes") {
		return false
	}
	return !slices.ContainsFunc(others, func(name string) bool {
		g := r.repository(call.dir)
		return g == nil || r.look.committed || g.Strands(path.Join("refs/heads", name), branches)
	})
}

// gitCheckout reads "git checkout NAME". The disk tells a file from a branch, and failing that the name's form.
func (r *reader) gitCheckout(c *call) {
	call, name := r.look.git, c.Operand(0).Text
	onDisk := disk.Unknown
	if call.of == c && call.dir != "" {
		onDisk = r.typeOnDisk(r.places.Resolve(call.dir, name))
	}
	if onDisk > disk.Missing || onDisk == disk.Missing && strings.ContainsAny(name, "*?[") {
		if r.isRevision(call.dir, name) {
			return
		}
		if r.look.branch, r.look.stale = call.branch, !call.current; r.judgeDiscard(c, "git.revert-file") {
			return
		}
	} else if onDisk == disk.Missing {
		return
	}
	if namesFile(name) && !r.mayHaveChanged(r.places.Resolve(r.dir, name)) {
		r.reach |= Write
		r.raise("git.revert-file", "")
	}
}

// namesFile reports whether git would refuse a name for a branch, or it ends as a file's does: in a
// short extension that is no part of a version, as those of 2.x and v1.2.rc1 are.
func namesFile(name string) bool {
	if strings.Contains(name, "${") || strings.Contains(name, "@{") {
		return false
	}
	if strings.ContainsAny(name, "*?[ ") || strings.Contains("/"+name, "/.") {
		return true
	}
	const digits, longest = "0123456789", len(".graphql")
	ext := path.Ext(name)
	if len(ext) < 2 || len(ext) > longest || ext == ".x" || strings.Contains(digits, ext[1:2]) || strings.ContainsAny(ext, "-_~^") {
		return false
	}
	before := path.Ext(strings.TrimSuffix(name, ext))
	return before == "" || strings.Trim(before, "."+digits) != ""
}
