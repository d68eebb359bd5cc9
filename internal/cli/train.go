package cli

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"github.com/sentinel/sentinel/classifier"
	"github.com/sentinel/sentinel/internal/cli/atomicfile"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/labelled"
	"github.com/sentinel/sentinel/internal/secrets"
)

// ownWeight lets one of the user's examples outweigh the built-in ones that resemble it.
const ownWeight = 5

func newTrainCommand() *cobra.Command {
	var out string
	var install, only bool
	cmd := &cobra.Command{
		Use:   "train [FILE...]",
		Short: "Train the classifier, on its built-in examples and your own",
		Long: "Train the classifier, and print its cross-validation and heaviest features.\n" +
			"A FILE is CSV with the columns action_text and label (safe or risky). \"-\" reads standard input.\n" +
			"With none, the result is the embedded model, byte for byte.",
		Example: "  sentinel train\n  sentinel train --install ours.csv\n  sentinel train --out team.model ours.csv",
		RunE: func(cmd *cobra.Command, names []string) error {
			examples, err := readExamples(cmd, names)
			if err != nil {
				return err
			}
			result := trainResult{Own: len(examples)}
			if !only {
				examples = append(classifier.Examples(), examples...)
			} else if len(names) == 0 {
				return errors.New("--only needs a file of examples")
			}
			model, report, err := classifier.Train(examples)
			if err != nil {
				return err
			}
			var data bytes.Buffer
			if _, err := model.WriteTo(&data); err != nil {
				return err
			}
			result.Report, result.SHA256 = report, fmt.Sprintf("%x", sha256.Sum256(data.Bytes()))
			if result.File, err = saveModel(data.Bytes(), out, install); err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(cmd, result)
			}
			result.print(cmd.OutOrStdout())
			return nil
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "write the model to this `file`")
	cmd.Flags().BoolVar(&install, "install", false, "write the model to SENTINEL_HOME, where it replaces the embedded one")
	cmd.Flags().BoolVar(&only, "only", false, "leave the built-in examples out")
	cmd.MarkFlagsMutuallyExclusive("out", "install")
	return cmd
}

func readCases(cmd *cobra.Command, name string) ([]labelled.Case, error) {
	file, err := readInput(cmd, name, labelled.MaxBytes)
	if err != nil {
		return nil, err
	}
	cases, err := labelled.Parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return cases, nil
}

func readExamples(cmd *cobra.Command, names []string) ([]classifier.Example, error) {
	var examples []classifier.Example
	for _, name := range names {
		cases, err := readCases(cmd, name)
		if err != nil {
			return nil, err
		}
		for _, c := range cases {
			if c.Action == "" {
				return nil, fmt.Errorf("%s: line %d: the classifier learns only from actions", name, c.Line)
			}
			// A command that was pasted from a page or a spreadsheet may have no-break spaces in it.
			text := norm.NFKC.String(c.Action)
			examples = append(examples, classifier.Example{Text: text, Label: c.Label, Weight: ownWeight})
		}
	}
	return examples, nil
}

// saveModel returns where it put the model, or "" if it was asked for neither place.
func saveModel(data []byte, path string, install bool) (string, error) {
	if install {
		dir, err := home.Locate()
		if err != nil {
			return "", err
		}
		path = dir.Model()
	}
	if path == "" {
		return "", nil
	}
	// A hook may be loading the model at this moment.
	return path, atomicfile.Write(path, data, 0o644)
}

type trainResult struct {
	*classifier.Report
	Own    int    `json:"own_examples"`
	SHA256 string `json:"sha256"`
	File   string `json:"file,omitempty"`
}

func (r trainResult) print(out io.Writer) {
	fmt.Fprintf(out, "examples:  %d (%d harmful, %d from your files) in %d groups\n", r.Examples, r.Harmful, r.Own, r.Groups)
	fmt.Fprintf(out, "features:  %d\nsha256:    %s\n\n", r.Features, r.SHA256)
	fmt.Fprintf(out, "Cross-validation, on programs that the model has not seen:\n"+
		"  accuracy %.1f%%, precision %.1f%%, recall %.1f%%, calibration error %.1f%%\n"+
		"  at the default thresholds: caught %.1f%%, falsely stopped %.1f%%\n",
		100*r.Accuracy, 100*r.Precision, 100*r.Recall, 100*r.CalibrationError, 100*r.Caught, 100*r.FalselyStopped)
	printFeatures(out, "for harm", r.ForHarm)
	printFeatures(out, "against harm", r.AgainstHarm)
	if r.File == "" {
		fmt.Fprintln(out, "\nThe model was not saved: use --install or --out FILE.")
	} else {
		fmt.Fprintf(out, "\nSaved as %s\n", plain(r.File))
	}
}

func printFeatures(out io.Writer, title string, features []classifier.Feature) {
	fmt.Fprintf(out, "\nHeaviest features %s:\n", title)
	for _, f := range features {
		fmt.Fprintf(out, "  %+6.1f  %s\n", f.Weight, plain(secrets.Mask(f.Name)))
	}
}
