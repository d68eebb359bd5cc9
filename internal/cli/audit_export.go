package cli

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/replay"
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
		lines := json.NewEncoder(out)
		return func(d sentinel.Decision) error { return lines.Encode(d) }, nil
	case "csv":
		_, err := io.WriteString(out, "\uFEFF") // without it, Excel does not take the file for UTF-8
		return func(d sentinel.Decision) error { return table.Write(csvRow(d)) }, cmp.Or(err, table.Write(strings.Fields(csvColumns)))
	case "training":
		return func(d sentinel.Decision) error {
			example, ok := replay.Example(d)
			if !ok {
				return nil
			}
			// A space keeps a spreadsheet from reading a formula, and leaves the command as it is.
			return table.Write([]string{inert(example.Text, " "), example.Label.String()})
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
		// Where the list separator is a semicolon, a spreadsheet starts a cell after each one.
		cells := strings.Split(plain(text), ";")
		for j, cell := range cells {
			cells[j] = inert(cell, "'")
		}
		row[i] = strings.Join(cells, ";")
	}
	return row
}

// inert puts guard before a text that a spreadsheet would take for a formula.
func inert(text, guard string) string {
	start := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '"' })
	if strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
		return guard + text
	}
	return text
}
