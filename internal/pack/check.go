package pack

import (
	"errors"
	"fmt"
	"strings"
)

// Check parses all the packs, and reports each mistake with its file and line.
func Check() error { return builtIn().check() }

func (x *index) check() error {
	var errs []error
	defined := map[string]*entry{}
	define := func(name string, e *entry) {
		if first := defined[name]; first != nil {
			errs = append(errs, e.errorAt(e.line, fmt.Errorf("%s is already defined at %s:%d", name, first.file, first.line)))
		}
		defined[name] = e
	}
	for _, e := range x.strays {
		errs = append(errs, e.errorAt(e.line, errors.New(`an unindented line starts with "program", "rule", "place" or "hosts"`)))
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
				if (o.Verb == Raise || o.Verb == As) && defined[name] == nil {
					errs = append(errs, e.errorAt(c.line, fmt.Errorf("there is no %s", name)))
				}
			}
		}
	}
	return errors.Join(errs...)
}
