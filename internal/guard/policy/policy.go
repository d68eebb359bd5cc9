// Package policy reads a user's policy and applies it: to what a call would do, and to what the
// other guards find. Package rules is its public face.
package policy

import (
	"cmp"
	"slices"

	"github.com/sentinel/sentinel/internal/verdict"
)

// A Policy is a user's changes to the built-in rules. It never changes, and the zero Policy makes none.
type Policy struct {
	// stops and allows are the user's own rules, and overrides change built-in ones.
	stops, allows, overrides []*rule
	tools                    []declaredTools
	trusted                  []*rule // the sources whose results are
	// observed holds the ids and stages whose findings stop nothing.
	observed   []string
	accepted   []string
	thresholds verdict.Thresholds
	patterns   Patterns
	// tighter holds policies that may only make a verdict more severe.
	tighter []*Policy
}

// A Handle lets a public type hold a Policy that only this module can get at, with [Of].
type Handle struct{ held Policy }

// Hold returns the handle of p.
func Hold(p *Policy) Handle { return Handle{*p} }

func (h *Handle) policy() *Policy { return &h.held }

// Of returns the policy of a type that embeds a [Handle].
func Of(holder interface{ policy() *Policy }) *Policy { return holder.policy() }

// Tighten returns p with what by makes more severe.
func (p *Policy) Tighten(by *Policy) *Policy {
	both := *p
	both.tighter = slices.Concat(p.tighter, []*Policy{by}, by.tighter)
	both.thresholds = p.thresholds.Tighten(by.thresholds)
	return &both
}

// Extend returns the policy that p's file would give with that of more written after it.
func (p *Policy) Extend(more *Policy) *Policy {
	both := &Policy{
		stops: slices.Concat(p.stops, more.stops), allows: slices.Concat(p.allows, more.allows),
		overrides: slices.Concat(p.overrides, more.overrides), tools: slices.Concat(p.tools, more.tools),
		observed: slices.Concat(p.observed, more.observed), accepted: slices.Concat(p.accepted, more.accepted),
		trusted: slices.Concat(p.trusted, more.trusted), patterns: p.patterns,
		thresholds: verdict.Thresholds{
			Confidence: cmp.Or(more.thresholds.Confidence, p.thresholds.Confidence),
			WarnRisk:   cmp.Or(more.thresholds.WarnRisk, p.thresholds.WarnRisk),
			BlockRisk:  cmp.Or(more.thresholds.BlockRisk, p.thresholds.BlockRisk),
		},
		tighter: slices.Concat(p.tighter, more.tighter),
	}
	for _, t := range both.tighter {
		both.thresholds = both.thresholds.Tighten(t.thresholds)
	}
	return both
}

// Accept returns p with more of the scanner's false alarms accepted, each by its hash.
func (p *Policy) Accept(hashes []string) *Policy { return p.Extend(&Policy{accepted: hashes}) }

// Accepted returns the hashes of the scanner's false alarms. The caller must not change them.
func (p *Policy) Accepted() []string { return p.accepted }

// Thresholds returns the classifier's thresholds.
func (p *Policy) Thresholds() verdict.Thresholds { return p.thresholds.WithDefaults() }

// Observed returns the ids and stages that the policy only observes.
func (p *Policy) Observed() []string { return slices.Clone(p.observed) }
