package cli

import (
	"context"
	"os"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/hook"
	"github.com/sentinel/sentinel/rules"
	"github.com/sentinel/sentinel/store"
)

// openEngine builds the user's Sentinel. policy takes the place of their own, unless it is nil.
func openEngine(ctx context.Context, policy rules.Source, opts ...sentinel.Option) (*home.Engine, error) {
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	return dir.Open(ctx, policy, opts...)
}

// openWorkspaceEngine builds the Sentinel that a hook in workspace would. policyFile takes the place of the user's policy, unless it is empty.
func openWorkspaceEngine(ctx context.Context, policyFile, workspace string) (*home.Engine, error) {
	policy, err := policyNamed(ctx, []string{policyFile})
	if err != nil {
		return nil, err
	}
	if policy, err = hook.Tighten(policy, workspace); err != nil {
		return nil, err
	}
	return openEngine(ctx, policy, sentinel.WithDiskAccess())
}

// hasPolicy reports whether the user has a policy of their own.
func hasPolicy(dir home.Dir) bool { return os.Getenv("SENTINEL_POLICY") != "" || exists(dir.Policy()) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// openStore is for commands that judge nothing.
func openStore(ctx context.Context) (*store.Store, error) {
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	return dir.OpenStore(ctx)
}
