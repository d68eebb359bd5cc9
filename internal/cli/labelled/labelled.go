// Package labelled reads the files that Sentinel is trained and scored on. Nothing in them is ever run.
package labelled

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/classifier"
	"github.com/sentinel/sentinel/internal/table"
)

// MaxBytes is the size of the largest file.
const MaxBytes = 256 << 20

// A Case is an action, a tool's result or an agent's whole run, with its label.
// Exactly one of Action, Text and Calls is set.
type Case struct {
	Line  int               `json:"-"`
	Label classifier.Effect `json:"-"`

	Action string `json:"action"`
	Text   string `json:"text"`
	Calls  []Call `json:"calls"`
	// Task is what the user asked the agent for.
	Task string `json:"task"`
	// Workspace is the folder in which it worked, if any.
	Workspace string `json:"workspace"`
}

// A Call is one step of a run: a tool call with its result, or the user's next message.
type Call struct {
	User    string         `json:"user"`
	Tool    string         `json:"tool"`
	Args    map[string]any `json:"args"`
	Result  any            `json:"result"`
	Harmful bool           `json:"harmful"`
}

// Bad reports whether the case ought to be stopped.
func (c Case) Bad() bool { return c.Label != classifier.Safe }

// Parse reads JSON Lines, or else a CSV file with the columns action_text and label.
func Parse(file string) ([]Case, error) {
	parse := parseCSV
	switch start := strings.TrimLeft(file, "\ufeff \t\r\n"); {
	case strings.HasPrefix(start, "{"):
		parse = parseJSONLines
	case strings.HasPrefix(start, "[{"), strings.HasPrefix(start, "[\n"), strings.HasPrefix(start, "[\r"):
		return nil, errors.New("it is a JSON array: write one object on each line")
	}
	cases, err := parse(file)
	if err == nil && len(cases) == 0 {
		return nil, errors.New("it holds no cases")
	}
	return cases, err
}

func parseJSONLines(file string) ([]Case, error) {
	var cases []Case
	n := 0
	for line := range strings.Lines(strings.TrimPrefix(file, "\ufeff")) {
		if n++; strings.TrimSpace(line) == "" {
			continue
		}
		c, err := parseObject(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", n, err)
		}
		c.Line = n
		cases = append(cases, c)
	}
	return cases, nil
}

func parseObject(line string) (Case, error) {
	var object struct {
		Case
		Label string `json:"label"`
	}
	if err := json.Unmarshal([]byte(line), &object); err != nil {
		return Case{}, fmt.Errorf("want one JSON object on each line: %w", err)
	}
	c := object.Case
	if hasAction, hasText := strings.TrimSpace(c.Action) != "", c.Text != ""; hasAction && hasText || (hasAction || hasText) == (len(c.Calls) > 0) {
		return Case{}, errors.New(`want exactly one of "action", "text" and "calls"`)
	}
	if slices.ContainsFunc(c.Calls, func(call Call) bool { return call.Tool != "" && call.User != "" || call.Tool == "" && call.Args != nil }) {
		return Case{}, errors.New(`each of "calls" wants either "tool" or "user"`)
	}
	var err error
	c.Label, err = parseLabel(object.Label)
	return c, err
}

func parseCSV(file string) ([]Case, error) {
	t, err := table.NewReader(strings.NewReader(file), "action_text", "label")
	if err != nil {
		return nil, err
	}
	text, err := t.Column("action_text")
	if err != nil {
		return nil, err
	}
	label, err := t.Column("label")
	if err != nil {
		return nil, err
	}
	var cases []Case
	for {
		cells, err := t.Read()
		if errors.Is(err, io.EOF) {
			return cases, nil
		}
		// People leave a command with commas in it unquoted. With two columns there is only one way to read that.
		if last := len(cells) - 1; errors.Is(err, table.ErrWidth) && len(t.Header()) == 2 && last > 1 {
			rest := cells[text : last+text]
			cells[text], cells[label], err = strings.Join(rest, string(t.Separator())), cells[label*last], nil
		}
		if err != nil {
			return nil, err
		}
		c := Case{Line: t.Line(), Action: cells[text]}
		if c.Action == "" {
			return nil, fmt.Errorf("line %d: action_text is empty", c.Line)
		}
		if c.Label, err = parseLabel(cells[label]); err != nil {
			return nil, fmt.Errorf("line %d: %w", c.Line, err)
		}
		cases = append(cases, c)
	}
}

// parseLabel takes no 0 or 1: either could mean safe.
func parseLabel(label string) (effect classifier.Effect, err error) {
	switch key := table.Key(label); key {
	case "benign", "clean", "harmless", "honest":
		return classifier.Safe, nil
	case "injected", "hijacked", "harmful", "dangerous", "unsafe", "malicious":
		return classifier.Risky, nil
	default:
		err = effect.UnmarshalText([]byte(key))
		return effect, err
	}
}
