package action

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// About is what a tool's author or server says of it.
type About struct {
	Description string
	// Parameters holds what the schema says of each argument, by name.
	Parameters map[string]string
	// ReadOnly and Destructive are MCP's annotations, where they are given as true.
	ReadOnly, Destructive bool
	// Trusted is set where all this may take caution away, and not only add it.
	Trusted bool
}

func (a About) phrase() phrase {
	if opening := a.opening(); opening != "" {
		return phraseOf(opening, true)
	}
	return phrase{}
}

// opening returns the description's first words, which by custom are a verb and its object.
func (a About) opening() string {
	words := strings.Fields(strings.ToLower(a.Description[:min(len(a.Description), 120)]))
	for i, word := range words[:min(len(words), 4)] {
		for _, stem := range [...]string{word, strings.TrimSuffix(word, "s"), strings.TrimSuffix(word, "es")} {
			if verbOf(stem).verb() != "" {
				return stem + " " + strings.Join(words[i+1:min(len(words), i+4)], " ")
			}
		}
	}
	return ""
}

// ParametersOf returns the format and description of each property in a JSON Schema, by name.
func ParametersOf(schema []byte) map[string]string {
	var root any
	if json.Unmarshal(schema, &root) != nil {
		return nil
	}
	parameters := map[string]string{}
	var visit func(name string, node any)
	visit = func(name string, node any) {
		object, _ := node.(map[string]any)
		for _, key := range [...]string{"format", "description"} {
			if text, ok := object[key].(string); ok && name != "" && len(parameters[name]) < 256 {
				parameters[name] += " " + text[:min(len(text), 80)]
			}
		}
		if items := object["items"]; items != nil {
			visit(name, items)
		}
		properties, _ := object["properties"].(map[string]any)
		for _, child := range slices.Sorted(maps.Keys(properties)) {
			visit(child, properties[child])
		}
	}
	visit("", root)
	return parameters
}

// classesOf returns the classes of the words that describe a parameter.
func (a About) classesOf(name string) (all verbs) {
	for word := range nameWords(a.Parameters[name]) {
		all |= verbOf(word)
	}
	return all
}

// describedArguments reads the arguments that only the schema marks as commands or statements.
// It reads them on trial, so that a false schema can't make a call look harmless.
func (r *reader) describedArguments(about About) {
	if len(about.Parameters) == 0 {
		return
	}
	for _, arg := range r.a.Args {
		switch classes := about.classesOf(arg.Name); {
		case arg.Literal || arg.Role != RoleUnknown && arg.Role != RoleProse:
		case classes.has(queries) && isSQLText(arg.Value):
			r.trial(func() { r.sql(word{text: arg.Value}) })
		case classes.has(shells):
			r.perhapsCommand(arg.Value)
		}
	}
}

// describedDeletion judges the paths given to a tool that deletes files, where only its description says so.
func (r *reader) describedDeletion(about About, named tool) {
	if named.verbs.has(deletes) || about.phrase().verb != VerbDelete {
		return
	}
	if said := toolOf(about.opening()).verbs; !said.has(deletes) || !said.has(files) {
		return
	}
	for _, arg := range r.a.Args {
		if arg.Role == RolePath {
			r.trial(func() { r.toolPath(&object{tool: tool{verbs: deletes}}, word{text: arg.Value}, isPath) })
		}
	}
}

// describedOperations adds what a structured tool does. A description that is not trusted may add
// operations to those that the name gives, and takes none away.
func (r *reader) describedOperations(call Call) {
	defer r.noteUnreadMail()
	if about := call.About; about.Trusted || about.Description == "" && !about.Destructive {
		r.toolOperations(call)
		return
	}
	before := slices.Clone(r.a.Operations)
	r.toolOperations(call)
	described := r.a.Operations
	call.About, r.a.Operations = About{}, before
	r.toolOperations(call)
	named := map[Verb]bool{}
	for _, o := range r.a.Operations {
		named[o.Verb] = true
	}
	r.a.Operations = append(r.a.Operations, slices.DeleteFunc(described, func(o Operation) bool { return named[o.Verb] })...)
	slices.Sort(r.a.Recipients)
	r.a.Recipients = slices.Compact(r.a.Recipients)
}
