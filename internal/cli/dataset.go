package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"

	"github.com/sentinel/sentinel/internal/table"
	"github.com/sentinel/sentinel/preflight/dataset"
	"github.com/sentinel/sentinel/telemetry"
)

// datasetFlags are those that the dataset commands share.
type datasetFlags struct{ baseline, label string }

const baselineUsage = "a trusted CSV `file`, or a .json baseline from \"dataset learn\""

func newDatasetCommand() *cobra.Command {
	var flags datasetFlags
	cmd := &cobra.Command{Use: "dataset", Short: "Find poisoning in a CSV file"}
	cmd.PersistentFlags().StringVar(&flags.label, "label", "", "the `column` that holds the classes; --label= if there is none")
	cmd.AddCommand(flags.checkCommand(), flags.learnCommand(), flags.seedCommand())
	return cmd
}

func (f *datasetFlags) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Look for schema changes, drift, flipped labels and trigger rows",
		Long: "Look for schema changes, drift, flipped labels and trigger rows. \"-\" reads standard input.\n" +
			"Without a baseline, it reports what one file can show.",
		Example: "  sentinel dataset check --baseline clean.csv --label drowsy new.csv",
		Args:    cobra.ExactArgs(1),
		RunE: withTelemetry(func(cmd *cobra.Command, args []string) error {
			check := func(r io.Reader) (*dataset.Report, error) { return dataset.Inspect(cmd.Context(), r, f.label) }
			if cmd.Flags().Changed("baseline") {
				baseline, err := f.open(cmd, f.baseline)
				if err != nil {
					return err
				}
				check = func(r io.Reader) (*dataset.Report, error) { return baseline.Check(cmd.Context(), args[0], r) }
			}
			result, err := readWithProgress(cmd, args[0], check)
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				err = printJSON(cmd, result)
			} else {
				err = printDatasetReport(cmd.OutOrStdout(), result, f.baseline != "")
			}
			if err == nil && result.Poisoned() {
				return errStopped
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&f.baseline, "baseline", "", baselineUsage)
	return cmd
}

func (f *datasetFlags) learnCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "learn CLEAN.csv BASELINE.json",
		Short:   "Save a trusted file's baseline, which holds up to 10,000 of its rows",
		Example: "  sentinel dataset learn --label drowsy clean.csv baseline.json",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !isSavedBaseline(args[1]) {
				return fmt.Errorf("the baseline's name must end in .json, and %s does not", args[1])
			}
			baseline, err := f.open(cmd, args[0])
			if err != nil {
				return err
			}
			var saved bytes.Buffer
			if err := baseline.Save(&saved); err != nil {
				return err
			}
			if err := os.WriteFile(args[1], saved.Bytes(), 0o600); err != nil {
				return err
			}
			return report(cmd, map[string]string{"baseline": args[1]}, "Saved %s.", plain(args[1]))
		},
	}
}

func (f *datasetFlags) seedCommand() *cobra.Command {
	var every, duration time.Duration
	cmd := &cobra.Command{
		Use:     "seed --baseline FILE TRUSTED.csv...",
		Short:   "Send trusted files' statistics to a metrics backend, so that it learns what is normal",
		Example: "  OTEL_EXPORTER_OTLP_ENDPOINT=http://localhost:4318 sentinel dataset seed --baseline baseline.json week*.csv",
		Args:    cobra.MinimumNArgs(1),
		RunE: withTelemetry(func(cmd *cobra.Command, args []string) error {
			if _, exported := otel.GetMeterProvider().(*sdkmetric.MeterProvider); !exported {
				return errors.New("there is no backend to seed: set OTEL_EXPORTER_OTLP_ENDPOINT")
			}
			baseline, err := f.open(cmd, f.baseline)
			if err != nil {
				return err
			}
			ctx, stop := untilInterrupted(cmd)
			defer stop()
			ctx, cancel := context.WithTimeout(ctx, duration)
			defer cancel()
			if !wantsJSON(cmd) {
				fmt.Fprintf(cmd.ErrOrStderr(), "Seeding for %v; Ctrl-C stops early.\n", duration)
			}
			if err := baseline.Seed(ctx, every, args); err != nil {
				return err
			}
			return report(cmd, map[string][]string{"files": args}, "Seeding has ended.")
		}),
	}
	cmd.Flags().StringVar(&f.baseline, "baseline", "", baselineUsage)
	cmd.Flags().DurationVar(&every, "every", time.Minute, "how long each file's statistics stand")
	cmd.Flags().DurationVar(&duration, "for", 2*time.Hour, "how long to go on")
	return cmd
}

func isSavedBaseline(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }

// open loads a saved baseline, or learns one from a CSV file.
func (f *datasetFlags) open(cmd *cobra.Command, path string) (*dataset.Baseline, error) {
	switch {
	case path == "":
		return nil, errors.New("name a trusted file with --baseline")
	case isSavedBaseline(path):
		baseline, err := readWithProgress(cmd, path, dataset.Load)
		if err == nil && f.label != "" && !table.SameName(f.label, baseline.Label()) {
			return nil, fmt.Errorf("%s was learned with the label %q, not %q", path, baseline.Label(), f.label)
		}
		return baseline, err
	case !cmd.Flags().Changed("label"):
		return nil, errors.New("name the column of classes with --label COLUMN, or say that there is none with --label=")
	}
	return readWithProgress(cmd, path, func(r io.Reader) (*dataset.Baseline, error) { return dataset.Learn(cmd.Context(), r, f.label) })
}

// withTelemetry exports a command's spans and metrics, if the OTEL_* variables say where.
func withTelemetry(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		shutdown, err := telemetry.Setup(cmd.Context(), telemetry.WithServiceName("sentinel"))
		if err != nil {
			return err
		}
		defer shutdown(cmd.Context()) //nolint:errcheck // losses are logged, and don't change a verdict
		return run(cmd, args)
	}
}

func printDatasetReport(out io.Writer, r *dataset.Report, compared bool) error {
	verdict := "clean"
	if r.Poisoned() {
		verdict = "suspect"
	}
	printFact(out, "verdict", verdict+": "+r.Summary())
	printFact(out, "sha256", r.Checksum)
	for _, f := range r.Findings {
		fmt.Fprintf(out, "\n%s: %s\n", f.Kind, plain(f.Message))
		if len(f.Lines) > 0 {
			fmt.Fprintln(out, "  lines", someLines(f.Lines))
		}
	}
	if !compared {
		columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(columns, "\nCOLUMN\tTYPE\tMISSING\tMEAN")
		for _, c := range r.Columns {
			missing, mean := fmt.Sprintf("%.1f%%", 100*c.Missing), "-"
			switch c.Type {
			case "number":
				mean = fmt.Sprintf("%.5g", c.Mean)
			case "not compared":
				missing = "-"
			}
			fmt.Fprintf(columns, "%s\t%s\t%s\t%s\n", plain(c.Name), c.Type, missing, mean)
		}
		if err := columns.Flush(); err != nil {
			return err
		}
	}
	if len(r.Notes) > 0 {
		fmt.Fprintln(out)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, "note:", plain(note))
	}
	return nil
}

func someLines(lines []int) string {
	const shown = 12
	var parts []string
	for _, line := range lines[:min(len(lines), shown)] {
		parts = append(parts, strconv.Itoa(line))
	}
	if len(lines) > shown {
		parts = append(parts, fmt.Sprintf("and %d more (--json lists them all)", len(lines)-shown))
	}
	return strings.Join(parts, ", ")
}
