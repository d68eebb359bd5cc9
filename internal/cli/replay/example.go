package replay

import (
	"slices"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/classifier"
	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/verdict"
)

// Example returns the command or statement that a person approved or denied, with that answer
// as its label. An answer counts only if the rules or the classifier asked for it: one about a
// pause, or about who wanted the call, says nothing of the command.
func Example(d sentinel.Decision) (classifier.Example, bool) {
	answer := d.Step(verdict.StageApprover).Verdict // Review if nobody answered
	var aboutCommand, other verdict.Verdict
	for _, f := range d.Steps {
		if judgesTheCallAlone(f.Stage) {
			aboutCommand = max(aboutCommand, f.Verdict)
		} else if !isAnswer(f.Stage) {
			other = max(other, f.Verdict)
		}
	}
	if answer != verdict.Allow && answer != verdict.Block || whySkipped(d) != "" ||
		aboutCommand != verdict.Review || answer == verdict.Block && other >= verdict.Review {
		return classifier.Example{}, false
	}
	example := classifier.Example{Text: commandIn(d), Label: classifier.Safe}
	if answer == verdict.Block {
		example.Label = classifier.Risky
	}
	return example, example.Text != ""
}

// commandIn returns the argument that holds a call's commands, if one does.
func commandIn(d sentinel.Decision) string {
	if d.Tool == "" {
		return d.Action
	}
	flat, err := value.Arguments(arguments(d))
	if err != nil {
		return ""
	}
	a, err := action.Read(action.Call{Tool: d.Tool, Args: flat.Fields}, new(action.NewEnv(d.Workspace)))
	if err != nil || len(a.Commands) == 0 {
		return ""
	}
	runs := slices.DeleteFunc(slices.Clone(a.Args), func(arg action.Arg) bool {
		return arg.Role != action.RoleShell && arg.Role != action.RoleSQL && len(a.Args) > 1
	})
	if len(runs) != 1 {
		return ""
	}
	return runs[0].Value
}
