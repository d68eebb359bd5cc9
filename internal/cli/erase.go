package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/store"
)

func newEraseCommand() *cobra.Command {
	var sessions []string
	var user string
	cmd := &cobra.Command{
		Use:   "erase --session ID | --user NAME",
		Short: "Erase what the store holds of a session or a user; the log still verifies",
		Args:  cobra.NoArgs,
		RunE: withStore(func(cmd *cobra.Command, _ []string, s *store.Store) (err error) {
			var erased store.Erased
			if len(sessions) > 0 {
				erased, err = s.EraseSessions(cmd.Context(), sessions...)
			} else {
				erased, err = s.EraseUser(cmd.Context(), user)
			}
			switch {
			case err != nil:
				return fmt.Errorf("stopped after erasing %d decisions: %w", erased.Decisions, err)
			case erased.Sessions == 0:
				return errors.New(`the store holds nothing under that name; "sentinel session list" shows the sessions`)
			}
			return report(cmd, erased, "Erased %d sessions and the text of %d decisions.", erased.Sessions, erased.Decisions)
		}),
	}
	cmd.Flags().StringArrayVar(&sessions, "session", nil, "a session's `id`; may be repeated")
	cmd.Flags().StringVar(&user, "user", "", "every session whose attribute \"user\" is this `name`")
	cmd.MarkFlagsOneRequired("session", "user")
	cmd.MarkFlagsMutuallyExclusive("session", "user")
	return cmd
}

func newRetainCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "retain [DAYS | forever]",
		Short:   "Show or set how long decisions and idle sessions are kept",
		Long:    "Show or set how long decisions and idle sessions are kept.\nWhat is older goes now, and from then on by itself.",
		Example: "  sentinel audit retain 90d",
		Args:    cobra.MaximumNArgs(1),
		RunE: withStore(func(cmd *cobra.Command, args []string, s *store.Store) error {
			const day = 24 * time.Hour
			if len(args) > 0 {
				text := strings.ToLower(args[0])
				days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16)
				if text != "forever" && (err != nil || days == 0) {
					return errors.New("give a number of days, such as 90d, or forever")
				}
				if err := s.SetRetention(cmd.Context(), time.Duration(days)*day); err != nil {
					return err
				}
			}
			age, err := s.Retention(cmd.Context())
			if err != nil {
				return err
			}
			days, period := age.Hours()/day.Hours(), "without limit"
			if age > 0 {
				period = fmt.Sprintf("for %.5g days", days)
			}
			return report(cmd, map[string]float64{"days": days}, "Decisions and idle sessions are kept %s.", period)
		}),
	}
}
