package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/hook"
	"github.com/sentinel/sentinel/internal/secrets"
)

// A diagnosis is the outcome of one of the doctor's checks.
type diagnosis struct {
	Name string `json:"name"`
	// Status is "ok", "failed", or "absent" for a host without the hook.
	Status string `json:"status"`
	Detail string `json:"detail"`
}

func newDoctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor [" + hostNames() + "]",
		Short: "Prove that the hook is wired up and denies",
		Long: "Prove that the hook is wired up and denies. It starts each installed hook as its host would, with a catastrophic\n" +
			"and a harmless call, which are only judged. The exit code is 1 if a check fails or no hook is installed.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			hosts, err := hostsNamed(args)
			if err != nil {
				return err
			}
			program, err := hook.ThisProgram()
			if err != nil {
				return err
			}
			checks := []diagnosis{diagnoseEngine(cmd.Context())}
			for _, host := range hosts {
				checks = append(checks, diagnoseHost(cmd.Context(), host, program))
			}
			has := func(status string) func(diagnosis) bool { return func(d diagnosis) bool { return d.Status == status } }
			healthy := !slices.ContainsFunc(checks, has("failed")) && slices.ContainsFunc(checks[1:], has("ok"))
			lines := make([]string, len(checks))
			for i, d := range checks {
				lines[i] = fmt.Sprintf("%-7s %-9s %s", d.Status, d.Name, plain(d.Detail))
			}
			if err := report(cmd, map[string]any{"ok": healthy, "checks": checks}, "%s", strings.Join(lines, "\n")); err != nil || healthy {
				return err
			}
			return errStopped
		},
	}
}

// diagnoseEngine opens what a hook in this folder would: the policies, the model, the reviewer and the store.
func diagnoseEngine(ctx context.Context) diagnosis {
	engine, inForce, err := openWorkspaceEngine(ctx, "", ".")
	if err != nil {
		return diagnosis{"sentinel", "failed", secrets.Mask(err.Error())}
	}
	defer engine.Close()
	for _, path := range []string{engine.Dir.File("rules.yaml"), home.RepositoryPolicy} {
		if stray := strings.TrimSuffix(path, ".yaml") + ".yml"; exists(stray) && stray != engine.Dir.Policy() {
			return diagnosis{"sentinel", "failed", stray + " is never read: name it " + filepath.Base(path)}
		}
	}
	if inForce.Stale != nil {
		return diagnosis{"sentinel", "failed", secrets.Mask(inForce.Warning())}
	}
	return diagnosis{"sentinel", "ok", describePolicy(engine.Dir, inForce) + "; the log is in " + engine.Store.String()}
}

func diagnoseHost(ctx context.Context, host *hook.Host, program hook.Program) diagnosis {
	files, err := host.Prove(ctx, ".", program)
	switch {
	case errors.Is(err, hook.ErrNotInstalled):
		return diagnosis{host.Name, "absent", "to guard " + host.Title + ", run: sentinel install " + host.Name}
	case err != nil:
		return diagnosis{host.Name, "failed", secrets.Mask(err.Error())}
	}
	detail := "the hook in " + strings.Join(files, " and ") + " denies a catastrophic call and passes a harmless one"
	if len(files) > 1 {
		detail += "; with both, each call is judged twice"
	}
	return diagnosis{host.Name, "ok", detail}
}
