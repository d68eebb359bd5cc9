package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/rules"
)

func newRulesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rules", Short: "List the rules, and test a policy"}
	cmd.AddCommand(newRulesListCommand(), newRulesShowCommand(), newRulesTestCommand())
	return cmd
}

// policyNamed returns the policy in the file or URL that is the only argument, or else the user's.
func policyNamed(ctx context.Context, args []string) (*rules.Policy, error) {
	if len(args) > 0 && args[0] != "" {
		return rules.Open(ctx, args[0])
	}
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	return dir.LoadPolicy(ctx)
}

func newRulesListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [POLICY]",
		Short: "List your rules and the built-in ones, with the verdicts in force",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			policy, err := policyNamed(cmd.Context(), args)
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(cmd, policy.Rules())
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tVERDICT\tFROM\tREASON")
			for _, r := range policy.Rules() {
				from := "policy"
				if r.BuiltIn {
					from = "built-in"
				}
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", plain(r.ID), r.Verdict, from, plain(r.Reason))
			}
			return table.Flush()
		},
	}
}

func newRulesShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID [POLICY]",
		Short: "Show one rule, with its reason and safer alternative",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			policy, err := policyNamed(cmd.Context(), args[1:])
			if err != nil {
				return err
			}
			found := slices.DeleteFunc(policy.Rules(), func(r rules.Rule) bool { return r.ID != args[0] })
			if len(found) == 0 {
				return fmt.Errorf(`no rule has the id %q: "sentinel rules list" shows them`, args[0])
			}
			if wantsJSON(cmd) {
				return printJSON(cmd, found)
			}
			for _, r := range found {
				out := cmd.OutOrStdout()
				printFact(out, "rule", r.ID)
				printFact(out, "verdict", r.Verdict.String())
				printFact(out, "tools", strings.Join(r.Tools, ", "))
				printFact(out, "agents", strings.Join(r.Agents, ", "))
				printFact(out, "reason", r.Reason)
				printFact(out, "hint", r.Hint)
			}
			return nil
		},
	}
}

func newRulesTestCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "test [POLICY]",
		Short:   "Check that a policy is valid, and that its rules' examples hold",
		Example: "  sentinel rules test .sentinel.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var results []rules.Result
			if dir, err := home.Locate(); err == nil && len(args) == 0 {
				if !hasPolicy(dir) && dir.Packs() == nil {
					return fmt.Errorf("there is no policy to test: name a file, or write %s", dir.Policy())
				}
				if results, err = testPacks(cmd.Context(), dir); err != nil {
					return err
				}
			}
			policy, err := policyNamed(cmd.Context(), args)
			if err != nil {
				return err
			}
			results = append(policy.Test(), results...)
			total := len(results)
			failed := append([]rules.Result{}, slices.DeleteFunc(results, func(r rules.Result) bool { return r.Problem == "" })...)
			if wantsJSON(cmd) {
				err = printJSON(cmd, map[string]any{"examples": total, "failed": failed})
			} else {
				for _, r := range failed {
					fmt.Fprintln(cmd.OutOrStdout(), plain(fmt.Sprintf("%s: %s: %q %s", r.At, r.Rule, r.Action, r.Problem)))
				}
				outcome := fmt.Sprintf("%d of %d examples hold", total-len(failed), total)
				if total == 0 {
					outcome = "has no examples, so nothing shows that its rules match what you mean"
				}
				fmt.Fprintln(cmd.OutOrStdout(), "the policy is valid, and", outcome)
			}
			if err == nil && len(failed) > 0 {
				return errStopped
			}
			return err
		},
	}
}
