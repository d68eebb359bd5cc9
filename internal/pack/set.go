package pack

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// maxFileBytes is the size of the largest pack that a user may load.
const maxFileBytes = 1 << 20

// A Set is the built-in packs together with a user's own. It never changes. The nil Set holds
// only the built-in ones.
type Set struct {
	own   *index
	rules []Rule
	// extended holds the built-in programs to which the user's packs add cases.
	extended      map[*Program]*Program
	examples      []Example
	secretOptions map[string]*SecretOptions
}

// Load reads the files named *.pack at the top of a folder. It reports each mistake with its file
// and line, and returns nil where there is no such file.
func Load(dir fs.FS) (*Set, error) {
	list, err := fs.ReadDir(dir, ".")
	if err != nil {
		return nil, err
	}
	list = slices.DeleteFunc(list, func(f fs.DirEntry) bool {
		return !strings.EqualFold(path.Ext(f.Name()), ".pack") || f.Name()[0] == '.'
	})
	if len(list) == 0 {
		return nil, nil
	}
	s := &Set{own: &index{byName: map[string]*entry{}}, extended: map[*Program]*Program{}}
	for _, file := range list {
		if info, err := fs.Stat(dir, file.Name()); err == nil && (info.Size() > maxFileBytes || !info.Mode().IsRegular()) {
			return nil, fmt.Errorf("%s: a pack is a plain file of at most 1 MiB", file.Name())
		}
		text, err := fs.ReadFile(dir, file.Name())
		if err != nil {
			return nil, err
		}
		s.own.addFile(file.Name(), strings.TrimPrefix(string(text), "\ufeff"))
	}
	if err := errors.Join(s.own.check(builtIn()), s.gather()); err != nil {
		return nil, err
	}
	return s, nil
}

// gather parses the user's entries, and refuses those that only built-in packs may have.
func (s *Set) gather() error {
	var errs []error
	for _, e := range slices.Concat(s.own.places, s.own.hosts) {
		errs = append(errs, e.errorAt(e.line, errors.New("your own packs hold programs and rules: for a path or a host, write a rule in the policy")))
	}
	s.secretOptions = map[string]*SecretOptions{}
	for _, e := range s.own.secretOptions {
		options, _ := parseSecretOptions(e) // check reports the error
		for name := range strings.FieldsSeq(e.heading) {
			s.secretOptions[name] = options
		}
	}
	for _, e := range s.own.rules {
		if r, err := parseRule(e); err == nil {
			s.rules = append(s.rules, r)
		}
	}
	for _, e := range s.own.programs {
		p, err := parseProgram(e)
		if err != nil {
			continue // check has reported it
		}
		e.program.Store(p)
		s.examples = append(s.examples, p.Examples...)
		errs = append(errs, s.extend(e, p))
	}
	return errors.Join(errs...)
}

// extend puts a user's cases before those of the built-in entry for the same program, which
// still applies. So a pack can add stops to git, and can't take any away.
func (s *Set) extend(e *entry, p *Program) error {
	for _, name := range p.Names {
		base := Lookup(strings.TrimSuffix(name, "*"))
		for _, c := range p.Cases {
			for _, o := range c.Outcomes {
				if o.Verb == Native {
					return e.errorAt(c.line, errors.New(`only built-in packs use "native"`))
				}
				if o.Verb == As && base != nil {
					return e.errorAt(c.line, fmt.Errorf(`%s is built in, so it can't be read "as" another program`, name))
				}
			}
		}
		if base == nil {
			continue
		}
		if base.Style != p.Style {
			return e.errorAt(e.line, fmt.Errorf(`%s is built in, so this entry needs its "style: %s"`, name, styleNames[base.Style]))
		}
		both := *base
		both.Cases = slices.Concat(p.Cases, base.Cases)
		for i := range p.Cases {
			both.Cases[i].Continues = true
		}
		if earlier := s.extended[base]; earlier != nil && !slices.Equal(earlier.Names, p.Names) {
			return e.errorAt(e.line, fmt.Errorf("%s shares its built-in entry with %s: name both in one entry", name, earlier.Names[0]))
		}
		both.Names = p.Names
		s.extended[base] = &both
	}
	return nil
}

// Lookup is the package's Lookup, with the user's packs.
func (s *Set) Lookup(name string) *Program {
	base := Lookup(name)
	if s == nil {
		return base
	}
	own := s.own.lookup(name)
	switch {
	case own == nil:
		return base
	case base == nil:
		return own
	case s.extended[base] == nil:
		return base // a family of the user's happens to cover a built-in name
	}
	return s.extended[base]
}

// Rule returns the rule with an id.
func (s *Set) Rule(id string) (Rule, bool) {
	if r, ok := LookupRule(id); ok || s == nil {
		return r, ok
	}
	if i := slices.IndexFunc(s.rules, func(r Rule) bool { return r.ID == id }); i >= 0 {
		return s.rules[i], true
	}
	return Rule{}, false
}

// Examples returns the examples in the user's packs.
func (s *Set) Examples() []Example {
	if s == nil {
		return nil
	}
	return s.examples
}
