package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/home"
)

func newRulesTrustCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "trust [FOLDER]",
		Short: "Let a repository's .sentinel.yaml allow things, until it changes",
		Long: "Let a repository's .sentinel.yaml allow things, until it changes. Read it first: it can then turn off any rule.\n" +
			"Without trust it only tightens your policy. The file is the nearest one at or above the folder.",
		Args: cobra.MaximumNArgs(1),
		RunE: withRepositoryPolicy(func(cmd *cobra.Command, dir home.Dir, path string) error {
			r, err := dir.ReadRepository(path)
			if err != nil {
				return err
			}
			if err := dir.Trust(r); err != nil {
				return err
			}
			r.Trusted, r.Changed = true, false
			return report(cmd, r, "%s until it changes.", r)
		}),
	}
}

func newRulesUntrustCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "untrust [FOLDER]",
		Short: "Let a repository's .sentinel.yaml only tighten your policy again",
		Args:  cobra.MaximumNArgs(1),
		RunE: withRepositoryPolicy(func(cmd *cobra.Command, dir home.Dir, path string) error {
			if err := dir.Untrust(path); err != nil {
				return err
			}
			return report(cmd, home.Repository{Path: path}, "%s now only tightens your policy.", path)
		}),
	}
}

// withRepositoryPolicy gives a command the repository's file that its argument names, or else the nearest one to that folder.
func withRepositoryPolicy(run func(cmd *cobra.Command, dir home.Dir, path string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := home.Locate()
		if err != nil {
			return err
		}
		path, err := filepath.Abs(filepath.Join(args...))
		if err != nil {
			return err
		}
		if filepath.Base(path) == home.RepositoryPolicy {
			return run(cmd, dir, path)
		}
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is neither a folder nor a %s", path, home.RepositoryPolicy)
		}
		found, err := home.FindRepositoryPolicies(path)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return fmt.Errorf("there is no %s in %s or above it", home.RepositoryPolicy, path)
		}
		return run(cmd, dir, found[len(found)-1])
	}
}
