// Package cli holds the commands of the sentinel binary, one to a file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/safejson"
	"github.com/sentinel/sentinel/internal/secrets"
)

// An exitCode is the error of a command that has said all there is to say.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// errStopped ends a judging command whose answer is "stopped" or "found".
const errStopped = exitCode(1)

// Run runs one command line, and returns its exit code.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "sentinel",
		Short: "Sentinel judges what an LLM agent is about to do",
		Long: "Sentinel judges what an LLM agent is about to do, and inspects what comes back.\n\n" +
			"Exit codes: 0 for \"may run\" or \"clean\", 1 for \"stopped\" or \"found\", 2 for an error.\n" +
			"State lives in SENTINEL_HOME, by default in your configuration folder. \"sentinel doctor\" shows where.",
		Version:       home.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().Bool("json", false, "print JSON")
	if len(args) > 0 && args[0] == "hook" {
		root.AddCommand(newHookCommand()) // it runs for every call, and need not build the others
		root.CompletionOptions.DisableDefaultCmd = true
	} else {
		addCommands(root)
	}
	explainMistakes(root)
	root.SetFlagErrorFunc(withUsage)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(context.Background())
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if message := secrets.Mask(err.Error()); slices.Contains(args, "--json") {
		_ = safejson.Encode(stderr, map[string]string{"error": message}) // there is nowhere left to report to
	} else {
		fmt.Fprintln(stderr, "sentinel:", plainLines(message))
	}
	return 2
}

func addCommands(root *cobra.Command) {
	addGroup(root, "Judge", newCheckCommand(), newScanCommand(), newDatasetCommand())
	addGroup(root, "Guard an agent", newInstallCommand(), newUninstallCommand(), newDoctorCommand(), newHookCommand(),
		newProxyCommand(), newMCPCommand(), newServeCommand())
	addGroup(root, "See and reset", newAuditCommand(), newAllowCommand(), newGrantsCommand(), newSessionCommand(), newQuarantineCommand())
	addGroup(root, "Tune", newRulesCommand(), newTrainCommand(), newEvalCommand())
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}
