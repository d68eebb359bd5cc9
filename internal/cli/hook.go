package cli

import (
	"errors"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/hook"
)

func newHookCommand() *cobra.Command {
	cfg := hook.Config{Exits: true}
	cmd := &cobra.Command{
		Use:   "hook " + hostNames(),
		Short: "Answer one hook event of a coding agent",
		Long: "Answer one hook event of a coding agent: read it on standard input, and reply in the host's protocol.\n" +
			"The host runs this. To set that up, use \"sentinel install\".",
		Args: oneHost,
		RunE: func(cmd *cobra.Command, args []string) error {
			host, err := hook.Lookup(args[0])
			if err != nil {
				return err
			}
			if cfg.Timeout <= 0 {
				return errors.New("the timeout must be positive")
			}
			if cfg.Home, err = home.Locate(); err != nil {
				return err
			}
			// Most hooks end before a collection would pay off. The limit keeps a huge event in check.
			debug.SetGCPercent(800)
			debug.SetMemoryLimit(384 << 20)
			if code := host.Run(cmd.Context(), cfg, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()); code != 0 {
				return exitCode(code)
			}
			return nil
		},
	}
	addPlaceFlags(cmd)
	cmd.Flags().DurationVar(&cfg.Timeout, "timeout", hook.DefaultTimeout, "when to give up and deny; keep it below the host's own timeout")
	return cmd
}

// addPlaceFlags adds the flags that stand for variables, which a host may not pass on.
func addPlaceFlags(cmd *cobra.Command) {
	for flag, kind := range map[string]string{"home": "folder", "policy": "file or URL", "store": "file or URL"} {
		variable := "SENTINEL_" + strings.ToUpper(flag)
		cmd.Flags().Func(flag, "the `"+kind+"` to use in place of "+variable, func(at string) error { return os.Setenv(variable, at) })
	}
}

func oneHost(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one host: " + strings.Join(hook.Names(), ", "))
	}
	return nil
}

func hostNames() string { return strings.Join(hook.Names(), "|") }

// hostsNamed returns the host in args, or all if that is empty.
func hostsNamed(args []string) ([]*hook.Host, error) {
	if len(args) == 0 {
		return hook.Hosts(), nil
	}
	host, err := hook.Lookup(args[0])
	return []*hook.Host{host}, err
}
