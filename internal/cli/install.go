package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/atomicfile"
	"github.com/sentinel/sentinel/internal/cli/hook"
)

func newInstallCommand() *cobra.Command {
	var project, undo, dryRun bool
	cmd := &cobra.Command{
		Use:     "install claude|cursor|codex|gemini",
		Short:   "Add Sentinel's hook to a coding agent's settings, or remove it with --undo",
		Long:    "Add Sentinel's hook to a coding agent's settings. All else in the file stays as it is, comments and order included.",
		Example: "  sentinel install claude --dry-run\n  sentinel install claude && sentinel doctor\n  sentinel install claude --undo",
		Args:    oneHost,
		RunE: func(cmd *cobra.Command, args []string) error {
			host, err := hook.Lookup(args[0])
			if err != nil {
				return err
			}
			folder := ""
			if project {
				folder = "."
			}
			path, err := host.SettingsFile(folder)
			if err != nil {
				return err
			}
			program, err := hook.ThisProgram()
			if err != nil {
				return err
			}
			edit := host.Install
			if undo {
				edit = host.Uninstall
			} else if err := program.Lasting(); err != nil && !dryRun {
				return err
			}
			before, err := readSettings(path)
			if err != nil {
				return err
			}
			after, err := edit(before, program)
			if err != nil {
				return fmt.Errorf("%s was left as it is: %w", path, err)
			}
			changed := !bytes.Equal(before, after)
			if changed && !dryRun {
				if err := saveSettings(path, after); err != nil {
					return err
				}
			}
			result := map[string]any{"host": host.Name, "file": path, "changed": changed, "dry_run": dryRun}
			switch {
			case !changed && undo && !project:
				return report(cmd, result, "%s holds no hook of Sentinel's. For this folder's settings, add --project.", path)
			case !changed && undo:
				return report(cmd, result, "%s holds no hook of Sentinel's.", path)
			case !changed:
				return report(cmd, result, "%s has the hook already.", path)
			case dryRun && undo:
				return report(cmd, result, "The hook would be removed from %s.", path)
			case dryRun:
				// The file itself is not shown, since settings often hold keys.
				added, _ := host.Install(nil, program)
				result["adds"] = string(added)
				return report(cmd, result, "This would be merged into %s:\n%s", path, bytes.TrimSpace(added))
			case undo:
				return report(cmd, result, "Removed the hook from %s.", path)
			}
			return report(cmd, result, "Added the hook to %s.\n%s\nTo check it, run: sentinel doctor", path, host.Advice)
		},
	}
	cmd.Flags().BoolVar(&project, "project", false, "edit the settings in the current folder, and not your own")
	cmd.Flags().BoolVar(&undo, "undo", false, "remove the hook")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would change, and write nothing")
	return cmd
}

// readSettings returns nil for a file that is not there.
func readSettings(path string) ([]byte, error) {
	const limit = 4 << 20
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > limit:
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", path, limit>>20)
	}
	return os.ReadFile(path)
}

// saveSettings removes a file with nothing left in it, unless it is a link to one that is kept elsewhere.
func saveSettings(path string, settings []byte) error {
	if settings == nil {
		if _, err := os.Readlink(path); err != nil {
			return os.Remove(path)
		}
		settings = []byte("{}\n")
	}
	perm := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	return atomicfile.Write(path, settings, perm)
}
