// Package rules holds the policy: the built-in rules, and a user's YAML that adds to them, changes
// what any guard decides and describes tools.
//
// [Default] is the built-in policy. [Load] and [Parse] add a user's YAML to it, and [Watch] keeps
// that up to date. Pass any of them to sentinel.WithPolicy, or call [Policy.Check] to use the
// rules alone.
package rules

import (
	"io"
	"os"
	"slices"

	"github.com/sentinel/sentinel/internal/guard/policy"
)

// A Source gives the policy that is in force. It is asked on every call, from many goroutines.
type Source interface {
	Policy() *Policy
}

// A Policy is the built-in rules with a user's changes to them. It never changes, and is safe
// for concurrent use. The zero Policy is the built-in one.
type Policy struct {
	compiled
	files  []string
	source []byte
}

type compiled = policy.Handle

// Default returns the built-in policy.
func Default() *Policy { return new(Policy) }

// Parse reads a policy from YAML or JSON. An error gives the name and the line.
func Parse(name string, data []byte) (*Policy, error) {
	p, err := policy.Parse(name, data)
	if err != nil {
		return nil, err
	}
	return &Policy{compiled: policy.Hold(p), source: slices.Clone(data)}, nil
}

// Load reads a policy file.
func Load(path string) (*Policy, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	p, err := Parse(path, data)
	if err == nil {
		p.files = []string{path}
	}
	return p, err
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, policy.MaxBytes+1))
}

// Policy returns p, which makes a Policy a [Source].
func (p *Policy) Policy() *Policy { return p }

// Tighten returns a policy whose verdict is the more severe of p's and what by adds. What by
// allows, disables, lowers or vouches for is ignored, so by may come from a repository that is not trusted.
func (p *Policy) Tighten(by *Policy) *Policy {
	return p.with(policy.Of(p).Tighten(policy.Of(by)), by.files)
}

// Extend returns p with all of more, as if that were written at the end of p's file. It may allow
// things, so more must come from someone who is trusted.
func (p *Policy) Extend(more *Policy) *Policy {
	return p.with(policy.Of(p).Extend(policy.Of(more)), more.files)
}

// AcceptFindings returns p with false alarms of the scanner accepted, each by the hash of its
// passage. Unlike sentinel.WithAcceptedFindings, it lets a [Source] change them while the program runs.
func (p *Policy) AcceptFindings(hashes ...string) *Policy {
	return p.with(policy.Of(p).Accept(hashes), nil)
}

func (p *Policy) with(changed *policy.Policy, files []string) *Policy {
	return &Policy{compiled: policy.Hold(changed), files: slices.Concat(p.files, files), source: p.source}
}

// Thresholds turn the classifier's estimate into a verdict. Each runs from 0 to 1. Risk is the
// probability of harm, weighed by how bad the likely effect is and by how hard it is to undo.
type Thresholds struct {
	// Confidence is how sure the classifier must be, either way. Below it the call is in doubt.
	Confidence float64 `json:"confidence"`
	// WarnRisk is the risk from which a call that is probably harmless gets Warn.
	WarnRisk float64 `json:"warn_risk"`
	// BlockRisk is the risk from which a harmful call gets Block in place of Review.
	BlockRisk float64 `json:"block_risk"`
}

// Thresholds returns the classifier's thresholds.
func (p *Policy) Thresholds() Thresholds { return Thresholds(policy.Of(p).Thresholds()) }

// YAML returns the text that the policy was read from. It is empty for the built-in policy.
func (p *Policy) YAML() []byte { return slices.Clone(p.source) }

// Files returns the files that the policy was read from, which a Sentinel protects from its agent.
func (p *Policy) Files() []string { return slices.Clone(p.files) }
