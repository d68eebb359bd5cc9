package sentinel

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
