package sentinel

import (
	"slices"
	"time"
)

// A Decision is the outcome of judging one call or inspecting one result.
// Secrets are masked in all of its text.
type Decision struct {
	// Finding is the finding that decided: the verdict, stage, rule, reason, hint and evidence.
	Finding
	// Steps holds every finding, in order.
	Steps []Finding `json:"steps,omitempty"`

	// ID is the decision's place in the store's log, and 0 without a store.
	ID       int64         `json:"id,omitempty"`
	Time     time.Time     `json:"time"`
	Duration time.Duration `json:"duration_ns"`
	TraceID  string        `json:"trace_id,omitempty"`

	Session   string `json:"session,omitempty"`
	Agent     string `json:"agent,omitempty"`
	Task      string `json:"task,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Attributes are the session's, as [Attribute] set them. They must not be changed.
	Attributes map[string]string `json:"attributes,omitempty"`

	// Tool is empty where an action was judged as text.
	Tool string `json:"tool,omitempty"`
	// Action is the text that was judged, or a tool's arguments as JSON.
	// Long values are shortened.
	Action string `json:"action,omitempty"`
	// ArgsHash identifies the exact tool and arguments. It is set where a span, a
	// recorder or an approver will see the decision.
	ArgsHash string `json:"args_hash,omitempty"`

	// Request is the id under which the store's approver asked a person.
	Request string `json:"request,omitempty"`

	// ToolRan is set where the decision is about a result: the tool has done its work.
	ToolRan bool `json:"tool_ran,omitempty"`
	// Observed is set where observe mode let a call run in spite of its verdict.
	Observed bool `json:"observed,omitempty"`
}

// Allowed reports whether the verdict is Allow or Warn.
func (d Decision) Allowed() bool { return d.Verdict.Allowed() }

// Step returns the most severe finding of a stage. Its verdict is zero if the stage gave none.
func (d Decision) Step(stage Stage) Finding {
	found := Finding{Stage: stage}
	for _, f := range d.Steps {
		if f.Stage == stage && f.Verdict > found.Verdict {
			found = f
		}
	}
	return found
}

// Objections returns every finding that stands in the call's way. Show them all, with their
// evidence, to whoever is asked to approve it.
func (d Decision) Objections() []Finding {
	return slices.DeleteFunc(slices.Clone(d.Steps), func(f Finding) bool { return f.Verdict < Review || !f.stands() })
}
