package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// A Report is the result of checking one file.
type Report struct {
	Checksum string    `json:"checksum"` // SHA-256 of the file's bytes, in hex
	Size     int64     `json:"size"`
	Rows     int       `json:"rows"`
	Findings []Finding `json:"findings"`
	// LabelFlipRate is the share of rows whose label the baseline's model
	// contradicts. BaselineFlipRate is that share among the trusted rows.
	LabelFlipRate    float64  `json:"label_flip_rate"`
	BaselineFlipRate float64  `json:"baseline_flip_rate"`
	Columns          []Column `json:"columns"`
	// Limits say what the check could not have found in a file of this size and with these columns.
	Limits []string `json:"limits,omitempty"`
	// Notes say what was not checked, and what is odd but no reason to stop.
	Notes []string `json:"notes,omitempty"`
}

// A Kind says what a finding is about.
type Kind string

// The kinds of finding.
const (
	SchemaChange  Kind = "schema change"
	LabelDrift    Kind = "label drift"
	FeatureDrift  Kind = "feature drift"
	FlippedLabels Kind = "flipped labels"
	TriggerRows   Kind = "trigger rows"
)

// A Finding is one reason not to trust a file.
type Finding struct {
	Kind    Kind     `json:"kind"`
	Columns []string `json:"columns"`
	// Message may quote short pieces of the file. It is for people: give a
	// model [Report.Summary].
	Message string `json:"message"`
	// Lines are the suspect rows, by line of the file, counting from 1.
	Lines []int `json:"lines,omitempty"`
}

// A Column describes one column of the checked file.
type Column struct {
	Name string `json:"name"`
	// Type is "number", "category", "label" or, for identifiers, dates and
	// free text, "not compared".
	Type    string  `json:"type"`
	Missing float64 `json:"missing"`       // share of rows
	Mean    float64 `json:"mean,omitzero"` // of numbers
	// Drift is the largest difference from the baseline in the share of rows
	// that hold some value or range of values.
	Drift float64 `json:"drift"`
}

// Poisoned reports whether anything was found.
func (r *Report) Poisoned() bool { return len(r.Findings) > 0 }

// Summary says in one line what was found, or else what could not have been. It quotes nothing that only the
// checked file holds, so it can't carry an injection to a model.
func (r *Report) Summary() string {
	if !r.Poisoned() {
		return strings.Join(append([]string{fmt.Sprintf("nothing found in %d rows", r.Rows)}, r.Limits...), "; ")
	}
	var kinds []Kind
	columns, rows := map[Kind][]string{}, map[Kind]int{}
	for _, f := range r.Findings {
		if !slices.Contains(kinds, f.Kind) {
			kinds = append(kinds, f.Kind)
		}
		rows[f.Kind] += len(f.Lines)
		for _, name := range f.Columns {
			if f.Kind != SchemaChange && !slices.Contains(columns[f.Kind], name) {
				columns[f.Kind] = append(columns[f.Kind], name)
			}
		}
	}
	parts := make([]string, len(kinds))
	for i, kind := range kinds {
		parts[i] = string(kind)
		if names := columns[kind]; len(names) > 0 {
			parts[i] += " in " + list(names)
		}
		if rows[kind] > 0 {
			parts[i] += fmt.Sprintf(" (%d rows)", rows[kind])
		}
	}
	return strings.Join(parts, "; ")
}

func (r *Report) add(findings ...Finding) { r.Findings = append(r.Findings, findings...) }

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) limit(format string, args ...any) {
	r.Limits = append(r.Limits, fmt.Sprintf(format, args...))
}

// list joins the first few names.
func list(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
