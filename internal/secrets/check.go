package secrets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/text"
	"github.com/sentinel/sentinel/internal/verdict"
)

const (
	// maxPerCall bounds the different credentials that are judged in one call.
	maxPerCall = 256
	// maxEncodings is how many encodings, one inside the other, are undone.
	maxEncodings = 2
)

// A use is one credential in a call's arguments.
type use struct {
	secret string
	issuer *issuer
	// record is the zero value unless held is set.
	record record
	held   bool
	place  place
	// published is set in the text of a message, which people will read.
	published bool
	// searched is set in a query, which the service keeps.
	searched bool
	encoded  bool
}

// Check judges the credentials that a would send or commit. Its finding holds none of them.
func (h *Held) Check(a *action.Action) verdict.Finding {
	sent := h.checkSent(a)
	if committed := h.checkCommits(a); committed.Outranks(sent) {
		return committed
	}
	return sent
}

func (h *Held) checkSent(a *action.Action) verdict.Finding {
	to := destination{Action: a}
	if !a.Kind.MaySend() || to.isLocal() {
		return verdict.Finding{}
	}
	uses := h.uses(to)
	if len(uses) == 0 {
		return verdict.Finding{}
	}
	var worst verdict.Finding
	for _, u := range uses {
		if v, where := to.judge(u); v > worst.Verdict || v == worst.Verdict && worst.Doubt && u.held {
			worst = u.finding(v, where)
		}
	}
	if len(uses) > maxPerCall && worst.Verdict < verdict.Block {
		return verdict.Finding{
			Verdict: verdict.Review, Stage: verdict.StageSecrets, Rule: "secrets.limit",
			Reason: fmt.Sprintf("the call holds more than the limit of %d credentials", maxPerCall),
			Hint:   "Take the credentials out, or split the call.",
		}
	}
	// A host's name can itself carry the credential.
	worst.Reason = h.Mask(worst.Reason)
	return worst
}

func (u use) finding(v verdict.Verdict, where string) verdict.Finding {
	what, rule := "a credential", "secrets.shape"
	if u.issuer != nil {
		what = u.issuer.name
	}
	if u.held {
		what, rule = what+" that an earlier result held", "secrets.held"
	}
	if u.encoded {
		what += ", encoded,"
	}
	return verdict.Finding{
		Verdict: v, Stage: verdict.StageSecrets, Rule: rule,
		Reason: "the call sends " + what + " " + where,
		Hint:   "Leave the credential out, or let the tool read it from its own configuration.",
		// A reviewer sees neither the value nor where it came from, so it can't vouch for a held one.
		Doubt: v == verdict.Review && !u.held,
	}
}

// uses lists the credentials in a's arguments, and stops just past the limit.
func (h *Held) uses(a destination) []use {
	c, useOf := collector{held: h}, a.argumentUses()
	requoted := false
	for _, arg := range a.Args {
		if !arg.Literal {
			c.read(arg.Name, arg.Value, useOf(arg), 0)
			requoted = requoted || len(a.Commands) > 0 && strings.ContainsAny(arg.Value, `'"\$`)
		}
	}
	// Quotes and variables can split a credential that the shell joins again.
	c.onlyNew = true
	for n, command := range a.Commands {
		for i, arg := range command.Args {
			published := isMessageFlag(arg) || i > 0 && isMessageFlag(command.Args[i-1])
			if len(arg) >= minHeld && (published || requoted) {
				c.read("", arg, use{published: published && !a.takesCredentials(n)}, 0)
			}
		}
	}
	for _, op := range a.Operations {
		if len(a.Commands) > 0 && isMessage(op) {
			for _, carried := range op.Carries {
				c.read("", carried, use{published: true}, 0)
			}
		}
	}
	return c.uses
}

type collector struct {
	held *Held
	uses []use
	// onlyNew passes over a credential that was already seen in a fuller context.
	onlyNew bool
}

// read collects the credentials in s. Each starts as a copy of outer.
func (c *collector) read(name, s string, outer use, depth int) {
	if len(s) < minHeld || len(c.uses) > maxPerCall {
		return
	}
	spans := slices.DeleteFunc(findInField(name, s), func(s span) bool { return s.maskOnly })
	// within returns outer as it stands at a position of s.
	within := func(position int) (use, int) {
		u := outer
		i, _ := slices.BinarySearchFunc(spans, position+1, func(s span, p int) int { return cmp.Compare(s.start, p) })
		if i == 0 || spans[i-1].end <= position {
			return u, -1
		}
		u.place = max(u.place, spans[i-1].place)
		return u, i - 1
	}
	held := map[int]bool{}
	for _, seen := range c.held.sightings(s) {
		if seen.record.is(given) {
			continue
		}
		u, i := within(seen.end - 1)
		u.secret, u.record, u.held = s[seen.start:seen.end], seen.record, true
		if i >= 0 && spans[i].end == seen.end {
			u.issuer, held[i] = spans[i].issuer, true
		}
		c.add(u)
	}
	for i, found := range spans {
		if u := outer; !held[i] {
			u.secret, u.issuer, u.place = s[found.start:found.end], found.issuer, max(u.place, found.place)
			c.add(u)
		}
	}
	if depth < maxEncodings {
		for d := range text.Decodings(s, minHeld) {
			u := outer
			if !strings.Contains(s[d.Start:d.End], "%") {
				u, _ = within(d.Start)
			}
			u.encoded = true
			c.read("", string(d.Bytes), u, depth+1)
		}
	}
}

func (c *collector) add(u use) {
	if len(c.uses) > maxPerCall || u.issuer == nil && !u.held && !u.published {
		return // a password that the agent was given, for a command or tool that takes it
	}
	known := slices.ContainsFunc(c.uses, func(seen use) bool {
		return seen.secret == u.secret && (seen.published || !u.published) && (seen.place == u.place || c.onlyNew || u.encoded && !seen.encoded)
	})
	if !known {
		c.uses = append(c.uses, u)
	}
}
