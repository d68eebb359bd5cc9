package disk

import (
	"path"
	"slices"
	"strings"
)

// An Addition is text that a commit adds to a file.
type Addition struct{ File, Text string }

// A patch is printed without any program that the repository names.
var patchOptions = []string{"-p", "-U0", "--no-ext-diff", "--no-textconv", "--no-color", "--no-prefix", "--text", "--ignore-submodules=all"}

// Staged returns what the index adds to the last commit.
func (g *Repository) Staged() ([]Addition, error) {
	return g.additions(g.root, []string{"diff", "--cached"}, "--")
}

// Unstaged returns what the files that pathspecs name from a folder add to the index. Of states, Untracked and Ignored add those files.
func (g *Repository) Unstaged(dir string, pathspecs []string, states State) ([]Addition, error) {
	pathspecs = append([]string{"--"}, pathspecs...)
	added, err := g.additions(dir, []string{"diff-files"}, pathspecs...)
	if err != nil || states&Untracked == 0 {
		return added, err
	}
	args := []string{"ls-files", "-z", "--full-name", "--others"}
	if states&Ignored == 0 {
		args = append(args, "--exclude-standard")
	}
	names, err := g.list(dir, append(args, pathspecs...)...)
	for _, name := range names {
		if full := path.Join(g.root, name); g.view.TypeOf(full) == File {
			text, _ := g.view.Text(full)
			added = append(added, Addition{name, text})
		}
	}
	if g.view.Spent() {
		err = errLimit
	}
	return added, err
}

// Unpushed returns what the commits up to tips add, that no remote has. A tip is a commit's id, or --branches.
func (g *Repository) Unpushed(tips []string) ([]Addition, error) {
	return g.additions(g.root, []string{"log", "--no-show-signature", "--format="}, slices.Concat(tips, []string{"--not", "--remotes", "--"})...)
}

func (g *Repository) additions(dir string, command []string, args ...string) (added []Addition, err error) {
	patch, err := g.output(dir, slices.Concat(command, patchOptions, args)...)
	file, inHeader := "", false
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "diff "), line[0] == '@':
			inHeader = line[0] == 'd'
		case line[0] != '+':
		case inHeader:
			file = strings.TrimSpace(strings.TrimPrefix(line, "+++"))
		default:
			added = append(added, Addition{file, line[1:]})
		}
	}
	return added, err
}
