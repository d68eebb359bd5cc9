package cli

import (
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/store"
)

func newSessionCommand() *cobra.Command {
	cmd := newSessionListCommand()
	cmd.Use, cmd.Short = "session", "List, show or reset agents' sessions"
	cmd.AddCommand(newSessionListCommand(), newSessionShowCommand(), &cobra.Command{
		Use:   "reset ID",
		Short: "Let a compromised session work again",
		Long:  "Let a compromised session work again. Read \"sentinel session show ID\" first: the model may have seen the injection.",
		Args:  cobra.ExactArgs(1),
		RunE:  withSession(resetSession),
	})
	return cmd
}

func withSession(run func(*cobra.Command, *store.Store, store.Session) error) func(*cobra.Command, []string) error {
	return withStore(func(cmd *cobra.Command, args []string, s *store.Store) error {
		session, err := s.Session(cmd.Context(), args[0])
		if errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("%w; \"sentinel session list\" shows the ids", err)
		} else if err != nil {
			return err
		}
		return run(cmd, s, session)
	})
}

func sessionState(s store.Session) string {
	if s.Flag != nil {
		return "compromised"
	}
	return "clean"
}

func newSessionListCommand() *cobra.Command {
	var filter store.SessionFilter
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List sessions, the most recently active first",
		Args:  cobra.NoArgs,
		RunE: withStore(func(cmd *cobra.Command, _ []string, s *store.Store) error {
			sessions, err := s.Sessions(cmd.Context(), filter)
			if err != nil {
				return err
			}
			if wantsJSON(cmd) || len(sessions) == 0 {
				return report(cmd, sessions, "No session was found in %s", s)
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tSTATE\tAGENT\tLAST ACTIVE\tDECISIONS\tSTOPPED\tTASK")
			for _, s := range sessions {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%d\t%s\n",
					plain(s.ID), sessionState(s), brief(s.Agent, 24), localTime(s.Active), s.Decisions, s.Stopped, brief(s.Task, 50))
			}
			return table.Flush()
		}),
	}
	cmd.Flags().BoolVar(&filter.Compromised, "compromised", false, "only compromised sessions")
	cmd.Flags().StringVar(&filter.Search, "search", "", "only with this `text` in the id, agent or task")
	cmd.Flags().IntVarP(&filter.Limit, "limit", "n", 50, "how many to show, up to 1000")
	return cmd
}

func newSessionShowCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a session, what compromised it, and its latest decisions",
		Args:  cobra.ExactArgs(1),
		RunE: withSession(func(cmd *cobra.Command, s *store.Store, session store.Session) error {
			timeline, err := s.Timeline(cmd.Context(), session, int(limit))
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(cmd, struct {
					store.Session
					Timeline []store.Decision `json:"timeline"`
				}{session, timeline})
			}
			facts := [][2]string{
				{"session", session.ID}, {"agent", session.Agent}, {"task", session.Task},
				{"started", localTime(session.Started)}, {"state", sessionState(session)},
			}
			if f := session.Flag; f != nil {
				facts = append(facts, [][2]string{{"since", localTime(f.Time)}, {"reason", f.Reason}, {"passage", f.Evidence}}...)
			}
			for _, fact := range facts {
				printFact(cmd.OutOrStdout(), fact[0], fact[1])
			}
			fmt.Fprintf(cmd.OutOrStdout(), "\n%d decisions in all; the latest, with resets and pauses:\n", session.Decisions)
			for _, d := range timeline {
				if err := printLogLine(cmd, d); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "how many decisions to show")
	return cmd
}

// resetSession goes through the engine, which also tells the preflight sources.
func resetSession(cmd *cobra.Command, _ *store.Store, stored store.Session) error {
	engine, err := openEngine(cmd.Context(), nil)
	if err != nil {
		return err
	}
	defer engine.Close()
	_, session := engine.NewSession(cmd.Context(), "", sentinel.SessionID(stored.ID))
	if err := session.Reset(cmd.Context()); err != nil {
		return err
	}
	return report(cmd, map[string]any{"id": stored.ID, "was_compromised": stored.Flag != nil},
		"Session %s is reset. It was %s.", plain(stored.ID), sessionState(stored))
}
