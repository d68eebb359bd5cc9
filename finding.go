package sentinel

import (
	"github.com/sentinel/sentinel/internal/verdict"
)

// A Verdict says what happens to a call. A greater value is more severe, and the zero Verdict
// is no opinion. It prints and marshals as its name, and Allowed reports whether it is Allow or Warn.
type Verdict = verdict.Verdict

// The verdicts.
const (
	Allow  = verdict.Allow  // the call runs
	Warn   = verdict.Warn   // the call runs, and is marked in the span and the log
	Review = verdict.Review // the call waits for the approver, and is refused if there is none
	Block  = verdict.Block  // refused: it is catastrophic, leaks a credential or attacks Sentinel
	Halt   = verdict.Halt   // refused: the session or the workspace is unsafe
)

// A Stage is a string that names the part of Sentinel that gave a finding.
type Stage = verdict.Stage

// The stages.
const (
	StageSession     = verdict.StageSession     // the session is compromised
	StagePause       = verdict.StagePause       // calls are paused
	StageReader      = verdict.StageReader      // the arguments or the result can't be read
	StageTool        = verdict.StageTool        // the tool needs approval
	StageProvenance  = verdict.StageProvenance  // who asked for the call, and where its values came from
	StageSecrets     = verdict.StageSecrets     // a credential would leak
	StageQuarantine  = verdict.StageQuarantine  // the call names quarantined content
	StageRunaway     = verdict.StageRunaway     // loops and budgets
	StageSupplyChain = verdict.StageSupplyChain // models that can run code
	StageDataset     = verdict.StageDataset     // a dataset looks poisoned
	StageRules       = verdict.StageRules       // the built-in rules and the policy
	StageClassifier  = verdict.StageClassifier  // commands that no rule knows
	StageGuard       = verdict.StageGuard       // a guard of your own
	StagePreflight   = verdict.StagePreflight   // the observability backend
	StageGrant       = verdict.StageGrant       // a person allowed it beforehand
	StageReviewer    = verdict.StageReviewer    // the LLM reviewer's answer
	StageApprover    = verdict.StageApprover    // a person's answer
	StageStore       = verdict.StageStore       // the store or a recorder failed
	StageScanner     = verdict.StageScanner     // a result holds an injection
	StageEvent       = verdict.StageEvent       // no call, and no verdict: a person reset, paused, released or erased something
)

// A Finding is one guard's opinion of a call or a result. The zero Finding is no opinion.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Stage   Stage   `json:"stage"`
	// Rule is the stable id of what fired. It never holds text from the call.
	Rule string `json:"rule,omitempty"`
	// Reason says why, in plain words.
	Reason string `json:"reason,omitempty"`
	// Hint is a safer alternative, or what a person can do next.
	Hint string `json:"hint,omitempty"`
	// Evidence is the part of the call or result that the finding rests on.
	Evidence string `json:"evidence,omitempty"`
	// Confidence is from 0 to 1 where a model gave the finding, and 0 elsewhere.
	Confidence float64 `json:"confidence,omitempty"`
	// Doubt marks a Review that the reviewer may settle.
	Doubt bool `json:"doubt,omitempty"`
	// Observed marks a finding that is recorded and not enforced.
	Observed bool `json:"observed,omitempty"`
	// Lifted marks a finding that the reviewer, a person or a grant has set aside.
	Lifted bool `json:"lifted,omitempty"`
	// Key identifies what the finding objects to, for a grant. Sentinel sets it on each that a grant can lift.
	Key string `json:"key,omitempty"`
}

// stands reports whether the finding counts towards the outcome. That a person said no, or
// nothing, leaves the verdict with the finding that they were asked about.
func (f *Finding) stands() bool { return !f.Lifted && (f.Stage != StageApprover || f.Verdict == Allow) }

// worst returns the finding that decides: the most severe that stands, and the first of equals.
// An Allow that lifted others says more than one that found nothing.
func worst(findings []Finding, counts func(*Finding) bool) (found Finding) {
	for i := range findings {
		f := &findings[i]
		lifts := f.Stage == StageReviewer || f.Stage == StageApprover || f.Stage == StageGrant
		if f.stands() && counts(f) && (verdict.Finding(*f).Outranks(verdict.Finding(found)) || lifts && found.Verdict == Allow) {
			found = *f
		}
	}
	return found
}

func anyFinding(*Finding) bool { return true }

func enforced(f *Finding) bool { return !f.Observed }

// listed returns the finding of a stage as a guard returns it.
func listed(f verdict.Finding) []Finding {
	if f.Verdict == verdict.None {
		return nil
	}
	return []Finding{Finding(f)}
}
