package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/rules"
)

func newCheckCommand() *cobra.Command {
	var task, workspace, agent, policy string
	var explain bool
	cmd := &cobra.Command{
		Use:   "check 'ACTION'",
		Short: "Judge a command, an SQL statement or a URL, without running it",
		Long: "Judge a command, an SQL statement or a URL, without running it. \"-\" reads standard input.\n" +
			"Quote the action in single quotes, so that your own shell leaves it alone.\n" +
			"As in a hook, the repository's .sentinel.yaml applies on top of your policy.",
		Example: "  sentinel check 'git push --force origin main'\n  sentinel check --explain - < deploy.sh",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("check takes one action, in quotes, and got %d", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			action := args[0]
			if action == "-" {
				if action, err = readInput(cmd, "-", value.MaxBytes); err != nil {
					return err
				}
			}
			if strings.TrimSpace(action) == "" {
				return fmt.Errorf("the action is empty")
			}
			engine, inForce, err := openWorkspaceEngine(cmd.Context(), policy, workspace)
			if err != nil {
				return err
			}
			defer engine.Close()
			warnIfStale(cmd, inForce)
			ctx, _ := engine.NewSession(cmd.Context(), task, sentinel.Workspace(workspace), sentinel.AgentName(agent))
			d := engine.Review(ctx, action)
			if wantsJSON(cmd) {
				err = printJSON(cmd, d)
			} else {
				printDecision(cmd.OutOrStdout(), d, explain)
				printHowToAllow(cmd.OutOrStdout(), d)
			}
			if err == nil && !d.Allowed() {
				return errStopped
			}
			return err
		},
	}
	cmd.Flags().StringVar(&task, "task", "", "what the user asked for, which the reviewer judges the action against")
	cmd.Flags().StringVar(&workspace, "workspace", "", "the `folder` in which changing files is ordinary work (default: the current one)")
	cmd.Flags().StringVar(&agent, "agent", "", "the agent's `name`, for rules that apply to one agent")
	cmd.Flags().StringVar(&policy, "policy", "", "a policy `file` or HTTPS URL to use in place of your own")
	cmd.Flags().BoolVar(&explain, "explain", false, "show every stage's part")
	return cmd
}

// printFact prints a labelled line, unless the text is empty.
func printFact(out io.Writer, label, text string) {
	if text != "" {
		fmt.Fprintf(out, "%-9s %s\n", label+":", plain(text))
	}
}

func printDecision(out io.Writer, d sentinel.Decision, explain bool) {
	printFact(out, "verdict", d.Verdict.String())
	// The decision's own reason sums up all the objections, which follow one by one.
	lead := d.Finding
	others := slices.DeleteFunc(d.Objections(), func(f sentinel.Finding) bool {
		leads := f.Rule == d.Rule && f.Evidence == d.Evidence
		if leads {
			lead = f
		}
		return leads
	})
	for i, f := range append([]sentinel.Finding{lead}, others...) {
		if i > 0 {
			fmt.Fprintln(out)
			printFact(out, "also", verdictOf(rules.Rule{Verdict: f.Verdict, Observed: f.Observed}))
		}
		printFact(out, "reason", f.Reason)
		printFact(out, "stage", string(f.Stage))
		printFact(out, "rule", f.Rule)
		printFact(out, "evidence", f.Evidence)
		printFact(out, "hint", f.Hint)
	}
	if !explain {
		return
	}
	fmt.Fprintln(out, "\nstages:")
	for _, f := range explained(d) {
		fmt.Fprintf(out, "  %-12s %-6s %s", f.Stage, f.Verdict, plain(f.Reason))
		if f.Confidence > 0 {
			fmt.Fprintf(out, " (confidence %.2f)", f.Confidence)
		}
		if f.Evidence != "" {
			fmt.Fprintf(out, " [%s]", plain(f.Evidence))
		}
		fmt.Fprintln(out)
	}
}

// printHowToAllow prints the number of a stop that a grant can lift, and the command that does.
func printHowToAllow(out io.Writer, d sentinel.Decision) {
	if _, err := sentinel.NewGrant(d, sentinel.ForProject); err == nil && d.ID != 0 && !d.Allowed() {
		fmt.Fprintf(out, "\nThis is decision %d. If it is a false alarm, run: sentinel allow %[1]d --project\n", d.ID)
	}
}

// explained returns a decision's steps in the order of the procedure, and says of each stage of the cascade that is missing why it is.
func explained(d sentinel.Decision) []sentinel.Finding {
	cascade := []sentinel.Finding{
		{Stage: "rules", Reason: "no rule decided"},
		{Stage: "classifier", Reason: "not asked: it scores only commands that no rule knows"},
		{Stage: "preflight", Reason: "no source is set up, or none objected"},
		{Stage: "reviewer", Reason: "not asked: it only settles doubt, and only if one is set up"},
	}
	steps := slices.Clone(d.Steps)
	for _, silent := range cascade {
		if d.Step(silent.Stage).Verdict < sentinel.Allow {
			steps = append(steps, silent)
		}
	}
	place := func(f sentinel.Finding) int {
		return slices.IndexFunc(cascade, func(c sentinel.Finding) bool { return c.Stage == f.Stage })
	}
	slices.SortStableFunc(steps, func(a, b sentinel.Finding) int { return place(a) - place(b) })
	return steps
}
