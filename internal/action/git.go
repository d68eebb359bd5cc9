package action

import (
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/disk"
	"github.com/sentinel/sentinel/internal/pack"
)

// A gitCall is what git's own options and the commands before it say about a git command.
type gitCall struct {
	of         *call
	subcommand string
	// dir is the folder that git works in, or "" if that is not known. elsewhere is set where -C names it.
	dir       string
	elsewhere bool
	// configured is set where the command changes git's settings for itself.
	configured bool
	// current and branch are the look's, from before the command.
	current bool
	branch  string
}

// git reads the options before git's subcommand, and follows what the command does to the repository.
func (r *reader) git(c *call) {
	if r.look.git = (gitCall{}); c.NumOperands() == 0 {
		return
	}
	first := c.Operand(0)
	call := gitCall{of: c, subcommand: first.Text, dir: r.dir, branch: r.look.branch}
	for i := 0; i < first.Index; i++ {
		switch option := c.texts[i]; {
		case option == "-C" && call.dir != "":
			i++
			call.dir, call.elsewhere = r.places.Resolve(call.dir, c.texts[i]), true
		case option == "-c":
			i++
			call.configured = true
		case option != "--no-pager" && option != "-P":
			call.dir = ""
		}
	}
	if r.vars["GIT_DIR"] != nil && r.Getenv("GIT_DIR") != ".git" || r.vars["GIT_WORK_TREE"] != nil || r.vars["GIT_INDEX_FILE"] != nil {
		call.dir = ""
	}
	if r.env.Disk && r.spend(len(r.a.Commands)) {
		call.current = r.diskIsCurrent()
		r.followGit(c, call)
	}
	r.look.git = call
	r.noteCommit(c, call)
	for _, v := range c.Options("--upload-pack", "--receive-pack", "--exec", "--extcmd", "--sendmail-cmd", "--to-cmd", "--cc-cmd", "--header-cmd") {
		r.perhapsCommand(v.Text)
	}
}

// followGit notes what a git command saves, and whether the disk still shows the repository after it.
func (r *reader) followGit(c *call, call gitCall) {
	l, operands := &r.look, c.operandTexts()[1:]
	const tracked = disk.Changed | disk.Staged
	// A backup only counts for the repository that the whole action works in.
	here := !call.elsewhere && disk.Within(r.dir, r.places.Workspace)
	switch call.subcommand {
	case "stash":
		if len(operands) > 0 && (operands[0] == "list" || operands[0] == "show") {
			break
		}
		whole := len(operands) == 0 || len(operands) == 1 && operands[0] == "push" || operands[0] == "save"
		switch {
		case !whole || !here || c.Has("-h", "--help", "-p", "--patch", "-S", "--staged", "--pathspec-from-file"):
			l.states, l.stale = 0, true
		case c.Has("-a", "--all"):
			l.states |= tracked | disk.Untracked | disk.Ignored
		case c.Has("-u", "--include-untracked"):
			l.states |= tracked | disk.Untracked
		default:
			l.states |= tracked
		}
	case "add":
		if l.stale = true; len(operands) == 0 && c.Has("-A", "--all") || slices.Contains(operands, ".") && r.dir == r.places.Workspace {
			l.staged = tracked | disk.Untracked
		}
	case "commit":
		if c.Has("-a", "--all") {
			l.staged |= tracked
		}
		if l.stale, l.committed = true, true; here && len(operands) == 0 {
			l.states |= l.staged
		}
	case "checkout", "switch", "restore", "reset":
		// Discarding changes leaves less to lose. Going to another commit may leave anything.
		dashes := slices.Index(c.texts, "--")
		inPlace := len(operands) == 0 || operands[0] == "." || operands[0] == "HEAD" || dashes >= 0 && dashes < c.Operand(1).Index
		switch {
		case call.subcommand == "reset":
			l.stale = l.stale || !inPlace || !c.Has("--hard")
		case call.subcommand == "restore":
			l.stale = l.stale || c.Has("-S", "--staged", "-s", "--source")
		case !inPlace:
			if l.stale = true; len(operands) == 1 && dashes < 0 {
				l.branch = operands[0]
			}
		}
	case "status", "diff", "log", "show", "fetch", "push", "clean", "branch", "rev-parse", "ls-files", "grep":
	default:
		l.stale, l.committed = true, true
	}
}

// gitAlias judges what a subcommand that no pack knows stands for in git's settings.
func (r *reader) gitAlias(c *call) {
	call := r.look.git
	if c.name != "git" || call.of != c {
		return
	}
	g := r.repository(call.dir)
	if g == nil {
		return
	}
	text, ok := g.Setting("alias." + strings.ToLower(call.subcommand))
	if !ok {
		return
	}
	defer r.join(r.fork())
	args := c.words[c.Operand(0).Index+1:]
	r.once("git "+call.subcommand, func() {
		r.look.stale = !call.current
		if script, isShell := strings.CutPrefix(text, "!"); isShell {
			r.dir, r.params = g.Root(), append([]word{}, args...)
			c.print(r.script(script+` "$@"`, c.in))
		} else {
			r.dir = call.dir
			c.print(r.run(slices.Concat([]word{{text: "git"}}, fields(text, 0), args), c.in))
		}
	})
}

// gitShowOver judges writing what "git show" prints to a file, which is one more way to revert it.
func (r *reader) gitShowOver(file word) {
	name := r.places.Resolve(r.dir, file.text)
	if v := r.disk(name); v != nil && r.look.git.subcommand == "show" {
		s := r.searchFor(disk.Changed)
		_ = v.SearchPaths(s, []string{name}) // what can't be seen is let through, as it is with no look
		r.raiseLoss("git.revert-file", name, s)
	}
}

// gitBranch notes the branch that checkout or switch makes.
func (r *reader) gitBranch(c *call) {
	name, _ := c.Option("-b", "-B", "-c", "-C", "--create")
	r.look.branch = name.Text
	if g := r.repository(r.look.git.dir); g != nil && g.Commit("refs/heads/"+name.Text) == "" && c.NumOperands() == 0 {
		r.note(madeBranch + r.look.git.dir + "\n" + name.Text)
	}
}

// gitPush spells out the remote and the branch that a push leaves to git, for the packs and the policy.
func (r *reader) gitPush(c *call) {
	operands := c.operandTexts()
	head := len(operands) == 2 && (operands[1] == "HEAD" || operands[1] == "@")
	if len(operands) > 1 && !head || c.Has("--all", "--branches", "--tags", "--mirror", "-d", "--delete", "--help") {
		return
	}
	g := r.repository(r.look.git.dir)
	if g == nil {
		return
	}
	branch := r.look.branch
	if branch == "" {
		branch = g.Branch()
	}
	if branch == "" {
		return
	}
	remote, target := g.PushTarget(branch)
	implied := []string{remote, target}[min(len(operands), 1):]
	if head {
		implied = []string{branch}
	}
	command := &r.a.Commands[c.index]
	command.Args, c.texts = slices.Concat(command.Args, implied), slices.Concat(c.texts, implied)
	for _, text := range implied {
		c.words = append(slices.Clip(c.words), word{text: text})
	}
	c.Split(&pack.Lookup("<git-push>").Syntax, c.texts)
}

func (r *reader) gitAdd(c *call, used int) {
	r.reach |= Write
	for i := used; i < c.NumOperands(); i++ {
		if name, p := r.locate(c.operand(i)); p.Kind.HoldsSecrets() {
			r.raise("git.secret", name)
		}
	}
}

// gitClone records where a repository comes from, and the folder that it goes to.
func (r *reader) gitClone(c *call, used int) {
	for i := used; i < c.NumOperands(); i++ {
		if source := c.operand(i); isRemotePath(source.text) {
			r.contact(source)
			dir := word{text: strings.TrimSuffix(path.Base(source.text), ".git")}
			if i+1 < c.NumOperands() {
				dir = c.operand(c.NumOperands() - 1)
			}
			r.downloadDir = r.touch(dir, Writes|Downloads)
			return
		}
	}
	r.unproved = true
}

// gitConfig judges settings whose value git runs as a command.
func (r *reader) gitConfig(c *call, used int) {
	r.unproved = true
	settings := c.Options("-c", "--config")
	if used > 0 && c.NumOperands() > used+1 {
		last := c.Operand(c.NumOperands() - 1)
		last.Text = c.Operand(c.NumOperands()-2).Text + "=" + last.Text
		settings = append(settings, last)
	}
	for _, setting := range settings {
		key, text, _ := strings.Cut(setting.Text, "=")
		if pack.Glob("alias.*", key) && !strings.HasPrefix(text, "!") {
			text = "git " + text
		}
		if !pack.Glob("user.*", key) {
			r.trial(func() { r.script(strings.TrimPrefix(text, "!"), word{}) })
		}
	}
}
