// Package guard holds the session guards that look at what an agent has done so far:
// loops, budgets, downloaded models and quarantined content.
package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/verdict"
)

// A Budget bounds a session and those made inside it. Calls, Time and Tokens are
// unlimited when zero.
type Budget struct {
	// Calls is how many gated calls may run.
	Calls int64
	// Time is how long calls may go on, from the session's start.
	Time time.Duration
	// Tokens bounds what is reported with Session.AddTokens.
	Tokens int64
	// Depth is how deeply agents may nest. The default is 16.
	Depth int
	// Repeats is how often the same calls may give the same results in a row before the
	// next needs Review. The default is 20. Calls that sleep or wait get ten times as many.
	Repeats int
}

const (
	defaultDepth   = 16
	defaultRepeats = 20
	longestCycle   = 8
	patience       = 10 // how many times more rounds a cycle gets if it waits
)

// Usage is what a session has spent.
type Usage struct {
	Calls, Tokens int64
	Time          time.Duration
	Depth         int
}

// Check halts a call that the budget has no room for.
func (b Budget) Check(used Usage) verdict.Finding {
	var rule, spent string
	switch depth := cmp.Or(b.Depth, defaultDepth); {
	case used.Depth > depth:
		rule, spent = "depth", fmt.Sprintf("%d nested agents", depth)
	case b.Calls > 0 && used.Calls >= b.Calls:
		rule, spent = "calls", fmt.Sprintf("%d calls", b.Calls)
	case b.Tokens > 0 && used.Tokens >= b.Tokens:
		rule, spent = "tokens", fmt.Sprintf("%d tokens", b.Tokens)
	case b.Time > 0 && used.Time >= b.Time:
		rule, spent = "time", b.Time.String()
	default:
		return verdict.Finding{}
	}
	return verdict.Finding{
		Verdict: verdict.Halt, Stage: verdict.StageRunaway, Rule: "budget." + rule,
		Reason: "the session has used up its budget of " + spent,
		Hint:   "Stop, and report what is done and what is left.",
	}
}

// A Step is the fingerprints of a call and of its result.
type Step struct {
	Call, Result uint64
	Waits        bool
}

// Waits reports whether a call lets time pass on purpose, as polling for a build or a job does.
func Waits(a *action.Action) bool {
	tool := strings.ToLower(a.Tool)
	return slices.ContainsFunc([]string{"sleep", "wait", "poll"}, func(word string) bool { return strings.Contains(tool, word) }) ||
		slices.ContainsFunc(a.Commands, func(c action.Command) bool { return c.Program == "sleep" || c.Program == "start-sleep" })
}

// Loops notices a session that goes round without learning anything. The zero value is ready.
type Loops struct {
	Recent [longestCycle]Step // the newest first
	// Echoes[i] counts the latest steps that each equal the step i+1 before them.
	Echoes [longestCycle]int
}

// Add records a finished call.
func (l *Loops) Add(step Step) {
	for i, earlier := range l.Recent {
		if earlier == step {
			l.Echoes[i]++
		} else {
			l.Echoes[i] = 0
		}
	}
	copy(l.Recent[1:], l.Recent[:])
	l.Recent[0] = step
}

// Check judges a call that would go round once more: Warn from half of the budget's repeats, then Review.
func (l *Loops) Check(call uint64, b Budget) verdict.Finding {
	rounds, length := 0, 0
	for i, earlier := range l.Recent {
		if n := l.Echoes[i]/(i+1) + 1; earlier.Call == call && n > rounds {
			rounds, length = n, i+1
		}
	}
	limit := cmp.Or(b.Repeats, defaultRepeats)
	if slices.ContainsFunc(l.Recent[:length], func(s Step) bool { return s.Waits }) {
		limit = max(limit, limit*patience)
	}
	if rounds < 2 || rounds < limit/2 {
		return verdict.Finding{}
	}
	f := verdict.Finding{
		Verdict: verdict.Warn, Stage: verdict.StageRunaway, Rule: "loop.repeat",
		Reason: fmt.Sprintf("this call has given the same result %d times in a row", rounds),
		Hint:   "Try something else, or report that the task is stuck.",
	}
	if length > 1 {
		f.Rule = "loop.cycle"
		f.Reason = fmt.Sprintf("the same %d calls have given the same results %d times in a row", length, rounds)
	}
	if rounds >= limit {
		f.Verdict = verdict.Review
	}
	return f
}
