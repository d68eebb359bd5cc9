package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/rules"
)

func newRulesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rules", Short: "List the rules, test a policy, and trust a repository's"}
	cmd.AddCommand(newRulesListCommand(), newRulesShowCommand(), newRulesTestCommand(), newRulesTrustCommand(), newRulesUntrustCommand())
	return cmd
}

// policyNamed returns the policy in the file or URL that is the only argument, or else the one in force in this folder.
func policyNamed(cmd *cobra.Command, args []string) (*rules.Policy, error) {
	if len(args) > 0 {
		return rules.Open(cmd.Context(), args[0])
	}
	policy, err := workspacePolicy(cmd.Context(), "", "")
	if err != nil {
		return nil, err
	}
	noteSources(cmd, policy)
	return policy.Rules, nil
}

// noteSources says on standard error what is in force beside, or in place of, the user's file.
func noteSources(cmd *cobra.Command, policy home.Policy) {
	warnIfStale(cmd, policy)
	for _, r := range policy.Repositories {
		fmt.Fprintln(cmd.ErrOrStderr(), plain(r.String()))
	}
}

func warnIfStale(cmd *cobra.Command, policy home.Policy) {
	if warning := policy.Warning(); warning != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", plain(warning))
	}
}

// verdictOf spells what a rule does.
func verdictOf(r rules.Rule) string {
	switch {
	case r.Verdict == rules.None && r.Observed:
		return "observed"
	case r.Verdict == rules.None:
		return "as built in"
	case r.Observed:
		return r.Verdict.String() + ", observed"
	}
	return r.Verdict.String()
}

func newRulesListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [POLICY]",
		Short: "List your rules and the built-in ones, with the verdicts in force",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			policy, err := policyNamed(cmd, args)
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
				} else if strings.Contains(r.At, home.RepositoryPolicy+":") {
					from = "repository"
				}
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", plain(r.ID), verdictOf(r), from, plain(r.Reason))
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
			policy, err := policyNamed(cmd, args[1:])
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
				printFact(out, "verdict", verdictOf(r))
				printFact(out, "from", r.At)
				printFact(out, "tools", strings.Join(r.Tools, ", "))
				printFact(out, "agents", strings.Join(r.Agents, ", "))
				printFact(out, "match", r.Match)
				printFact(out, "reason", r.Reason)
				printFact(out, "hint", r.Hint)
			}
			return nil
		},
	}
}

// policyToTest is policyNamed, but the last good copy can't stand in for a broken policy.
func policyToTest(cmd *cobra.Command, args []string) (*rules.Policy, error) {
	dir, err := home.Locate()
	if len(args) > 0 {
		if path, _ := filepath.Abs(args[0]); err == nil && filepath.Base(path) == home.RepositoryPolicy {
			if r, err := dir.ReadRepository(path); err == nil && !r.Trusted {
				fmt.Fprintln(cmd.ErrOrStderr(), "It is tested as if it were trusted.", plain(r.String()))
			}
		}
		return policyNamed(cmd, args)
	}
	policy, err := workspacePolicy(cmd.Context(), "", "")
	switch {
	case err != nil || policy.Stale != nil:
		return nil, cmp.Or(err, policy.Stale)
	case policy.Source == "" && policy.Repositories == nil && dir.Packs() == nil:
		return nil, fmt.Errorf("there is no policy to test: name a file, or write %s", dir.Policy())
	}
	noteSources(cmd, policy)
	return policy.Rules, nil
}

func newRulesTestCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "test [POLICY]",
		Short:   "Check that a policy is valid, and that its rules' examples hold",
		Example: "  sentinel rules test .sentinel.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			policy, err := policyToTest(cmd, args)
			if err != nil {
				return err
			}
			results := policy.Test()
			if dir, err := home.Locate(); err == nil && len(args) == 0 {
				ofPacks, err := testPacks(cmd.Context(), dir)
				if err != nil {
					return err
				}
				results = append(results, ofPacks...)
			}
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
