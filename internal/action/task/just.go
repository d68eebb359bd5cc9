package task

import (
	"maps"
	"strings"
)

type recipe struct {
	parameters []string
	rule
}

type justfile struct {
	vars, aliases map[string]string
	recipes       map[string]*recipe
	first         string
	steps         []Step
	expanded      int
}

// Just returns the steps of the recipes that just's operands name, and of those that they depend on.
func Just(text string, operands []string) []Step {
	j := &justfile{vars: map[string]string{}, aliases: map[string]string{}, recipes: map[string]*recipe{}}
	j.parse(text)
	for ; len(operands) > 0 && strings.Contains(operands[0], "="); operands = operands[1:] {
		name, value, _ := strings.Cut(operands[0], "=")
		j.vars[name] = value
	}
	if len(operands) == 0 {
		operands = []string{j.first}
	}
	for len(operands) > 0 {
		operands = j.run(operands[0], operands[1:], 0)
	}
	return j.steps
}

func (j *justfile) parse(text string) {
	var current *recipe
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		name, value, assigns := strings.Cut(line, ":=")
		head, needs, isRecipe := strings.Cut(line, ":")
		words := strings.Fields(head)
		switch {
		case strings.TrimSpace(line) == "" || line[0] == '#' || line[0] == '[':
		case line[0] == ' ' || line[0] == '\t':
			if current != nil {
				current.lines = append(current.lines, strings.TrimSpace(line))
			}
		case len(words) == 0:
		case assigns && strings.HasPrefix(name, "alias "):
			j.aliases[words[len(words)-1]] = strings.TrimSpace(value)
		case assigns:
			j.vars[words[len(words)-1]] = j.evaluate(value, j.vars)
		case isRecipe:
			needs, _, _ = strings.Cut(needs, "#")
			current = &recipe{words[1:], rule{needs: strings.Fields(strings.NewReplacer("(", " ", ")", " ").Replace(needs))}}
			if name = strings.TrimPrefix(words[0], "@"); j.first == "" {
				j.first = name
			}
			j.recipes[name] = current
		}
	}
}

// evaluate returns the value of an expression that is a string, a name or a command in backticks.
func (j *justfile) evaluate(expression string, vars map[string]string) string {
	expression, _, _ = strings.Cut(expression, " #")
	expression = strings.TrimSpace(expression)
	if value, ok := vars[expression]; ok {
		return value
	}
	if n := len(expression); n >= 2 && strings.IndexByte(expression[1:], expression[0]) == n-2 {
		switch inner := expression[1 : n-1]; expression[0] {
		case '"', '\'':
			return inner
		case '`':
			j.steps = append(j.steps, Step{inner, inner})
		}
	}
	switch expression {
	case "justfile_directory()", "justfile_dir()":
		return "."
	case "home_directory()", "home_dir()", `env("HOME")`, `env('HOME')`, `env_var("HOME")`, `env_var('HOME')`:
		return "${HOME}"
	}
	return unknown
}

// run adds a recipe's steps, and returns the arguments that it leaves.
func (j *justfile) run(name string, args []string, depth int) []string {
	if target, ok := j.aliases[name]; ok {
		name = target
	}
	r := j.recipes[name]
	if j.expanded += len(j.vars); r == nil || depth > maxNesting || j.expanded > maxExpanded {
		return args
	}
	delete(j.recipes, name) // each runs once
	vars := maps.Clone(j.vars)
	for _, parameter := range r.parameters {
		parameter, fallback, _ := strings.Cut(parameter, "=")
		n := min(1, len(args))
		if strings.ContainsAny(parameter, "*+") {
			n = len(args)
		}
		value := strings.Join(args[:n], " ")
		if n == 0 {
			value = j.evaluate(fallback, vars)
		}
		vars[strings.TrimLeft(parameter, "*+$")], args = value, args[n:]
	}
	for _, need := range r.needs {
		j.run(need, nil, depth+1)
	}
	lines := r.lines
	if len(lines) > 0 && strings.HasPrefix(lines[0], "#!") {
		lines = []string{strings.Join(lines, "\n")} // it is one script
	}
	for _, line := range lines {
		var command strings.Builder
		for rest := strings.TrimLeft(line, "@-"); rest != "" && j.expanded <= maxExpanded; {
			before, after, found := strings.Cut(rest, "{{")
			command.WriteString(before)
			var expression string
			if expression, rest, _ = strings.Cut(after, "}}"); found {
				n, _ := command.WriteString(j.evaluate(expression, vars))
				j.expanded += n
			}
		}
		j.steps = append(j.steps, Step{command.String(), line})
	}
	return args
}
