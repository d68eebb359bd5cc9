package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/rules"
)

func newAllowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "allow DECISION",
		Short: "Get a stopped call or result past a false alarm",
		Long: "Allow what a decision stopped, as narrowly as can be: that command, that value, that passage or that exact call.\n" +
			"The refusal gives the decision's number, and so does \"sentinel audit tail\". A Block can't be allowed.",
		Args: cobra.ExactArgs(1),
		RunE: withEngine(allow),
	}
	cmd.Flags().Bool(string(sentinel.Once), false, "the exact call, one time (the default)")
	cmd.Flags().Bool(string(sentinel.ForSession), false, "for the rest of its session")
	cmd.Flags().Bool(string(sentinel.ForProject), false, "in its workspace, from now on")
	cmd.Flags().Bool(string(sentinel.Always), false, "everywhere, from now on")
	cmd.MarkFlagsMutuallyExclusive("once", "session", "project", "always")
	return cmd
}

// withEngine uses the built-in policy, so that a broken one keeps nobody from their grants.
func withEngine(run func(*cobra.Command, []string, *home.Engine) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		engine, err := openEngine(cmd.Context(), rules.Default())
		if err != nil {
			return err
		}
		defer engine.Close()
		return run(cmd, args, engine)
	}
}

func allow(cmd *cobra.Command, args []string, engine *home.Engine) error {
	id, err := strconv.ParseInt(strings.TrimPrefix(args[0], "#"), 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not the number of a decision; \"sentinel audit tail\" shows them", args[0])
	}
	d, err := engine.Store.Decision(cmd.Context(), id)
	if err != nil {
		return err
	}
	scope := sentinel.Once
	for _, wider := range []sentinel.GrantScope{sentinel.ForSession, sentinel.ForProject, sentinel.Always} {
		if set, _ := cmd.Flags().GetBool(string(wider)); set {
			scope = wider
		}
	}
	compromised := func() bool {
		session, err := engine.Store.Session(cmd.Context(), d.Session)
		return err == nil && session.Flag != nil
	}
	was := compromised()
	grant, err := engine.Allow(cmd.Context(), d, scope)
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "sentinel: "))
	}
	var said []string
	if grant.Keys != nil {
		said = append(said, "Allowed "+plain(grant.String())+".", "To undo it: sentinel grants revoke "+grant.ID)
	}
	reset := was && !compromised()
	if reset {
		said = append(said, "Session "+plain(d.Session)+" is reset.")
	}
	if said == nil {
		said = []string{"Only the session's flag stopped the call, and that is reset already."}
	}
	return report(cmd, map[string]any{"grant": grant, "session_reset": reset}, "%s", strings.Join(said, "\n"))
}

func newGrantsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "grants", Short: "List or revoke what a person has allowed", Args: cobra.NoArgs, RunE: withEngine(listGrants)}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the grants in force", Args: cobra.NoArgs, RunE: cmd.RunE},
		&cobra.Command{Use: "revoke ID", Short: "End a grant", Args: cobra.ExactArgs(1), RunE: withEngine(revokeGrant)})
	return cmd
}

func listGrants(cmd *cobra.Command, _ []string, engine *home.Engine) error {
	grants, err := engine.Grants(cmd.Context())
	if err != nil {
		return err
	}
	if wantsJSON(cmd) || len(grants) == 0 {
		return report(cmd, append([]sentinel.Grant{}, grants...), "There is no grant.")
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSINCE\tSCOPE\tWHERE\tRULES\tFOR")
	for _, g := range grants {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", plain(g.ID), localTime(g.Time), plain(string(g.Scope)),
			brief(g.Session+g.Workspace, 40), plain(strings.Join(g.Rules, ",")), brief(g.Subject, 60))
	}
	return table.Flush()
}

func revokeGrant(cmd *cobra.Command, args []string, engine *home.Engine) error {
	err := engine.Revoke(cmd.Context(), args[0])
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("no grant has the id %q; \"sentinel grants\" lists them", args[0])
	} else if err != nil {
		return err
	}
	return report(cmd, map[string]string{"revoked": args[0]}, "Grant %s is revoked.", plain(args[0]))
}
