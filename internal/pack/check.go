package pack

import (
	"errors"
	"fmt"
	"strings"
)

// Check parses all the packs, and reports each mistake with its file and line.
func Check() error { return builtIn().check(&index{}) }

// check takes the packs that x adds to, whose rules and programs it may name.
func (x *index) check(base *index) error {
	var errs []error
	defined := map[string]*entry{}
	define := func(name string, e *entry) {
		if first := defined[name]; first != nil {
			errs = append(errs, e.errorAt(e.line, fmt.Errorf("%s is already defined at %s:%d", name, first.file, first.line)))
		}
		defined[name] = e
	}
	for _, e := range base.rules {
		id, _, _ := strings.Cut(e.heading, " ")
		defined["rule "+id] = e
	}
	for _, e := range x.strays {
		errs = append(errs, e.errorAt(e.line, errors.New(`an unindented line starts with "program", "rule", "place", "hosts" or "words"`)))
	}
	for _, e := range x.secretOptions {
		_, err := parseSecretOptions(e)
		errs = append(errs, err)
	}
	for _, e := range x.rules {
		r, err := parseRule(e)
		errs = append(errs, err)
		define("rule "+r.ID, e)
	}
	for _, e := range x.programs {
		for name := range strings.SplitSeq(e.heading, " ") {
			if name == "" || name != strings.ToLower(name) {
				errs = append(errs, e.errorAt(e.line, errors.New("names are in lower case, one space apart")))
			}
			define("program "+name, e)
		}
	}
	for _, e := range x.programs {
		p, err := parseProgram(e)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		for _, c := range p.Cases {
			for _, o := range c.Outcomes {
				name := "rule " + o.Name
				if o.Verb == As {
					name = "program " + o.Name
				}
				if (o.Verb == Raise || o.Verb == As) && defined[name] == nil && (o.Verb == Raise || base.byName[o.Name] == nil) {
					errs = append(errs, e.errorAt(c.line, fmt.Errorf("there is no %s", name)))
				}
			}
		}
	}
	return errors.Join(errs...)
}
