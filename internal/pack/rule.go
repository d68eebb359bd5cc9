package pack

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/sentinel/sentinel/internal/verdict"
)

// A Rule is the built-in verdict on one effect.
type Rule struct {
	ID      string
	Verdict verdict.Verdict
	// Doubt marks a Review that the reviewer may settle.
	Doubt        bool
	Reason, Hint string
	// Does is the operation that the effect is, where the reader has no other way to know.
	Does Operation
}

var rulesByID = sync.OnceValue(func() map[string]*entry {
	byID := make(map[string]*entry, len(builtIn().rules))
	for _, e := range builtIn().rules {
		id, _, _ := strings.Cut(e.heading, " ")
		byID[id] = e
	}
	return byID
})

// LookupRule returns the built-in rule with an id.
func LookupRule(id string) (Rule, bool) {
	e := rulesByID()[id]
	if e == nil {
		return Rule{}, false
	}
	r := e.rule.Load()
	if r == nil {
		r = new(must(parseRule(e)))
		e.rule.Store(r)
	}
	return *r, true
}

// Rules returns every built-in rule, in the order of the files.
func Rules() []Rule {
	var all []Rule
	for _, e := range builtIn().rules {
		all = append(all, must(parseRule(e)))
	}
	return all
}

func parseRule(e *entry) (Rule, error) {
	id, level, _ := strings.Cut(e.heading, " ")
	r := Rule{ID: id}
	switch level {
	case "warn":
		r.Verdict = verdict.Warn
	case "doubt":
		r.Verdict, r.Doubt = verdict.Review, true
	case "review":
		r.Verdict = verdict.Review
	case "block":
		r.Verdict = verdict.Block
	default:
		return r, e.errorAt(e.line, fmt.Errorf("unknown verdict %q: use warn, doubt, review or block", level))
	}
	for n, line := range e.lines() {
		switch key, text, _ := strings.Cut(line, " "); key {
		case "reason:":
			r.Reason = text
		case "hint:":
			r.Hint = text
		case "does:":
			does, rest, err := parseOperation(strings.Fields(text))
			if r.Does = does; err == nil && len(rest) > 0 {
				err = fmt.Errorf("unknown trait %q: use remote, foreign or credential", rest[0])
			}
			if err != nil {
				return r, e.errorAt(n, err)
			}
		default:
			return r, e.errorAt(n, errors.New(`a rule holds only "reason:", "hint:" and "does:"`))
		}
	}
	if r.Reason == "" || r.Hint == "" || !strings.Contains(id, ".") {
		return r, e.errorAt(e.line, errors.New("a rule needs an id with a dot in it, a reason and a hint"))
	}
	return r, nil
}
