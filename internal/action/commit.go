package action

import (
	"strings"

	"github.com/sentinel/sentinel/internal/action/disk"
)

// A Commit is a command that records files in a repository's history, or pushes that history.
type Commit struct {
	Pushes bool
	// Added looks up the text that it records or pushes, which is slow. It reports false where it could not see all of it.
	Added func() ([]disk.Addition, bool)
}

// A staging is files that a command takes into the next commit.
type staging struct {
	dir       string
	pathspecs []string
	states    disk.State
}

// noteCommit follows what git add, commit and push take along.
func (r *reader) noteCommit(c *call, call gitCall) {
	if call.subcommand != "add" && call.subcommand != "commit" && call.subcommand != "push" || c.Has("--dry-run", "--help") {
		return
	}
	operands := c.operandTexts()[1:]
	switch call.subcommand {
	case "add":
		s := staging{call.dir, operands, disk.Untracked}
		if len(operands) == 0 || strings.Contains(strings.Join(operands, ""), "${") {
			s.pathspecs = []string{":/"}
		}
		if c.Has("-u", "--update") {
			s.states = 0
		} else if c.Has("-f", "--force") {
			s.states |= disk.Ignored
		}
		r.look.stagings = append(r.look.stagings, s)
	case "commit":
		if c.Has("-a", "--all") {
			operands = []string{":/"}
		}
		if len(operands) > 0 {
			r.look.stagings = append(r.look.stagings, staging{call.dir, operands, 0})
		}
		stagings, open := r.look.stagings, r.lazyRepository(call.dir)
		r.look.stagings = nil
		r.a.Commits = append(r.a.Commits, Commit{Added: func() ([]disk.Addition, bool) { return committed(open(), stagings) }})
	default:
		all, open := c.Has("--all", "--branches", "--mirror"), r.lazyRepository(call.dir)
		r.a.Commits = append(r.a.Commits, Commit{Pushes: true, Added: func() ([]disk.Addition, bool) {
			return pushed(open(), operands[min(1, len(operands)):], all)
		}})
	}
}

// lazyRepository puts off starting git. Its function gives nil where the repository can't be looked at.
func (r *reader) lazyRepository(dir string) func() *disk.Repository {
	v := r.disk(dir)
	return func() *disk.Repository {
		if v != nil {
			if g, err := v.Repository(dir); err == nil {
				return g
			}
		}
		return nil
	}
}

func committed(g *disk.Repository, stagings []staging) ([]disk.Addition, bool) {
	if g == nil {
		return nil, false
	}
	added, err := g.Staged()
	seen := err == nil
	for _, s := range stagings {
		if s.dir == "" {
			return added, false
		}
		more, err := g.Unstaged(s.dir, s.pathspecs, s.states)
		added, seen = append(added, more...), seen && err == nil
	}
	return added, seen
}

func pushed(g *disk.Repository, refspecs []string, all bool) ([]disk.Addition, bool) {
	if g == nil {
		return nil, false
	}
	var tips []string
	for _, refspec := range refspecs {
		source, _, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		if id := g.Commit(source); id != "" {
			tips = append(tips, id)
		}
	}
	if all {
		tips = append(tips, "--branches")
	} else if len(tips) == 0 {
		tips = []string{"HEAD"}
	}
	added, err := g.Unpushed(tips)
	return added, err == nil
}
