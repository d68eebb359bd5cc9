package pack

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"
)

// SecretOptions says which arguments of a program are secrets, so that they can be masked.
type SecretOptions struct {
	Syntax
	cases []secretCase
}

type secretCase struct {
	Pattern
	form SecretForm
	of   []Selector
}

// A SecretForm says which part of an argument is the secret.
type SecretForm uint8

// The forms.
const (
	WholeSecret    SecretForm = iota
	AttachedSecret            // only where it touches its option, as in -pSECRET
	LoginSecret               // USER:SECRET
	SettingSecret             // NAME=SECRET
	CookieSecret              // NAME=SECRET; NAME=SECRET
)

// SecretPrograms yields the name of each program that takes a secret, with a function that gives its options.
func SecretPrograms() iter.Seq2[string, func() *SecretOptions] {
	return func(yield func(string, func() *SecretOptions) bool) {
		for _, e := range builtIn().secretOptions {
			options := sync.OnceValue(func() *SecretOptions { return must(parseSecretOptions(e)) })
			for name := range strings.FieldsSeq(e.heading) {
				if !yield(name, options) {
					return
				}
			}
		}
	}
}

func parseSecretOptions(e *entry) (*SecretOptions, error) {
	o := new(SecretOptions)
	for n, line := range e.lines() {
		switch key, text, _ := strings.Cut(line, " "); {
		case line == "style: long":
			o.Style = Long
		case line == "wrapper: 1":
			o.optionsEnd = 1
		case key == "options:":
			for option := range strings.FieldsSeq(text) {
				o.valued = append(o.valued, o.flagName(option))
			}
		default:
			if err := o.addCase(line); err != nil {
				return nil, e.errorAt(n, err)
			}
		}
	}
	return o, nil
}

func (o *SecretOptions) addCase(line string) (err error) {
	pattern, outcome, _ := strings.Cut(line, "=> ")
	name, selectors, _ := strings.Cut(outcome, " ")
	form := slices.Index([]string{"secret", "attached", "login", "setting", "cookies"}, name)
	if form < 0 || selectors == "" {
		return errors.New(`expected "PATTERN => FORM SELECTOR...", where FORM is secret, attached, login, setting or cookies`)
	}
	c := secretCase{form: SecretForm(form)}
	if c.Pattern, err = o.ParsePattern(pattern); err != nil {
		return err
	}
	for text := range strings.FieldsSeq(selectors) {
		s, err := o.parseSelector(text)
		if err != nil {
			return err
		}
		c.of, o.valued = append(c.of, s), append(o.valued, s.flags...)
	}
	o.cases = append(o.cases, c)
	return nil
}

// Find calls visit with each secret among a command's arguments. Its text ends the argument that holds it.
func (o *SecretOptions) Find(a *Args, visit func(Value, SecretForm)) {
	for i := range o.cases {
		c := &o.cases[i]
		used, ok := c.Match(a)
		if !ok {
			continue
		}
		for _, s := range c.of {
			for _, v := range s.Select(nil, a, used) {
				if v.Index >= 0 && (c.form != AttachedSecret || v.Text != a.raw[v.Index]) {
					visit(v, c.form)
				}
			}
		}
	}
}

// OwnSecretOptions returns what the user's packs say of a program's secrets, or nil.
func (s *Set) OwnSecretOptions(name string) *SecretOptions {
	if s == nil {
		return nil
	}
	return s.secretOptions[name]
}
