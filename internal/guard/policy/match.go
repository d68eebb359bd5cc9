package policy

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/pack"
)

// A match is a rule's conditions as they are written.
type match struct {
	When     placed `yaml:"when"`
	Contains string `yaml:"contains"`
	Regex    string `yaml:"regex"`
	Program  list   `yaml:"program"`
	Args     string `yaml:"args"`
	Path     list   `yaml:"path"`
	Access   list   `yaml:"access"`
	Host     list   `yaml:"host"`
}

func (m *match) compile(r *rule) error {
	r.contains, r.args = strings.ToLower(m.Contains), strings.TrimSpace(m.Args)
	var errs [4]error
	r.programs, errs[0] = compileGlobs("program", m.Program, programGlobs)
	r.hosts, errs[1] = compileGlobs("host", m.Host, hostGlobs)
	r.paths, errs[2] = compileGlobs("path", m.Path, pathGlobs)
	if _, err := new(pack.Syntax).ParsePattern(r.args); err != nil {
		errs[3] = fmt.Errorf("args: %w", err)
	}
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if m.Regex != "" {
		var err error
		if r.regex, err = regexp.Compile("(?i)" + m.Regex); err != nil {
			return fmt.Errorf("the regex is not valid in Go's syntax, which has no look-around or back-references: %w", err)
		}
	}
	for _, name := range m.Access {
		i := slices.Index([]string{"read", "write", "delete", "run"}, name)
		if i < 0 {
			return fmt.Errorf("unknown access %q: use read, write, delete or run", name)
		}
		r.access |= [...]action.Access{action.Reads, action.Writes, action.Deletes, action.Runs}[i]
	}
	if !r.matchesCommands() && !r.matchesFiles() && r.hosts == nil && m.When.line == 0 {
		return errors.New("the match is empty")
	}
	return nil
}

// compileGlobs turns what a user wrote into globs. expand gives those for one item, or else advice.
func compileGlobs(what string, written list, expand func(string) (_ []string, advice string)) (all globs, _ error) {
	for _, item := range written {
		name, except := strings.CutPrefix(item, "!")
		expanded, advice := expand(name)
		if name == "" || name != strings.TrimSpace(name) {
			advice = "give a name, with no space around it"
		}
		if advice != "" {
			return nil, fmt.Errorf("%s %q would never match: %s", what, item, advice)
		}
		for _, glob := range expanded {
			if except {
				glob = "!" + glob
			}
			all = append(all, glob)
		}
	}
	return all, nil
}

// otherSyntax holds the marks of regular expressions, and of lists that are written as one text.
const otherSyntax = `,|(){}^$\`

const listAdvice = "write several as [a, b], and use only * and ? as wildcards"

func compileNames(what string, written list) (globs, error) {
	return compileGlobs(what, written, func(name string) ([]string, string) {
		if strings.ContainsAny(name, otherSyntax+"[]") || strings.HasSuffix(name, "_.*") {
			return nil, listAdvice
		}
		return []string{name}, ""
	})
}

func programGlobs(name string) ([]string, string) {
	switch {
	case strings.ContainsAny(name, ` /\`):
		return nil, "give its base name alone, and its arguments under args"
	case strings.ContainsAny(name, otherSyntax):
		return nil, listAdvice
	}
	return []string{strings.TrimSuffix(name, ".exe")}, ""
}

func hostGlobs(name string) ([]string, string) {
	switch {
	case strings.ContainsAny(name, "/@ ") || strings.Count(name, ":") == 1:
		return nil, "give its name alone, with no scheme, port or path"
	case strings.ContainsAny(name, otherSyntax):
		return nil, listAdvice
	case strings.HasPrefix(name, "."):
		name = "*" + name
	}
	return []string{strings.Trim(strings.TrimSuffix(name, "."), "[]")}, ""
}

// pathGlobs gives the globs of a path and of all that is below it.
func pathGlobs(name string) (all []string, advice string) {
	glob := strings.TrimPrefix(filepath.ToSlash(name), "./")
	switch first, rest, _ := strings.Cut(glob, "/"); {
	case first == "~", first == "$HOME", first == "${HOME}":
		glob = strings.TrimSuffix(filepath.ToSlash(action.NewEnv("").Home)+"/"+rest, "/")
	case strings.Contains("/"+glob+"/", "/../"), first == ".", first == "" && rest == "" && name != "/":
		return nil, "give an absolute path, or a name that matches at any depth"
	case strings.Contains(glob, "{") && strings.Contains(glob, ","):
		return nil, listAdvice
	case first != "" && !filepath.IsAbs(glob):
		glob = "*/" + glob
	}
	// As elsewhere, /**/ also stands for no folder at all.
	for _, glob := range slices.Compact([]string{glob, strings.ReplaceAll(glob, "/**/", "/")}) {
		all = append(all, glob, strings.TrimSuffix(glob, "/")+"/*")
	}
	return all, ""
}
