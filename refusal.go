package sentinel

import (
	"errors"
	"io/fs"
	"strconv"
	"strings"
)

// ErrRefused matches every refusal. So does [fs.ErrPermission].
var ErrRefused = errors.New("refused by Sentinel")

// A Refusal is the error of a call that was stopped, or whose result was withheld.
// Its message is written to be shown to the model, and leaves out the evidence.
type Refusal struct {
	// Decision.ToolRan is set if only the result was withheld: the tool has done its work.
	Decision
	cause error
}

func (r *Refusal) Error() string {
	var b strings.Builder
	if r.ToolRan {
		b.WriteString("sentinel: the tool did run, so do not retry it, but its result is withheld")
	} else {
		b.WriteString("sentinel: the call was refused and did not run")
	}
	b.WriteString(" (" + r.Verdict.String() + "): " + strings.TrimSuffix(r.Reason, ".") + ".")
	if asked := r.Step(StageApprover); asked.Verdict >= Review {
		b.WriteString(" " + asked.Reason)
	}
	if r.Hint != "" {
		b.WriteString(" " + r.Hint)
	}
	b.WriteString(" [" + r.Rule + "]")
	if r.ID != 0 && r.Verdict != Block && r.Step(StageApprover).Verdict != Block {
		b.WriteString(" If this is a false alarm, the user can run: sentinel allow " + strconv.FormatInt(r.ID, 10))
	}
	return b.String()
}

// Is reports whether target is [ErrRefused] or [fs.ErrPermission].
func (r *Refusal) Is(target error) bool { return target == ErrRefused || target == fs.ErrPermission }

// Unwrap returns the error of the approver or of a guard, if one failed.
func (r *Refusal) Unwrap() error { return r.cause }
