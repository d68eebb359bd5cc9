package policy

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sentinel/sentinel/internal/verdict"
)

// Patterns are the keys of a policy that sentinel-mcp's rules.yaml has.
type Patterns struct {
	Block      []Pattern `yaml:"block_patterns"`
	Allow      []Pattern `yaml:"allow_patterns"`
	Confidence float64   `yaml:"classifier_confidence_threshold"`
}

// A Pattern is a substring or a regular expression, matched whatever the case.
type Pattern struct {
	Pattern string `yaml:"pattern"`
	Reason  string `yaml:"reason"`
	Regex   bool   `yaml:"regex"`
}

// Patterns returns the part of the policy that is in sentinel-mcp's format. The caller must not change it.
func (p *Policy) Patterns() Patterns { return p.patterns }

func (c *compiler) compilePatterns(patterns Patterns) {
	p := c.policy
	p.patterns = patterns
	p.thresholds.Confidence = cmp.Or(p.thresholds.Confidence, patterns.Confidence)
	c.check(c.line("classifier_confidence_threshold", 0), verdict.Thresholds{Confidence: patterns.Confidence}.Validate())
	add := func(key string, v verdict.Verdict, list []Pattern) {
		for i, pattern := range list {
			r := &rule{id: fmt.Sprintf("%s.%d", key, i+1), verdict: v, reason: cmp.Or(pattern.Reason, "a pattern in the policy matches")}
			r.at = fmt.Sprintf("%s:%d", c.name, c.line(key, i))
			m := match{Contains: pattern.Pattern}
			if pattern.Regex {
				m = match{Regex: pattern.Pattern}
			} else if v == verdict.Allow {
				m.Contains = strings.TrimSpace(m.Contains)
			}
			if c.check(c.line(key, i), m.compile(r)) {
				p.add(r)
			}
		}
	}
	add("block_patterns", verdict.Block, patterns.Block)
	add("allow_patterns", verdict.Allow, patterns.Allow)
}
