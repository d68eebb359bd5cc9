package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/injection"
	"github.com/sentinel/sentinel/internal/action/value"
)

func newScanCommand() *cobra.Command {
	var redact bool
	var accepted []string
	cmd := &cobra.Command{
		Use:   "scan FILE...",
		Short: "Look for prompt injections in text files",
		Long: "Look for prompt injections in text files. \"-\" reads standard input.\n" +
			"The exit status is 1 if a finding is likely or unmistakable. Weak ones are shown, and leave it 0.",
		Example: "  sentinel scan page.html\n  sentinel scan --redact - < mail.txt > safe.txt",
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return errors.New(`scan takes a file, or "-" for standard input`)
			case redact && len(args) > 1:
				return errors.New("--redact takes one file")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, names []string) error {
			var failures []error
			found := false
			for _, name := range names {
				injected, err := scanFile(cmd, name, accepted, redact)
				found, failures = found || injected, append(failures, err)
			}
			if err := errors.Join(failures...); err != nil || !found {
				return err
			}
			return errStopped
		},
	}
	cmd.Flags().BoolVar(&redact, "redact", false, "print the text without its injected passages")
	cmd.Flags().StringSliceVar(&accepted, "accept", nil, "the `hash` of a passage that is a false alarm; may be repeated")
	return cmd
}

// scanResult is the JSON form of one file's report.
type scanResult struct {
	File     string              `json:"file"`
	Injected bool                `json:"injected"`
	Findings []injection.Finding `json:"findings"`
	Redacted *string             `json:"redacted,omitempty"`
}

func scanFile(cmd *cobra.Command, name string, accepted []string, redact bool) (injected bool, err error) {
	text, err := readInput(cmd, name, value.MaxBytes)
	if err != nil {
		return false, err
	}
	// To call such a file clean would be a guess.
	if strings.Contains(text, "\x00") || strings.HasPrefix(text, "%PDF-") {
		return false, fmt.Errorf("%s is binary or UTF-16: save its text as UTF-8 and scan that", name)
	}
	report := injection.Scan(text).Except(accepted...)
	switch {
	case wantsJSON(cmd):
		result := scanResult{File: name, Injected: report.Injected(), Findings: append([]injection.Finding{}, report.Findings...)}
		if redact {
			result.Redacted = new(report.Redact(text))
		}
		err = printJSON(cmd, result)
	case redact:
		_, err = io.WriteString(cmd.OutOrStdout(), report.Redact(text))
	default:
		printFindings(cmd.OutOrStdout(), name, text, report)
	}
	return report.Injected(), err
}

func printFindings(out io.Writer, name, text string, report injection.Report) {
	if !report.Suspicious() {
		fmt.Fprintf(out, "%s: clean\n", plain(name))
	}
	line, counted := 1, 0
	for _, f := range report.Findings {
		line, counted = line+strings.Count(text[counted:f.Start], "\n"), f.Start
		level := "warning"
		if f.Certain {
			level = "injection"
		}
		fmt.Fprintf(out, "%s:%d: %s: %s (%s, score %.2f, %s, hash %s)\n", plain(name), line, level, f.Category, f.Strength, f.Score, f.ATLAS, f.Hash)
		const excerpt = 160
		fmt.Fprintf(out, "    %s\n", plain(fmt.Sprintf("%.*s", excerpt, text[f.Start:f.End])))
	}
}
