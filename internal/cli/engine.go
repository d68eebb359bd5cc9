package cli

import (
	"context"
	"os"
	"strings"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/guard/policy"
	"github.com/sentinel/sentinel/rules"
	"github.com/sentinel/sentinel/store"
)

// openEngine builds the user's Sentinel. source takes the place of their policy, unless it is nil.
func openEngine(ctx context.Context, source rules.Source, opts ...sentinel.Option) (*home.Engine, error) {
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	return dir.Open(ctx, source, opts...)
}

// workspacePolicy returns the policy that a hook in workspace would go by. policyFile takes the place of the user's, unless it is empty.
func workspacePolicy(ctx context.Context, policyFile, workspace string) (home.Policy, error) {
	dir, err := home.Locate()
	if err != nil {
		return home.Policy{}, err
	}
	if policyFile == "" {
		return dir.PolicyFor(ctx, workspace, workspace)
	}
	named, err := rules.Open(ctx, policyFile)
	if err != nil {
		return home.Policy{}, err
	}
	return dir.WithRepositories(home.Policy{Rules: named}, workspace, workspace)
}

// openWorkspaceEngine builds the Sentinel that a hook would with workspacePolicy, and returns that too.
func openWorkspaceEngine(ctx context.Context, policyFile, workspace string) (*home.Engine, home.Policy, error) {
	inForce, err := workspacePolicy(ctx, policyFile, workspace)
	if err != nil {
		return nil, inForce, err
	}
	engine, err := openEngine(ctx, inForce.Rules, sentinel.WithDiskAccess())
	return engine, inForce, err
}

// describePolicy says where the policy in force comes from, and what it does not enforce.
func describePolicy(dir home.Dir, p home.Policy) string {
	facts := []string{"your policy loads from " + p.Source}
	if p.Source == "" {
		facts[0] = "the built-in rules apply (your own go in " + dir.Policy() + ")"
	}
	for _, r := range p.Repositories {
		facts = append(facts, r.String())
	}
	if observed := policy.Of(p.Rules).Observed(); observed != nil {
		facts = append(facts, "only observed, and not enforced: "+strings.Join(observed, ", "))
	}
	return strings.Join(facts, "; ")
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
