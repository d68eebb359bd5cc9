// Package task finds the shell commands that make, just and the package managers would run for a goal.
// A part that is only known at run time is spelt ${NAME}.
package task

import (
	"cmp"
	"slices"
	"strings"
)

// A Step is a command of a recipe.
type Step struct {
	Command string
	// Source is the command as its file spells it.
	Source string
}

// The limits of one file. Past them, what is left is unknown.
const (
	maxExpanded = 4 << 20
	maxNesting  = 32
	maxIncludes = 16
)

const unknown = "${VALUE}"

type rule struct{ needs, lines []string }

type makefile struct {
	include func(name string) string
	vars    map[string]string
	// fixed holds the variables from the command line, which the file can't change.
	fixed    map[string]bool
	rules    map[string][]*rule
	patterns []string
	first    string
	steps    []Step

	// branches holds what is known of each open conditional.
	branches                  []branch
	expanded, depth, includes int
}

type branch uint8

const (
	maybe branch = iota
	taken
	skipped
)

// Make returns the steps of the goals among make's operands, and of their prerequisites. It runs
// in dir, and include returns the text of a file that the makefile includes.
func Make(text, dir string, operands []string, include func(name string) string) []Step {
	m := &makefile{
		include: include, fixed: map[string]bool{}, rules: map[string][]*rule{},
		vars: map[string]string{"MAKE": "make", "RM": "rm -f", "CURDIR": dir, "PWD": dir},
	}
	var goals []string
	for _, operand := range operands {
		if name, value, ok := strings.Cut(operand, "="); ok {
			m.vars[name], m.fixed[name] = value, true
		} else {
			goals = append(goals, operand)
		}
	}
	m.parse(text)
	if len(goals) == 0 {
		goals = strings.Fields(cmp.Or(m.expand(m.vars[".DEFAULT_GOAL"]), m.first))
	}
	done := map[string]bool{}
	for _, goal := range goals {
		m.build(goal, done, 0)
	}
	return m.steps
}

func (m *makefile) parse(text string) {
	var (
		current  *rule
		defining string
	)
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		live := len(m.branches) > maxNesting || !slices.Contains(m.branches, skipped)
		switch {
		case defining != "" && strings.TrimSpace(line) == "endef":
			defining = ""
			continue
		case defining != "":
			if m.spend(len(m.vars[defining])) {
				m.vars[defining] += line + "\n"
			}
			continue
		case strings.HasPrefix(line, "\t") && current != nil:
			if live {
				current.lines = append(current.lines, line[1:])
			}
			continue
		}
		code, _, _ := strings.Cut(line, "#")
		word, rest, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(code, "\t", " ")), " ")
		switch {
		case word == "" || m.conditional(word, strings.TrimSpace(rest)):
		case word == "define":
			defining = strings.Trim(rest, " :=")
			m.vars[defining] = ""
		case !live:
		case word == "include" || word == "-include" || word == "sinclude":
			for name := range strings.FieldsSeq(m.expand(rest)) {
				if m.includes++; m.includes <= maxIncludes {
					m.parse(m.include(name))
				}
			}
		case word == "export" || word == "override":
			current = m.statement(rest)
		default:
			current = m.statement(code)
		}
	}
}

// conditional follows ifeq and its kin, and reports whether the line was one of them.
func (m *makefile) conditional(word, rest string) bool {
	last := len(m.branches) - 1
	switch word {
	case "ifeq", "ifneq":
		b := maybe
		if left, right, ok := strings.Cut(m.expand(strings.TrimSuffix(strings.TrimPrefix(rest, "("), ")")), ","); ok && !strings.Contains(left+right, "$") {
			if b = skipped; (strings.TrimSpace(left) == strings.TrimSpace(right)) == (word == "ifeq") {
				b = taken
			}
		}
		m.branches = append(m.branches, b)
	case "ifdef", "ifndef":
		m.branches = append(m.branches, maybe)
	case "else":
		if last >= 0 && m.branches[last] == taken {
			m.branches[last] = skipped
		} else if last >= 0 {
			m.branches[last] = maybe
		}
	case "endif":
		m.branches = m.branches[:max(last, 0)]
	default:
		return false
	}
	return true
}

// statement reads an assignment or the head of a rule, and returns the rule.
func (m *makefile) statement(line string) *rule {
	at := indexOutside(line, ":=")
	if at < 0 {
		m.expand(line) // for $(shell ...)
		return nil
	}
	if value, ok := strings.CutPrefix(strings.TrimLeft(line[at:], ":"), "="); ok {
		m.assign(strings.TrimSpace(line[:at]), strings.TrimSpace(value), line[at] == ':')
		return nil
	}
	needs, recipe, inline := strings.Cut(strings.TrimLeft(line[at:], ":"), ";")
	r := new(rule)
	if inline {
		r.lines = []string{recipe}
	}
	if indexOutside(needs, "=") >= 0 {
		m.statement(strings.ReplaceAll(needs, ":", "")) // a variable for these targets
		return r
	}
	r.needs = strings.Fields(m.expand(needs))
	for target := range strings.FieldsSeq(m.expand(line[:at])) {
		if m.rules[target] = append(m.rules[target], r); strings.Contains(target, "%") {
			m.patterns = append(m.patterns, target)
		} else if m.first == "" && target[0] != '.' {
			m.first = target
		}
	}
	return r
}

func (m *makefile) assign(head, value string, now bool) {
	name := strings.TrimRight(head, "?+! ")
	old, set := m.vars[name]
	switch {
	case m.fixed[name], set && strings.HasSuffix(head, "?"):
		return
	case strings.HasSuffix(head, "!"):
		value = m.expand("$(shell " + value + ")")
	case strings.HasSuffix(head, "+"):
		if m.spend(len(old)) {
			value = old + " " + value
		}
	case slices.Contains(m.branches[:min(len(m.branches), maxNesting)], maybe) && (set || value == ""):
		value = unknown
	case now:
		value = strings.ReplaceAll(m.expand(value), "$", "$$")
	}
	m.vars[name] = value
}

// indexOutside returns the place of the first of some characters that is not in brackets, or -1.
func indexOutside(text, chars string) int {
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case depth == 0 && strings.IndexByte(chars, c) >= 0:
			return i
		case c == '(' || c == '{':
			depth++
		case c == ')' || c == '}':
			depth--
		}
	}
	return -1
}

func (m *makefile) spend(bytes int) bool {
	m.expanded += bytes + 1
	return m.expanded <= maxExpanded
}

func (m *makefile) expand(text string) string {
	if !m.spend(len(text)) || m.depth == maxNesting {
		return unknown
	}
	m.depth++
	defer func() { m.depth-- }()
	var out strings.Builder
	for {
		before, after, _ := strings.Cut(text, "$")
		if out.WriteString(before); after == "" {
			return out.String()
		}
		reference := after[:1]
		if text = after[1:]; reference == "(" || reference == "{" {
			end := indexOutside(text, ")}")
			if end < 0 {
				return out.String() + unknown
			}
			reference, text = text[:end], text[end+1:]
		}
		out.WriteString(m.reference(reference))
	}
}

// reference returns the value of what stands in $(...).
func (m *makefile) reference(name string) string {
	if value, ok := m.vars[name]; ok {
		return m.expand(value)
	}
	switch function, argument, _ := strings.Cut(name, " "); {
	case name == "$":
		return "$"
	case name == "HOME":
		return "${HOME}"
	case function == "shell" && argument == "pwd":
		return m.vars["CURDIR"]
	case function == "shell":
		m.steps = append(m.steps, Step{m.expand(argument), argument})
	case function == "wildcard" || function == "strip" || function == "abspath":
		return m.expand(argument)
	case function == "call":
		arguments := strings.Split(argument, ",")
		for i, a := range arguments[1:min(len(arguments), 10)] {
			m.vars[string(rune('1'+i))] = strings.ReplaceAll(m.expand(a), "$", "$$")
		}
		return m.expand(cmp.Or(m.vars[strings.TrimSpace(arguments[0])], unknown))
	}
	return unknown
}

func (m *makefile) build(goal string, done map[string]bool, depth int) {
	if done[goal] || depth > maxNesting || !m.spend(len(goal)+len(m.patterns)) {
		return
	}
	done[goal] = true
	rules, stem := m.rules[goal], ""
	for _, pattern := range m.patterns {
		if prefix, suffix, _ := strings.Cut(pattern, "%"); rules == nil && len(goal) >= len(pattern) && strings.HasPrefix(goal, prefix) && strings.HasSuffix(goal, suffix) {
			rules, stem = m.rules[pattern], goal[len(prefix):len(goal)-len(suffix)]
		}
	}
	for _, r := range rules {
		for _, need := range r.needs {
			m.build(strings.Replace(need, "%", stem, 1), done, depth+1)
		}
	}
	for _, r := range rules {
		m.vars["@"], m.vars["*"] = goal, stem
		lines := r.lines
		if m.rules[".ONESHELL"] != nil {
			lines = []string{strings.Join(lines, "\n")}
		}
		for _, line := range lines {
			if !m.spend(len(line)) {
				return
			}
			var command strings.Builder
			for part := range strings.Lines(m.expand(line)) {
				command.WriteString(strings.TrimLeft(part, "@-+ \t"))
			}
			m.steps = append(m.steps, Step{command.String(), strings.TrimSpace(line)})
		}
	}
}
