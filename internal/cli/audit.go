package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/verdict"
	"github.com/sentinel/sentinel/store"
)

func newAuditCommand() *cobra.Command {
	cmd := newTailCommand()
	cmd.Use, cmd.Aliases, cmd.Short = "audit", nil, "Read, sum up, export, verify, prune or replay the log of decisions"
	cmd.Long = cmd.Short + ".\nAlone it is \"audit tail\". The log is sentinel.db in SENTINEL_HOME, or the file or PostgreSQL URL in SENTINEL_STORE."
	cmd.AddCommand(newTailCommand(), newSummaryCommand(), newExportCommand(), newVerifyCommand(), newPruneCommand(), newReplayCommand(),
		newEraseCommand(), newRetainCommand())
	return cmd
}

// withStore makes the RunE of a command that works on the store.
func withStore(run func(cmd *cobra.Command, args []string, s *store.Store) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		// A misspelt path must not pass for an empty log.
		if at := os.Getenv("SENTINEL_STORE"); at != "" && !strings.Contains(at, "://") && !strings.Contains(at, "=") {
			if _, err := os.Stat(at); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("SENTINEL_STORE is %s, and there is no such file", at)
			}
		}
		s, err := openStore(cmd.Context())
		if err != nil {
			return err
		}
		defer s.Close()
		return run(cmd, args, s)
	}
}

func newTailCommand() *cobra.Command {
	var filter store.Filter
	var limit uint
	var follow bool
	cmd := &cobra.Command{
		Use:     "tail",
		Aliases: []string{"list", "filter"},
		Short:   "Show the latest decisions, the oldest first",
		Example: "  sentinel audit tail --follow\n  sentinel audit tail --verdict review,block,halt --since 2h",
		Args:    cobra.NoArgs,
		RunE: withStore(func(cmd *cobra.Command, _ []string, s *store.Store) error {
			last, err := s.LastID(cmd.Context())
			if err != nil {
				return err
			}
			latest, err := s.Latest(cmd.Context(), filter, int(limit))
			if err != nil {
				return err
			}
			for _, d := range slices.Backward(latest) {
				if err := printLogLine(cmd, d); err != nil {
					return err
				}
				last = max(last, d.ID)
			}
			if !follow {
				if len(latest) == 0 && !wantsJSON(cmd) {
					fmt.Fprintln(cmd.ErrOrStderr(), "No decision was found in", plain(s.String()))
				}
				return nil
			}
			ctx, stop := untilInterrupted(cmd)
			defer stop()
			for d, err := range s.Follow(ctx, filter, last) {
				if err == nil {
					err = printLogLine(cmd, d)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}),
	}
	addFilterFlags(cmd, &filter)
	cmd.Flags().UintVarP(&limit, "limit", "n", 20, "how many to show")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on showing decisions as they are made")
	return cmd
}

func printLogLine(cmd *cobra.Command, d sentinel.Decision) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, d)
	}
	if d.Verdict == verdict.None { // an event, such as a pause
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%6d  %s  %-6s  %-10s  %s\n", d.ID, localTime(d.Time), "", "event", plain(d.Reason))
		return err
	}
	line := fmt.Sprintf("%6d  %s  %-6s  %-10s  %s\n", d.ID, localTime(d.Time), d.Verdict, plain(string(d.Stage)), describeCall(d))
	if d.Verdict != verdict.Allow {
		line += "        " + plain(d.Reason) + "\n"
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), line)
	return err
}

func describeCall(d sentinel.Decision) string {
	text := strings.TrimSpace(d.Tool + " " + d.Action)
	if d.ToolRan {
		text = "result of " + text
	}
	if d.Observed {
		text = "(only observed) " + text
	}
	return brief(text, 120)
}

// brief is plain for at most width characters of text.
func brief(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		text = string(runes[:width-1]) + "…"
	}
	return plain(text)
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func newVerifyCommand() *cobra.Command {
	var anchors []string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that no decision was changed, added or removed",
		Long: "Check that no decision was changed, added or removed. The exit code is 1 if one was.\n" +
			"Keep the head that this prints somewhere else. Given as --anchor later, it also finds a log that was rewritten whole.",
		Args: cobra.NoArgs,
		RunE: withStore(func(cmd *cobra.Command, _ []string, s *store.Store) error {
			links := make([]store.Link, len(anchors))
			for i, anchor := range anchors {
				if _, err := fmt.Sscanf(anchor, "%d:%s", &links[i].ID, &links[i].Hash); err != nil || len(links[i].Hash) < 64 {
					return fmt.Errorf("the anchor %q is not ID:HASH, as verify prints it", anchor)
				}
			}
			v, err := s.Verify(cmd.Context(), links...)
			if broken, ok := errors.AsType[*store.ChainError](err); ok {
				return errors.Join(report(cmd, map[string]any{"intact": false, "id": broken.ID, "problem": broken.Problem},
					"The log in %s is NOT intact: %v.", s, broken), errStopped)
			} else if err != nil {
				return err
			}
			text := fmt.Sprintf("The log in %s is intact: %d decisions, and %d pruned before them.", s, v.Decisions, v.Pruned)
			if v.Head.ID > 0 {
				text += fmt.Sprintf("\nhead: %d:%s", v.Head.ID, v.Head.Hash)
			}
			return report(cmd, struct {
				Intact bool `json:"intact"`
				store.Verification
			}{true, v}, "%s", text)
		}),
	}
	cmd.Flags().StringArrayVar(&anchors, "anchor", nil, "a head that an earlier run printed, as `ID:HASH`")
	return cmd
}

// report prints v if JSON is wanted, and else the text.
func report(cmd *cobra.Command, v any, format string, args ...any) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, v)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), plainLines(fmt.Sprintf(format, args...)))
	return err
}

func newPruneCommand() *cobra.Command {
	var before time.Time
	cmd := &cobra.Command{
		Use:     "prune --older-than AGE",
		Short:   "Remove old decisions and idle sessions; the rest still verifies",
		Example: "  sentinel audit prune --older-than 90d",
		Args:    cobra.NoArgs,
		RunE: withStore(func(cmd *cobra.Command, _ []string, s *store.Store) error {
			if before.IsZero() {
				return errors.New("say what to remove, for example: --older-than 90d")
			}
			removed, err := s.Prune(cmd.Context(), before)
			if err != nil {
				return fmt.Errorf("stopped after removing %d decisions: %w", removed, err)
			}
			return report(cmd, map[string]int64{"removed": removed}, "Removed %d decisions from before %s.", removed, localTime(before))
		}),
	}
	addTimeFlag(cmd, &before, "older-than", "remove what is older than this")
	return cmd
}

func addFilterFlags(cmd *cobra.Command, f *store.Filter) {
	flags := cmd.Flags()
	flags.Func("verdict", "only these `verdicts`, with commas between them", func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			var v verdict.Verdict
			if err := v.UnmarshalText([]byte(strings.TrimSpace(name))); err != nil {
				return err
			}
			f.Verdicts = append(f.Verdicts, v)
		}
		return nil
	})
	flags.StringVar((*string)(&f.Stage), "stage", "", "only what this `stage` decided, such as rules or provenance")
	flags.StringVar(&f.Rule, "rule", "", "only what the rule with this `id` decided")
	flags.StringVar(&f.Session, "session", "", "only the session with this `id`")
	flags.StringVar(&f.Agent, "agent", "", "only the agent with this `name`")
	flags.StringVar(&f.Tool, "tool", "", "only the tool with this `name`")
	flags.Func("workspace", "only the project in this `folder`", func(folder string) (err error) {
		f.Workspace, err = filepath.Abs(folder)
		return err
	})
	f.Attributes = map[string]string{}
	for _, attribute := range []string{"user", "tenant"} {
		flags.Func(attribute, "only the sessions of the "+attribute+" with this `name`", func(name string) error {
			f.Attributes[attribute] = name
			return nil
		})
	}
	flags.StringVar(&f.Search, "search", "", "only with all these `words` in the action, reason, task, rule, agent, tool, session or trace id")
	addTimeFlag(cmd, &f.Since, "since", "only from this time on")
	addTimeFlag(cmd, &f.Until, "until", "only before this time")
}

func addTimeFlag(cmd *cobra.Command, t *time.Time, name, usage string) {
	cmd.Flags().Func(name, usage+": an `age` such as 2h or 30d, today, yesterday, a date, or an RFC 3339 time", func(text string) (err error) {
		*t, err = parseTime(text, time.Now())
		return err
	})
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if daysAgo := slices.Index([]string{"today", "yesterday"}, strings.ToLower(text)); daysAgo >= 0 {
		return time.Date(now.Year(), now.Month(), now.Day()-daysAgo, 0, 0, 0, 0, now.Location()), nil
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("give an age such as 2h or 30d, today, yesterday, a date such as 2027-01-31, or an RFC 3339 time")
}
