// Package verdict holds the vocabulary that every stage shares.
package verdict

import (
	"fmt"
	"strings"
)

// A Verdict says what happens to a call. A greater value is more severe.
type Verdict uint8

// The verdicts, from the mildest to the most severe.
const (
	None   Verdict = iota // a stage had no opinion; never the outcome of a call
	Allow                 // the call runs
	Warn                  // the call runs, and is marked in the span and the log
	Review                // the call waits for the approver, and is refused if there is none
	Block                 // the call is refused
	Halt                  // the call is refused, because the session or workspace is unsafe
)

var names = [...]string{"none", "allow", "warn", "review", "block", "halt"}

func (v Verdict) String() string {
	if int(v) >= len(names) {
		return fmt.Sprintf("Verdict(%d)", uint8(v))
	}
	return names[v]
}

// Allowed reports whether v lets a call run.
func (v Verdict) Allowed() bool { return v == Allow || v == Warn }

// MarshalText returns the verdict's name in lower case.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText accepts a verdict's name in any case.
func (v *Verdict) UnmarshalText(text []byte) error {
	for i, name := range names {
		if strings.EqualFold(name, string(text)) {
			*v = Verdict(i)
			return nil
		}
	}
	return fmt.Errorf("unknown verdict %q: use allow, warn, review, block or halt", text)
}

// A Stage names the part of Sentinel that gave a finding.
type Stage string

// The stages, in the order in which a call meets them.
const (
	StageSession     Stage = "session"
	StagePause       Stage = "pause"
	StageReader      Stage = "reader"
	StageTool        Stage = "tool"
	StageProvenance  Stage = "provenance"
	StageSecrets     Stage = "secrets"
	StageQuarantine  Stage = "quarantine"
	StageRunaway     Stage = "runaway"
	StageSupplyChain Stage = "supply_chain"
	StageDataset     Stage = "dataset"
	StageRules       Stage = "rules"
	StageClassifier  Stage = "classifier"
	StageGuard       Stage = "guard"
	StageGrant       Stage = "grant"
	StageReviewer    Stage = "reviewer"
	StagePreflight   Stage = "preflight"
	StageApprover    Stage = "approver"
	StageStore       Stage = "store"
	StageScanner     Stage = "scanner"
	StageEvent       Stage = "event"
)

// A Finding is one stage's opinion of one call. It converts to the root package's Finding.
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

// Outranks reports whether f is more severe than g. A firm Review outranks doubt, which the
// reviewer could lift.
func (f Finding) Outranks(g Finding) bool {
	return f.Verdict > g.Verdict || f.Verdict == g.Verdict && g.Doubt && !f.Doubt
}
