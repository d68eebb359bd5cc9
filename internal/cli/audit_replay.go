package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/replay"
	"github.com/sentinel/sentinel/rules"
	"github.com/sentinel/sentinel/store"
)

func newReplayCommand() *cobra.Command {
	var filter store.Filter
	cmd := &cobra.Command{
		Use:   "replay POLICY",
		Short: "Show which logged calls another policy would have judged differently",
		Long: "Show which logged calls another policy judges differently from yours. Nothing is run or recorded.\n" +
			"The exit code is 1 if any verdict would change.",
		Example: "  sentinel audit replay new-rules.yaml --since 7d",
		Args:    cobra.ExactArgs(1),
		RunE: withStore(func(cmd *cobra.Command, args []string, s *store.Store) (err error) {
			var cfg replay.Config
			if cfg.Policy, err = rules.Open(cmd.Context(), args[0]); err != nil {
				return err
			}
			dir, err := home.Locate()
			if err != nil {
				return err
			}
			current, err := dir.LoadPolicy(cmd.Context())
			if err != nil {
				return err
			}
			cfg.Current, cfg.Packs = current.Rules, dir.Packs()
			if cfg.Model, err = dir.LoadModel(); err != nil {
				return err
			}
			r, err := replay.Run(cmd.Context(), s.Decisions(cmd.Context(), filter, 0), cfg)
			if err != nil {
				return err
			}
			var text []byte
			for _, c := range r.Changes {
				text = fmt.Appendf(text, "%6d  %-6s -> %-6s  %s\n        %s\n", c.Decision.ID, c.Before, c.After.Verdict, describeCall(c.Decision), plain(c.After.Reason))
			}
			if more := r.Stricter + r.Milder - len(r.Changes); more > 0 {
				text = fmt.Appendf(text, "… and %d more\n", more)
			}
			for _, s := range r.SkippedCalls {
				text = fmt.Appendf(text, "%6d  skipped: %s\n        %s\n", s.Decision.ID, describeCall(s.Decision), s.Why)
			}
			err = report(cmd, r, "%sOf %d calls, %d would be judged more strictly and %d more mildly. %d more can't be replayed.",
				text, r.Replayed, r.Stricter, r.Milder, r.Skipped)
			if len(r.Changes) > 0 {
				return errors.Join(err, errStopped)
			}
			return err
		}),
	}
	addFilterFlags(cmd, &filter)
	return cmd
}
