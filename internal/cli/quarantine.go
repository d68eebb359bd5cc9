package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/store"
)

func newQuarantineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "quarantine", Short: "List or release the datasets that no call may name", Args: cobra.NoArgs, RunE: withStore(listQuarantine),
	}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List what is in quarantine", Args: cobra.NoArgs, RunE: cmd.RunE},
		&cobra.Command{
			Use: "release CHECKSUM", Short: "Release a dataset, by its checksum or the start of it",
			Args: cobra.ExactArgs(1), RunE: withStore(releaseFromQuarantine),
		})
	return cmd
}

// quarantined needs no engine, so it works beside a broken policy.
func quarantined(cmd *cobra.Command, s *store.Store) ([]sentinel.Quarantined, error) {
	plain, err := sentinel.New(sentinel.WithStore(s))
	if err != nil {
		return nil, err
	}
	items, err := plain.Quarantine(cmd.Context())
	return append([]sentinel.Quarantined{}, items...), err
}

func listQuarantine(cmd *cobra.Command, _ []string, s *store.Store) error {
	items, err := quarantined(cmd, s)
	if err != nil {
		return err
	}
	if wantsJSON(cmd) || len(items) == 0 {
		return report(cmd, items, "Nothing is in quarantine.")
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CHECKSUM\tSINCE\tPATH\tREASON")
	for _, item := range items {
		fmt.Fprintf(table, "%.16s\t%s\t%s\t%s\n", plain(item.Checksum), localTime(item.Time), plain(item.Path), plain(item.Reason))
	}
	return table.Flush()
}

// releaseFromQuarantine goes through the engine, which also tells the preflight sources.
func releaseFromQuarantine(cmd *cobra.Command, args []string, s *store.Store) error {
	items, err := quarantined(cmd, s)
	if err != nil {
		return err
	}
	start := strings.TrimPrefix(strings.ToLower(args[0]), "sha256:")
	items = slices.DeleteFunc(items, func(item sentinel.Quarantined) bool { return start == "" || !strings.HasPrefix(item.Checksum, start) })
	if len(items) != 1 {
		return fmt.Errorf("%d checksums in quarantine start with %q; \"sentinel quarantine list\" shows them", len(items), start)
	}
	engine, err := openEngine(cmd.Context(), nil)
	if err != nil {
		return err
	}
	defer engine.Close()
	if err := engine.Release(cmd.Context(), items[0].Checksum); err != nil {
		return err
	}
	next := ""
	if session, err := s.Session(cmd.Context(), items[0].Session); err == nil && session.Flag != nil {
		next = " The session that it halted still needs: sentinel session reset " + plain(session.ID)
	}
	return report(cmd, items[0], "Released %s.%s", plain(items[0].Path), next)
}
