package disk

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// maxOutput bounds what git may print.
const maxOutput = 64 << 20

var (
	errNoRepository = errors.New("disk: not in a repository")
	errNoGit        = errors.New("disk: git is not installed outside the workspace")
	errRedirected   = errors.New("disk: git is set to work somewhere else")
)

// A Repository is a git working tree.
type Repository struct {
	view *View
	root string // without links
	// program, env and options start git so that it only reads.
	program      string
	env, options []string
	config       map[string]string
	err          error
}

// Repository returns the working tree that a folder is in. It fails unless git can be asked about it safely.
func (v *View) Repository(dir string) (*Repository, error) {
	root := v.physical(dir)
	for v.TypeOf(path.Join(root, ".git")) == Missing {
		if parent := path.Dir(root); len(parent) < len(root) && parent != "." {
			root = parent
		} else {
			return nil, errNoRepository
		}
	}
	g := v.repositories[root]
	if g == nil {
		g = &Repository{view: v, root: root}
		v.repositories[root], g.err = g, g.prepare()
	}
	return g, g.err
}

// prepare turns off every setting by which the commands in this package could start a program:
// the file system monitor, hooks, filters, and the transports that fetch a missing object.
func (g *Repository) prepare() error {
	if slices.ContainsFunc([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, func(name string) bool { return os.Getenv(name) != "" }) {
		return errRedirected
	}
	var dirs []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) || g.isProjects(dir) {
			continue
		}
		if dirs = append(dirs, dir); g.program == "" {
			if program, err := exec.LookPath(filepath.Join(dir, "git")); err == nil && !g.isProjects(program) {
				g.program = program
			}
		}
	}
	if g.program == "" {
		return errNoGit
	}
	g.env = []string{
		"PATH=" + strings.Join(dirs, string(filepath.ListSeparator)), "GIT_CEILING_DIRECTORIES=" + path.Dir(g.root),
		"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_TRACE2=0", "GIT_TRACE2_EVENT=0", "GIT_TRACE2_PERF=0",
	}
	// The user's own settings say what is ignored, how lines end, and whose repositories are safe.
	for _, name := range [...]string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"} {
		if value, ok := os.LookupEnv(name); ok {
			g.env = append(g.env, name+"="+value)
		}
	}
	g.options = []string{"--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
	settings, err := g.list(g.root, "config", "--list", "-z", "--includes")
	if err != nil {
		return err
	}
	g.config = map[string]string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "\n")
		if g.config[key] = value; strings.HasPrefix(key, "filter.") {
			if strings.Contains(key, "=") {
				return errRedirected // -c can't spell this name
			}
			g.options = append(g.options, "-c", key+"=")
		}
	}
	if _, moved := g.config["core.worktree"]; moved {
		if top, err := g.output(g.root, "rev-parse", "--show-toplevel"); err != nil || strings.TrimSpace(top) != g.root {
			return errRedirected
		}
	}
	return nil
}

// isProjects reports whether a program or its folder may have come with the project.
func (g *Repository) isProjects(name string) bool {
	v := g.view
	name = filepath.ToSlash(name)
	target := v.physical(name)
	return Within(target, g.root) || v.workspace != "" && (Within(name, v.workspace) || Within(target, v.physicalRoot(v.workspace)))
}

func (g *Repository) output(dir string, args ...string) (string, error) {
	ctx, cancel := context.WithDeadline(context.Background(), g.view.deadline)
	defer cancel()
	cmd := exec.CommandContext(ctx, g.program, slices.Concat(g.options, args)...)
	out := boundedText{cancel: cancel}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.WaitDelay = dir, g.env, &out, time.Second
	err := cmd.Run()
	return out.text.String(), err
}

// A boundedText ends the program that writes too much to it.
type boundedText struct {
	text   strings.Builder
	cancel func()
}

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > maxOutput {
		b.cancel()
		return 0, io.ErrShortWrite
	}
	b.text.Grow(len(p)) // it doubles, where Write would copy a long listing many times over
	return b.text.Write(p)
}

// list returns the records of a command that ends each with a zero byte.
func (g *Repository) list(dir string, args ...string) ([]string, error) {
	out, err := g.output(dir, args...)
	if err != nil || out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

// Root returns the top folder of the working tree.
func (g *Repository) Root() string { return g.view.respell(g.root) }

// Setting returns the value of a key of git's configuration, and whether it is set.
func (g *Repository) Setting(key string) (string, bool) {
	value, ok := g.config[key]
	return value, ok
}

// Branch returns the branch that is checked out, or "".
func (g *Repository) Branch() string {
	ref, _ := g.output(g.root, "symbolic-ref", "-q", "HEAD")
	return strings.TrimPrefix(strings.TrimSpace(ref), "refs/heads/")
}

// PushTarget returns the remote and the branch there that a push of a local branch goes to by default.
func (g *Repository) PushTarget(branch string) (remote, target string) {
	key := "branch." + branch
	remote = cmp.Or(g.config[key+".pushremote"], g.config["remote.pushdefault"], g.config[key+".remote"], "origin")
	if mode := g.config["push.default"]; mode == "upstream" || mode == "tracking" {
		target = strings.TrimPrefix(g.config[key+".merge"], "refs/heads/")
	}
	return remote, cmp.Or(target, branch)
}

// Commit returns the id of the commit that a revision names, or "".
func (g *Repository) Commit(revision string) string {
	if revision == "" || revision[0] == '-' || revision[0] == '^' {
		return ""
	}
	id, _ := g.output(g.root, "rev-parse", "-q", "--verify", revision+"^{commit}")
	return strings.TrimSpace(id)
}

// Strands reports whether some commit that ends in tip would be on no branch or tag, once the
// named branches are gone and the commits in kept, which are ids, are added.
func (g *Repository) Strands(tip string, branches []string, kept ...string) bool {
	args := slices.Concat([]string{"rev-list", "-n1", tip, "--not"}, kept)
	for _, branch := range branches {
		args = append(args, "--exclude="+branch)
	}
	out, err := g.output(g.root, append(args, "--branches", "--remotes", "--tags", "--")...)
	return err != nil || out != ""
}

// Committed returns a file's text in the last commit, or "" if it has none.
func (v *View) Committed(name string) string {
	g, err := v.Repository(path.Dir(name))
	if err != nil {
		return ""
	}
	text, _ := g.output(path.Dir(name), "cat-file", "blob", "HEAD:./"+path.Base(name))
	return text
}
