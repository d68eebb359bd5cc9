package action

import (
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
)

func (r *reader) gitAdd(c *call, used int) {
	r.reach |= Write
	for i := used; i < c.NumOperands(); i++ {
		if name, p := r.locate(c.operand(i)); p.Kind.HoldsSecrets() {
			r.raise("git.secret", name)
		}
	}
}

func (r *reader) gitInit(c *call, used int) {
	dir := word{text: "."}
	if c.NumOperands() > used {
		dir = c.operand(c.NumOperands() - 1)
	}
	if name, p := r.locate(dir); p.Area == place.Temporary {
		r.scratchRepository = name
	}
	r.unproved = true
}

// losesOnlyScratch reports whether a rule is about the local work in a repository that the action
// made to try something out.
func (r *reader) losesOnlyScratch(c *call, rule string) bool {
	return r.dir == r.scratchRepository && slices.Contains([]string{"git.discard", "git.revert-file", "git.forget"}, rule) &&
		!c.Has("-C", "--git-dir", "--work-tree") && r.Getenv("GIT_DIR")+r.Getenv("GIT_WORK_TREE") == ""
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
			r.arrived = r.touch(dir, Writes|Downloads)
			return
		}
	}
	r.unproved = true
}

// gitConfig judges settings whose value git runs as a command.
func (r *reader) gitConfig(c *call, used int) {
	r.unproved = true
	settings := c.Options("-c")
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
