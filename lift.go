package sentinel

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/guard/policy"
	"github.com/sentinel/sentinel/internal/session"
)

// A call is not stopped again for what a person has already said yes to: by a grant, by
// approving it earlier in the session, or by giving the very command.

// lifted returns a finding with its key, and set aside if a person has said yes to it.
func (c *Call) lifted(f Finding) Finding {
	if f.Verdict == Block || isFlag(f) || f.Verdict == Warn && f.Key == "" {
		return f
	}
	if f.Key == "" {
		f.Key = c.keyOf(f)
	}
	switch {
	case c.granted(f.Key):
	case c.builtInReview(f) && c.session.state.Approved(c.repeatKey(f)):
		c.note(Finding{Verdict: Allow, Stage: StageGrant, Rule: "grant.repeat", Reason: "a person approved the same call in this session"})
	case c.builtInReview(f) && c.commanded(f):
		c.note(Finding{Verdict: Allow, Stage: StageGrant, Rule: "grant.asked", Reason: "the user's own message gives this command"})
	default:
		return f
	}
	// A yes to one command is not a yes to seeing the keys that the rest of its line prints.
	c.approved = c.approved || c.onceGrant != nil || strings.HasPrefix(f.Key, wholeCall) || strings.HasPrefix(f.Rule, "credential.")
	f.Lifted = true
	return f
}

// builtInReview reports whether f is one of Sentinel's own questions about a command. A team's
// rule, a pause or a tool that needs approval asks each time.
func (c *Call) builtInReview(f Finding) bool {
	if f.Verdict != Review || c.session == nil || f.Stage != StageRules && f.Stage != StageClassifier {
		return false
	}
	_, builtIn := c.env.Packs.Rule(f.Rule)
	return builtIn || f.Stage == StageClassifier
}

// commanded reports whether the user gave the command that f is about, or the whole line.
func (c *Call) commanded(f Finding) bool {
	outside := func(dir string) bool { return !filepath.IsLocal(dir) }
	if dirs := c.foldersOf(f); dirs != nil && !slices.ContainsFunc(dirs, outside) && c.session.state.Commanded(f.Evidence) {
		return true
	}
	texts := c.commandTexts()
	return len(texts) == 1 && c.session.state.Commanded(texts[0])
}

// granted reports whether grants lift all of some keys, which are separated by spaces.
func (c *Call) granted(keys string) bool {
	for key := range strings.FieldsSeq(keys) {
		if !c.grantFor(key) {
			return false
		}
	}
	return keys != ""
}

func (c *Call) grantFor(key string) bool {
	var once *Entry
	for g, entry := range c.s.grantsWith(key) {
		if g.expired() || g.UsedBy != "" && g.UsedBy != session.HostCall(c.ctx) || !g.lifts(key) || !g.reaches(c.sessionID(), c.env.Workspace, c.hash(), c.attributes) {
			continue
		}
		if g.Scope != Once {
			c.note(Finding{Verdict: Allow, Stage: StageGrant, Rule: "grant." + string(g.Scope), Reason: "a person allowed " + g.String()})
			return true
		}
		once = &entry
	}
	if once != nil {
		c.onceGrant = once
	}
	return once != nil
}

// useOnceGrant uses up the grant that lets the call through one time. Of calls that race, one gets it.
func (c *Call) useOnceGrant() {
	entry := c.onceGrant
	if c.onceGrant = nil; entry == nil || !c.mayRun() {
		return
	}
	f := Finding{Verdict: Allow, Stage: StageGrant, Rule: "grant.once", Reason: "a person allowed it once"}
	if !c.take(*entry) {
		f.Verdict, f.Rule, f.Reason = Review, "grant.used", "the grant that allowed it once is used up, or the store can't say that it is not"
	}
	c.findings, c.onlyOnce = append(c.findings, f), true
}

// take uses up the entry of a grant for once, and reports whether that was for this call.
func (c *Call) take(entry Entry) bool {
	var g storedGrant
	used, hostCall := Entry{Key: entry.Key}, session.HostCall(c.ctx)
	if hostCall != "" && json.Unmarshal([]byte(entry.Value), &g) == nil {
		if g.UsedBy == hostCall {
			return true
		}
		g.UsedBy, g.Time = hostCall, time.Now()
		text, _ := json.Marshal(g) // strings and a time always can be
		used.Value, used.Session = string(text), entry.Session
	}
	won, err := c.s.entries.swap(c.ctx, used, entry.Value)
	if !won && err == nil && hostCall != "" { // perhaps to the other hook
		var winner storedGrant
		now, _ := c.s.entries.get(entry.Key)
		return json.Unmarshal([]byte(now.Value), &winner) == nil && winner.UsedBy == hostCall
	}
	return won && err == nil
}

func (c *Call) note(f Finding) {
	if !slices.Contains(c.findings, f) {
		c.findings = append(c.findings, f)
	}
}

// rememberApproval keeps a person's yes for the rest of the session.
func (c *Call) rememberApproval() {
	if !c.approved {
		return
	}
	c.session.state.AddApproved(c.hash()) // its result may be inspected by another process
	if c.onlyOnce || !c.stepOf(StageApprover) {
		return
	}
	for _, f := range c.findings {
		if c.builtInReview(f) {
			c.session.state.AddApproved(c.repeatKey(f))
		}
	}
}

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
