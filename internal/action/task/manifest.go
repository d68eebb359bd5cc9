package task

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// A Manifest is what matters in a package.json.
type Manifest struct {
	Name string
	// Workspaces holds the globs of the folders of the packages that it gathers.
	Workspaces []string
	scripts    map[string]any
}

// ParseManifest reads a package.json. Fields of the wrong type are left out, as npm leaves them.
func ParseManifest(text string) Manifest {
	// A struct's fields would also match "SCRIPTS", which could then hide the real ones.
	var fields map[string]json.RawMessage
	var m Manifest
	_ = json.Unmarshal([]byte(text), &fields)
	_ = json.Unmarshal(fields["name"], &m.Name)
	_ = json.Unmarshal(fields["workspaces"], &m.Workspaces)
	_ = json.Unmarshal(fields["scripts"], &m.scripts)
	return m
}

// Steps returns the scripts whose names match a glob, each between its pre and post scripts.
// The arguments go to the scripts themselves.
func (m Manifest) Steps(glob string, args []string) (steps []Step) {
	var names []string
	for name := range m.scripts {
		if ok, _ := path.Match(glob, name); ok && name != glob {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range append(names, glob) {
		for _, stage := range [...]string{"pre", "", "post"} {
			script, ok := m.scripts[stage+name].(string)
			if !ok {
				continue
			}
			step := Step{script, strings.ReplaceAll(script, `"`, `\"`)}
			for i := 0; i < len(args) && stage == ""; i++ {
				step.Command += " '" + strings.ReplaceAll(args[i], "'", `'\''`) + "'"
			}
			steps = append(steps, step)
		}
	}
	return steps
}
