package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/hook"
	"github.com/sentinel/sentinel/store"
)

func newSummaryCommand() *cobra.Command {
	var filter store.Filter
	cmd := &cobra.Command{
		Use:     "summary",
		Short:   "Count the stops by rule and project, with what people answered",
		Example: "  sentinel audit summary --since yesterday",
		Args:    cobra.NoArgs,
		RunE: withStore(func(cmd *cobra.Command, _ []string, s *store.Store) error {
			t := tally{groups: map[[2]string]*stopGroup{}, unanswered: map[[2]string]*stopGroup{}, causes: map[string]*cause{}}
			for d, err := range s.Decisions(cmd.Context(), filter, 0) {
				if err != nil {
					return err
				}
				t.add(d)
			}
			summary := t.summary()
			return report(cmd, summary, "%s", summary)
		}),
	}
	addFilterFlags(cmd, &filter)
	return cmd
}

// A stopGroup is the stops of one rule in one project.
type stopGroup struct {
	Rule    string           `json:"rule"`
	Project string           `json:"project"`
	Verdict sentinel.Verdict `json:"verdict"` // the most severe
	Stops   int              `json:"stops"`
	// The rest got no answer that Sentinel heard: a coding agent does not report a no.
	Approved int `json:"approved"`
	Denied   int `json:"denied"`
}

// A cause is the stops in one project that one grant would silence.
type cause struct {
	Command string `json:"command"`
	Subject string `json:"subject"`
	Stops   int    `json:"stops"`

	latest int64
	denied bool
}

// A tally counts decisions, the oldest first.
type tally struct {
	calls      int
	groups     map[[2]string]*stopGroup // by rule and project
	unanswered map[[2]string]*stopGroup // by session and call
	causes     map[string]*cause        // by grant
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

func (t *tally) count(d sentinel.Decision) *stopGroup {
	key := [2]string{cmp.Or(d.Rule, string(d.Stage)), d.Workspace}
	if t.groups[key] == nil {
		t.groups[key] = &stopGroup{Rule: key[0], Project: key[1]}
	}
	g := t.groups[key]
	g.Stops, g.Verdict = g.Stops+1, max(g.Verdict, d.Verdict)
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
		t.causes[grant.ID] = &cause{}
	}
	c := t.causes[grant.ID]
	c.Command, c.Subject, c.Stops, c.latest = fmt.Sprintf("sentinel allow %d --%s", d.ID, scope), grant.Subject, c.Stops+1, d.ID
	c.denied = c.denied || d.Step(sentinel.StageApprover).Verdict == sentinel.Block
}

type summary struct {
	Calls  int          `json:"calls"`
	Stops  int          `json:"stops"`
	Groups []*stopGroup `json:"groups"` // the noisiest first
	// Grant would silence the most stops. What a person has refused is no noise, and is left out.
	Grant *cause `json:"grant,omitempty"`
}

func (t *tally) summary() summary {
	s := summary{Calls: t.calls, Groups: slices.AppendSeq([]*stopGroup{}, maps.Values(t.groups))}
	slices.SortFunc(s.Groups, func(a, b *stopGroup) int {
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

func (s summary) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d stops in %d calls.", s.Stops, s.Calls)
	if s.Stops == 0 {
		return b.String()
	}
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\n\nSTOPS\tAPPROVED\tDENIED\tNO ANSWER\tVERDICT\tRULE\tPROJECT")
	for _, g := range s.Groups {
		fmt.Fprintf(table, "\n%d\t%d\t%d\t%d\t%s\t%s\t%s", g.Stops, g.Approved, g.Denied, g.Stops-g.Approved-g.Denied, g.Verdict, plain(g.Rule), plain(g.Project))
	}
	_ = table.Flush() // it writes to memory
	if g := s.Grant; g != nil {
		fmt.Fprintf(&b, "\n\nOne grant would silence %d of them: %s\nIf that is always fine, run: %s", g.Stops, plain(g.Subject), g.Command)
	}
	return b.String()
}
