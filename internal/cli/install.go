package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/hook"
)

// An installer adds or removes hooks, as the flags say.
type installer struct {
	project, undo, dryRun bool
}

func newInstallCommand() *cobra.Command {
	in := &installer{}
	cmd := in.command("install", "Add Sentinel's hook to your coding agents")
	cmd.Long = "Add Sentinel's hook to a coding agent's settings, or with no host to all that you have.\n" +
		"All else in the files stays as it is, comments and order included."
	cmd.Example = "  sentinel install && sentinel doctor\n  sentinel install claude --dry-run\n  sentinel install claude --project"
	cmd.Flags().BoolVar(&in.undo, "undo", false, "remove the hook, as \"sentinel uninstall\" does")
	addPlaceFlags(cmd)
	return cmd
}

func newUninstallCommand() *cobra.Command {
	cmd := (&installer{undo: true}).command("uninstall", "Remove Sentinel's hook from your coding agents")
	cmd.Long = "Remove Sentinel's hook from a coding agent's settings, or with no host from all. Your policy and log stay."
	return cmd
}

func (in *installer) command(name, short string) *cobra.Command {
	cmd := &cobra.Command{Use: name + " [" + hostNames() + "]", Short: short, Args: cobra.MaximumNArgs(1), RunE: in.run}
	cmd.Flags().BoolVar(&in.project, "project", false, "edit the current folder's settings, which a team can commit, and not your own")
	cmd.Flags().BoolVar(&in.dryRun, "dry-run", false, "show what would change, and write nothing")
	return cmd
}

func (in *installer) run(cmd *cobra.Command, args []string) error {
	hosts, err := hostsNamed(args)
	if err != nil {
		return err
	}
	program, err := hook.ThisProgram()
	if err != nil {
		return err
	}
	if err := program.Lasting(); err != nil && !in.undo && !in.dryRun {
		return err
	}
	if len(args) == 0 && !in.undo {
		if hosts = slices.DeleteFunc(hosts, func(h *hook.Host) bool { return !h.IsPresent() }); len(hosts) == 0 {
			return errors.New("no coding agent was found; name one: " + strings.Join(hook.Names(), ", "))
		}
	}
	// One host's broken settings must not leave the others as they were.
	var failures []error
	changed := false
	for _, host := range hosts {
		did, err := in.change(cmd, host, program)
		changed, failures = changed || did, append(failures, err)
	}
	if err := errors.Join(failures...); err != nil || wantsJSON(cmd) {
		return err
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), in.closingWords(changed, hosts, program))
	return err
}

func (in *installer) change(cmd *cobra.Command, host *hook.Host, program hook.Program) (changed bool, _ error) {
	plan, folder := host.Install, ""
	if in.undo {
		plan = host.Uninstall
	}
	if in.project {
		folder = "."
	}
	edits, err := plan(folder, program)
	if err != nil {
		return false, err
	}
	var lines []string
	for _, edit := range edits {
		if !edit.Changes() {
			continue
		}
		if !in.dryRun {
			if err := edit.Apply(); err != nil {
				return false, err
			}
		}
		lines = append(lines, in.describe(edit))
	}
	changed = len(lines) > 0
	result := map[string]any{"host": host.Name, "file": edits[0].Path, "changed": changed, "dry_run": in.dryRun}
	switch {
	case in.undo && !changed && !wantsJSON(cmd):
		return false, nil
	case in.undo:
	case !changed:
		lines = append(lines, edits[0].Path+" has the hook already.")
	case in.dryRun:
		result["adds"] = edits[0].Adds
	default:
		lines = append(lines, host.Advice)
	}
	return changed, report(cmd, result, "%s", strings.Join(lines, "\n"))
}

func (in *installer) describe(edit hook.Edit) string {
	switch {
	case in.dryRun && in.undo:
		return "The hook would be removed from " + edit.Path + "."
	case in.dryRun:
		return "This would be merged into " + edit.Path + ":\n" + strings.TrimSpace(edit.Adds)
	case in.undo:
		return "Removed the hook from " + edit.Path + "."
	}
	return "Added the hook to " + edit.Path + "."
}

func (in *installer) closingWords(changed bool, hosts []*hook.Host, program hook.Program) (text string) {
	inProject := func(h *hook.Host) bool {
		edits, _ := h.Uninstall(".", program) // settings that can't be read run no hook
		return slices.ContainsFunc(edits, hook.Edit.Changes)
	}
	if !in.undo && program.Withheld != nil {
		text = "The hook's command can't hold a credential, so set " + strings.Join(program.Withheld, " and ") + " for your coding agent too.\n"
	}
	if in.undo && !changed {
		text = "There was no hook of Sentinel's to remove.\n"
	}
	switch {
	case in.dryRun:
	case in.undo && !in.project && slices.ContainsFunc(hosts, inProject):
		text += "This folder's settings still hold the hook. To remove it there, add --project.\n"
	case in.undo:
	case in.project && !program.OnPath():
		text += "A project's hook starts \"sentinel\" from PATH, and this binary is not there. Until it is, calls are denied.\n"
	default:
		text += "To check it, run: sentinel doctor\n"
	}
	return text
}
