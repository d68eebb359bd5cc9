package sentinel

import (
	"errors"

	"github.com/sentinel/sentinel/internal/action/value"
)

// A Result is what a tool returned, with the text of its error, as a [ResultGuard] sees it.
type Result struct {
	value  any
	err    error
	fields []value.Field
	stream bool

	original []value.Field // as the tool gave it
	passages []string      // what the scanner found in that
	injected []string      // those of the passages that are more than a weak sign
}

// Value returns the result as earlier guards have left it. It must not be changed in place.
func (r *Result) Value() any { return r.value }

// Text returns all the text in the result and its error, one string to a line.
func (r *Result) Text() string { return value.Join(r.fields) }

// Rewrite passes each string of the result and the text of its error through edit. The model
// gets a copy of the same type, in which empty strings stay empty. It fails if a text that edit would
// change is out of reach, as in an unexported field: return that error, and the result is withheld.
func (r *Result) Rewrite(edit func(string) string) error {
	edited := map[string]string{}
	for _, f := range r.fields {
		if text := edit(f.Text); text != f.Text && f.Text != "" {
			edited[f.Text] = text
		}
	}
	if len(edited) == 0 {
		return nil
	}
	replaced := func(text string) string {
		if other, ok := edited[text]; ok {
			return other
		}
		return text
	}
	err := r.err
	if err != nil && replaced(err.Error()) != err.Error() {
		err = rewrittenError{replaced(err.Error()), err}
	}
	copied := *r
	if err := copied.set(value.Rewrite(r.value, replaced), err); err != nil {
		return err
	}
	made := make(map[string]bool, len(edited))
	for _, text := range edited {
		made[text] = true
	}
	for _, f := range copied.fields {
		if replaced(f.Text) != f.Text && !made[f.Text] {
			return errors.New("a part of the result can't be rewritten")
		}
	}
	*r = copied
	return nil
}

type rewrittenError struct {
	text  string
	cause error
}

func (e rewrittenError) Error() string { return e.text }

// Is stands in for Unwrap, which would give the text away.
func (e rewrittenError) Is(target error) bool { return errors.Is(e.cause, target) }

// set reads a result and its error. It fails if not all of it can be read.
func (r *Result) set(result any, toolErr error) error {
	flat, err := value.Result(result)
	// Sentinel's own refusal, passed up from an inner tool, is no outsider's text.
	if _, own := toolErr.(*Refusal); toolErr != nil && !own { //nolint:errorlint // text wrapped around it is the tool's
		message := toolErr.Error()
		flat.Fields = append(flat.Fields, value.Field{Name: "error", Text: message})
		if len(message) > value.MaxBytes {
			err = value.ErrTooLarge
		}
	}
	r.value, r.err, r.fields, r.stream = result, toolErr, flat.Fields, flat.Stream
	return err
}
