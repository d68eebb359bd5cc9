package cli

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/replay"
	"github.com/sentinel/sentinel/internal/cli/safejson"
	"github.com/sentinel/sentinel/store"
)

func newExportCommand() *cobra.Command {
	var filter store.Filter
	var format string
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Write the log as JSON lines, as CSV, or as training data",
		Example: "  sentinel audit export --format csv --since 30d > month.csv\n  sentinel audit export --format training > answers.csv",
		Args:    cobra.NoArgs,
		RunE: withStore(func(cmd *cobra.Command, _ []string, s *store.Store) error {
			out := bufio.NewWriter(cmd.OutOrStdout())
			write, err := exporter(out, strings.ToLower(format))
			if err != nil {
				return err
			}
			for d, err := range s.Decisions(cmd.Context(), filter, 0) {
				if err == nil {
					err = write(d)
				}
				if err != nil {
					return cmp.Or(out.Flush(), err)
				}
			}
			return out.Flush()
		}),
	}
	addFilterFlags(cmd, &filter)
	cmd.Flags().StringVar(&format, "format", "jsonl", "jsonl, csv, or training for people's approvals and denials as \"sentinel train\" reads them")
	return cmd
}

// exporter writes a format's header, and returns what writes a decision in it. The caller flushes out.
func exporter(out *bufio.Writer, format string) (func(sentinel.Decision) error, error) {
	table := csv.NewWriter(out) // it shares a bufio.Writer's buffer
	switch format {
	case "jsonl":
		return func(d sentinel.Decision) error { return safejson.Encode(out, d) }, nil
	case "csv":
		_, err := io.WriteString(out, "\uFEFF") // without it, Excel does not take the file for UTF-8
		return func(d sentinel.Decision) error { return table.Write(csvRow(d)) }, cmp.Or(err, table.Write(strings.Fields(csvColumns)))
	case "training":
		return func(d sentinel.Decision) error {
			example, ok := replay.Example(d)
			if !ok {
				return nil
			}
			// To a shell, a backslash before such a character changes nothing.
			return table.Write([]string{inert(plainLines(example.Text), `\`), example.Label.String()})
		}, table.Write([]string{"action_text", "label"})
	}
	return nil, fmt.Errorf("unknown format %q: use jsonl, csv or training", format)
}

const csvColumns = "id time duration_us verdict stage rule reason hint evidence tool action session agent task workspace " +
	"trace_id args_hash tool_ran observed steps"

func csvRow(d sentinel.Decision) []string {
	steps := make([]string, len(d.Steps))
	for i, f := range d.Steps {
		steps[i] = fmt.Sprintf("%s:%s", f.Stage, f.Verdict)
	}
	row := []string{
		strconv.FormatInt(d.ID, 10), d.Time.Format(time.RFC3339Nano), strconv.FormatInt(d.Duration.Microseconds(), 10),
		d.Verdict.String(), string(d.Stage), d.Rule, d.Reason, d.Hint, d.Evidence, d.Tool, d.Action, d.Session, d.Agent, d.Task,
		d.Workspace, d.TraceID, d.ArgsHash, strconv.FormatBool(d.ToolRan), strconv.FormatBool(d.Observed), strings.Join(steps, " "),
	}
	for i, text := range row {
		row[i] = inert(plain(text), "'")
	}
	return row
}

// inert puts guard before each character that would start a formula in a spreadsheet. Where the
// list separator is a semicolon, a cell starts after each one, and after each line end.
func inert(text, guard string) string {
	var b strings.Builder
	startsCell := true
	for _, r := range text {
		if startsCell && strings.ContainsRune("=+-@＝＋－＠", r) {
			b.WriteString(guard)
		}
		b.WriteRune(r)
		startsCell = r == ';' || r == '\n' || startsCell && (unicode.IsSpace(r) || r == '"')
	}
	return b.String()
}
