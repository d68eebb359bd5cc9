package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/stops"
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
			summary, err := stops.Count(s.Decisions(cmd.Context(), filter, 0))
			if err != nil {
				return err
			}
			return report(cmd, summary, "%s", describeStops(summary))
		}),
	}
	addFilterFlags(cmd, &filter)
	return cmd
}

func describeStops(s stops.Summary) string {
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
