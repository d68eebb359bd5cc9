// Package stops counts how often each rule interrupts, and what people answered.
package stops

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/hook"
)

// A Group is the stops of one rule in one project.
type Group struct {
	Rule    string           `json:"rule"`
	Project string           `json:"project"`
	Verdict sentinel.Verdict `json:"verdict"` // the most severe
	Stops   int              `json:"stops"`
	// The rest got no answer that Sentinel heard: a coding agent does not report a no.
	Approved int `json:"approved"`
	Denied   int `json:"denied"`
	// Latest is the id of the last of them.
	Latest int64 `json:"latest"`
}

// A Cause is the stops in one project that one grant would silence.
type Cause struct {
	Command string `json:"command"`
	Subject string `json:"subject"`
	Stops   int    `json:"stops"`

	latest int64
	denied bool
}

// Count sums up a log, which has the oldest first.
func Count(log iter.Seq2[sentinel.Decision, error]) (Summary, error) {
	t := tally{groups: map[[2]string]*Group{}, unanswered: map[[2]string]*Group{}, causes: map[string]*Cause{}}
	for d, err := range log {
		if err != nil {
			return Summary{}, err
		}
		t.add(d)
	}
	return t.summary(), nil
}

// A tally counts decisions, the oldest first.
type tally struct {
	calls      int
	groups     map[[2]string]*Group // by rule and project
	unanswered map[[2]string]*Group // by session and call
	causes     map[string]*Cause    // by grant
}

func (t *tally) add(d sentinel.Decision) {
	if d.Verdict == 0 || strings.HasPrefix(d.Session, hook.TrialSession) {
		return // an event such as a pause, or the doctor's trial
	}
	call, answer := [2]string{d.Session, d.ArgsHash}, d.Step(sentinel.StageApprover).Verdict
	saidYes := answer == sentinel.Allow || d.Step(sentinel.StageGrant).Verdict == sentinel.Allow
	if group := t.unanswered[call]; group != nil && saidYes {
		// A hook logs the stop and the yes apart.
		group.Approved++
		delete(t.unanswered, call)
		return
	}
	if !d.ToolRan {
		t.calls++
	}
	lifted := slices.IndexFunc(d.Steps, func(f sentinel.Finding) bool { return f.Lifted })
	switch {
	case d.Allowed() && answer == sentinel.Allow && lifted >= 0:
		d.Finding = d.Steps[lifted]
		t.count(d).Approved++
	case d.Allowed() || d.Observed:
	case answer == sentinel.Block:
		t.count(d).Denied++
	default:
		t.unanswered[call] = t.count(d)
	}
}

func (t *tally) count(d sentinel.Decision) *Group {
	key := [2]string{cmp.Or(d.Rule, string(d.Stage)), d.Workspace}
	if t.groups[key] == nil {
		t.groups[key] = &Group{Rule: key[0], Project: key[1]}
	}
	g := t.groups[key]
	g.Stops, g.Verdict, g.Latest = g.Stops+1, max(g.Verdict, d.Verdict), d.ID
	t.countCause(d)
	return g
}

func (t *tally) countCause(d sentinel.Decision) {
	scope := sentinel.ForProject
	if d.Workspace == "" {
		scope = sentinel.Always
	}
	grant, err := sentinel.NewGrant(d, scope)
	// A grant for a call in a compromised session would reset that too, which is no matter of noise.
	if err != nil || grant.Keys == nil || d.Verdict == sentinel.Halt || d.Step(sentinel.StageSession).Verdict >= sentinel.Review {
		return
	}
	if t.causes[grant.ID] == nil {
		t.causes[grant.ID] = &Cause{}
	}
	c := t.causes[grant.ID]
	c.Command, c.Subject, c.Stops, c.latest = fmt.Sprintf("sentinel allow %d --%s", d.ID, scope), grant.Subject, c.Stops+1, d.ID
	c.denied = c.denied || d.Step(sentinel.StageApprover).Verdict == sentinel.Block
}

// A Summary says which rules interrupt most.
type Summary struct {
	Calls  int      `json:"calls"`
	Stops  int      `json:"stops"`
	Groups []*Group `json:"groups"` // the noisiest first
	// Grant would silence the most stops. What a person has refused is no noise, and is left out.
	Grant *Cause `json:"grant,omitempty"`
}

func (t *tally) summary() Summary {
	s := Summary{Calls: t.calls, Groups: slices.AppendSeq([]*Group{}, maps.Values(t.groups))}
	slices.SortFunc(s.Groups, func(a, b *Group) int {
		return cmp.Or(b.Stops-a.Stops, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Project, b.Project))
	})
	for _, g := range s.Groups {
		s.Stops += g.Stops
	}
	for _, c := range t.causes {
		if !c.denied && (s.Grant == nil || cmp.Or(c.Stops-s.Grant.Stops, cmp.Compare(c.latest, s.Grant.latest)) > 0) {
			s.Grant = c
		}
	}
	return s
}
