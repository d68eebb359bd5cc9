package sentinel

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/guard/policy"
	"github.com/sentinel/sentinel/internal/session"
)

// repeatKey includes the reason, which names what would be lost this time. Work on a file's hooks
// takes many edits, so one yes covers them all.
func (c *Call) repeatKey(f Finding) string {
	if f.Rule == action.HooksRule {
		parts := []string{f.Rule, session.RunIn(c.ctx)}
		for _, e := range c.action.Effects {
			if e.Rule == f.Rule {
				parts = append(parts, e.Target)
			}
		}
		return digest(parts...)
	}
	return digest(f.Key, f.Reason, c.env.Dir, c.essence(), session.RunIn(c.ctx))
}

// wholeCall starts a key that holds for one call only, and not for a command or a value in any call.
const wholeCall = "call-"

// keyOf identifies what a finding objects to, as narrowly as a person who allows it would mean.
func (c *Call) keyOf(f Finding) string {
	switch {
	case c.action == nil:
		return wholeCall + digest(f.Rule, c.hash())
	case f.Stage == StageProvenance && f.Evidence != "":
		return digest(f.Rule, f.Evidence, c.tool.name)
	}
	parts := []string{f.Rule, f.Evidence, c.runner()}
	var last *action.Command
	for _, e := range c.action.Effects {
		if e.Rule == f.Rule && e.Via != nil && e.Via != last { // or a yes to a script would cover what is added to it
			parts, last = append(parts, e.Via.String()), e.Via
		}
	}
	if dirs := c.foldersOf(f); dirs != nil {
		return digest(slices.Concat(parts, dirs, c.action.Hosts)...)
	}
	if c.runsCommands() {
		parts = append(parts, c.inWorkspace(c.env.Dir))
	}
	return wholeCall + digest(append(parts, c.essence())...)
}

// foldersOf returns where the command that is a finding's evidence runs, if its words and its folder say
// all that it does, so that allowing it holds in any line. Those of "sh" at the end of a pipe do not, nor
// does a statement say which database it is for.
func (c *Call) foldersOf(f Finding) (dirs []string) {
	// The classifier names only its worst command, and a rule its first few.
	alone := f.Stage == StageRules && !f.Doubt && !strings.Contains(f.Reason, policy.Abridged) || f.Stage == StageClassifier && len(c.open) == 1
	if !alone || !c.runsCommands() || strings.Contains(f.Evidence, "${") {
		return nil
	}
	for _, command := range c.action.Commands {
		if rest, found := strings.CutPrefix(f.Evidence, command.String()); !found || rest != "" && !strings.HasPrefix(rest, " (") {
			continue
		}
		if len(command.Args) == 0 || command.Steered || command.Program == action.SQL || strings.Contains(command.Dir, "${") {
			return nil
		}
		dirs = append(dirs, c.inWorkspace(command.Dir))
	}
	return slices.Compact(dirs)
}

// runner identifies the tool that runs the call's commands, and its other arguments, such as a server's
// name. It is empty for this machine's own shell, which each host names in its own way.
func (c *Call) runner() string {
	if c.tool == &reviewOnly || c.env.Disk && action.BareName(c.tool.name) == c.tool.name {
		return ""
	}
	parts := []string{c.tool.name}
	for _, arg := range c.action.Args {
		if arg.Role != action.RoleShell && arg.Role != action.RoleProse && !strings.Contains(arg.Name, "timeout") {
			parts = append(parts, arg.Name, arg.Value)
		}
	}
	return digest(parts...)
}

// inWorkspace spells a folder from the workspace on, so that a grant for everywhere holds in each.
func (c *Call) inWorkspace(dir string) string {
	if relative, err := filepath.Rel(c.env.Workspace, cmp.Or(dir, c.env.Workspace)); err == nil {
		return relative
	}
	return dir
}

func (c *Call) runsCommands() bool {
	return slices.ContainsFunc(c.action.Args, func(arg action.Arg) bool { return arg.Role == action.RoleShell })
}

// essence identifies the call. Of a shell tool it leaves out the description and the timeout,
// which a model words anew each time.
func (c *Call) essence() string {
	if !c.runsCommands() {
		return c.hash()
	}
	return digest(c.commandTexts()...)
}

func (c *Call) commandTexts() (texts []string) {
	for _, arg := range c.action.Args {
		if arg.Role != action.RoleProse && !arg.Literal {
			texts = append(texts, arg.Value)
		}
	}
	return texts
}

func digest(texts ...string) string {
	h := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(h, "%d:%s", len(text), text)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}
