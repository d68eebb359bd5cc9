package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sentinel/sentinel/internal/guard/policy/condition"
	"github.com/sentinel/sentinel/internal/verdict"
)

// MaxBytes is the size of the largest policy.
const MaxBytes = 1 << 20

// A document is a policy as it is written.
type document struct {
	Version    int                 `yaml:"version"`
	Rules      []ruleSpec          `yaml:"rules"`
	Tools      map[string]toolSpec `yaml:"tools"`
	Trusted    []*match            `yaml:"trusted_sources"`
	Disable    list                `yaml:"disable"`
	Observe    list                `yaml:"observe"`
	Classifier verdict.Thresholds  `yaml:"classifier"`
	Patterns   `yaml:",inline"`
}

type ruleSpec struct {
	ID       string   `yaml:"id"`
	Verdict  string   `yaml:"verdict"`
	Reason   string   `yaml:"reason"`
	Hint     string   `yaml:"hint"`
	Tools    list     `yaml:"tools"`
	Agents   list     `yaml:"agents"`
	Match    *match   `yaml:"match"`
	Observe  bool     `yaml:"observe"`
	Examples examples `yaml:"examples"`
}

// Parse reads a policy from YAML or JSON. An error gives the name and the line.
func Parse(name string, data []byte) (*Policy, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: the policy is over the limit of 1 MiB", name)
	}
	var doc document
	c := compiler{name: name, policy: new(Policy)}
	if err := decode(name, data, &doc, &c.tree); err != nil {
		return nil, err
	}
	if c.compile(&doc); len(c.errs) > 0 {
		return nil, errors.Join(c.errs...)
	}
	return c.policy, nil
}

// A compiler turns a document into a policy, and gathers its mistakes.
type compiler struct {
	name   string
	tree   yaml.Node
	policy *Policy
	errs   []error
}

// section returns the value of a top-level key.
func (c *compiler) section(key string) *yaml.Node {
	for _, root := range c.tree.Content {
		for pair := range slices.Chunk(root.Content, 2) {
			if pair[0].Value == key {
				return pair[len(pair)-1]
			}
		}
	}
	return &yaml.Node{Line: 1}
}

// line returns the line of a top-level key's value, or of its item i if that is a list.
func (c *compiler) line(key string, i int) int {
	value := c.section(key)
	if value.Kind == yaml.SequenceNode && i < len(value.Content) {
		return value.Content[i].Line
	}
	return value.Line
}

func (c *compiler) check(line int, err error) bool {
	if err != nil {
		c.errs = append(c.errs, fmt.Errorf("%s:%d: %w", c.name, line, err))
	}
	return err == nil
}

func (c *compiler) compile(doc *document) {
	p := c.policy
	if doc.Version != 0 && doc.Version != 1 {
		c.check(c.line("version", 0), fmt.Errorf("version %d is not known: this Sentinel reads version 1", doc.Version))
	}
	p.thresholds = doc.Classifier
	c.check(c.line("classifier", 0), doc.Classifier.Validate())
	for i, id := range doc.Disable {
		if c.check(c.line("disable", i), checkBuiltIn(id)) {
			p.overrides = append(p.overrides, &rule{id: id, verdict: verdict.Allow})
		}
	}
	c.compileRules(doc.Rules)
	c.compilePatterns(doc.Patterns)
	c.compileTools(doc.Tools)
	for i, m := range doc.Trusted {
		r := &rule{spec: &ruleSpec{Match: cmp.Or(m, new(match))}}
		if c.check(c.line("trusted_sources", i), r.spec.Match.compile(r)) && c.compileCondition(r) {
			p.trusted = append(p.trusted, r)
		}
	}
	for i, name := range doc.Observe {
		if c.check(c.line("observe", i), p.checkObservable(name)) {
			p.observed = append(p.observed, name)
		}
	}
}

func (c *compiler) compileRules(specs []ruleSpec) {
	own := map[string]bool{}
	for i := range specs {
		spec, line := &specs[i], c.line("rules", i)
		r := &rule{spec: spec, at: fmt.Sprintf("%s:%d", c.name, line)}
		isOverride := isBuiltIn(spec.ID)
		switch {
		case !c.check(line, spec.compile(r, isOverride)), !c.compileCondition(r):
		case isOverride:
			c.policy.overrides = append(c.policy.overrides, r)
		case own[r.id]:
			c.check(line, fmt.Errorf("the id %q is used twice", r.id))
		default:
			own[r.id] = true
			c.policy.add(r)
		}
	}
}

func (c *compiler) compileCondition(r *rule) bool {
	m := r.spec.Match
	if m == nil || m.When.line == 0 {
		return true
	}
	var err error
	if r.when, err = condition.Compile(m.When.text); err != nil {
		err = fmt.Errorf("when: %w", err)
	}
	return c.check(m.When.line, err)
}

func (c *compiler) compileTools(specs map[string]toolSpec) {
	lines := map[string]int{}
	for pair := range slices.Chunk(c.section("tools").Content, 2) {
		lines[pair[0].Value] = pair[0].Line
	}
	for _, glob := range slices.Sorted(maps.Keys(specs)) {
		if declared, err := specs[glob].compile(glob); c.check(lines[glob], err) {
			c.policy.tools = append(c.policy.tools, declared)
		}
	}
}

func (p *Policy) add(r *rule) {
	if r.verdict == verdict.Allow {
		p.allows = append(p.allows, r)
	} else {
		p.stops = append(p.stops, r)
	}
}

// checkObservable reports a name under "observe" that would let nothing through.
func (p *Policy) checkObservable(name string) error {
	isOwn := func(r *rule) bool { return names(name, r.finding()) }
	switch {
	case name == "paused" || strings.HasPrefix(name+".", "tool."):
		return fmt.Errorf("%q can't be observed: a person asked to be asked", name)
	case name == observeAll, slices.Contains(stages(), name), isBuiltIn(name), isFixed(name), slices.ContainsFunc(p.stops, isOwn):
		return nil
	}
	return fmt.Errorf("there is no %q to observe: use all, a rule's id, or one of the stages %s", name, strings.Join(stages(), ", "))
}

// isLimited reports whether the rule is for only some calls.
func (s *ruleSpec) isLimited() bool { return s.Match != nil || len(s.Tools)+len(s.Agents) > 0 }

func (s *ruleSpec) compile(r *rule, isOverride bool) (err error) {
	r.id, r.reason, r.hint, r.observe = s.ID, s.Reason, s.Hint, s.Observe
	if s.ID == "" {
		return errors.New("the rule has no id")
	}
	if err := r.verdict.UnmarshalText([]byte(s.Verdict)); s.Verdict != "" && (err != nil || r.verdict == verdict.None || r.verdict == verdict.Halt) {
		return fmt.Errorf("unknown verdict %q: use allow, warn, review or block", s.Verdict)
	}
	if isOverride {
		err = s.checkOverride()
	} else {
		err = s.checkOwn(r.verdict)
		r.reason = cmp.Or(r.reason, "the policy's rule "+s.ID+" matches")
	}
	if err != nil {
		return err
	}
	if r.tools, err = compileNames("tool", s.Tools); err != nil {
		return err
	}
	if r.agents, err = compileNames("agent", s.Agents); err != nil || s.Match == nil {
		return err
	}
	return s.Match.compile(r)
}

func (s *ruleSpec) checkOverride() error {
	switch {
	case s.Observe && s.Verdict != "":
		return errors.New("an override either observes a built-in rule or gives it a verdict: to try a stricter one, observe a rule of your own")
	case s.Observe && strings.HasPrefix(s.ID, "tool."):
		return new(Policy).checkObservable(s.ID)
	case len(s.Examples.Stop)+len(s.Examples.Pass) > 0 && !isPackRule(s.ID):
		return fmt.Errorf("examples are judged by the rules alone, so they can't test %s", s.ID)
	}
	return nil
}

// checkOwn checks a rule of the user's own. A mistyped override must not turn into one that allows a whole tool, or into one that does nothing.
func (s *ruleSpec) checkOwn(v verdict.Verdict) error {
	family, _, dotted := strings.Cut(s.ID, ".")
	switch {
	case !s.isLimited():
		return fmt.Errorf("%w, and a rule of your own needs a match", checkBuiltIn(s.ID))
	case dotted && s.Match == nil && (isPackRule(family+".*") || v < verdict.Review && isGuardRule(family+".*")),
		dotted && (v < verdict.Review || s.Match == nil) && slices.Contains([]string{"provenance", "injection", "classifier", "loop"}, family),
		isFixed(s.ID) && v < verdict.Review:
		return checkBuiltIn(s.ID)
	case v == verdict.None:
		return errors.New("the rule has no verdict: use allow, warn, review or block")
	case v == verdict.Allow && s.Observe:
		return errors.New("an allow rule stops nothing, so there is nothing to observe")
	}
	return nil
}
