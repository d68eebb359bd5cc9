package action

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/pack"
)

// awaitsInput judges a program that would take its commands from a terminal, where the host
// does not show what is typed into one.
func (r *reader) awaitsInput(c *call) {
	onlyAsks := len(c.texts) == 1 && c.texts[0] == "-v" || slices.ContainsFunc(c.texts, func(arg string) bool {
		return arg == "--version" || arg == "-version" || arg == "-V" || arg == "--help" || arg == "-?"
	})
	if r.env.InputUnseen && c.in == (word{}) && !onlyAsks {
		r.raise("run.interactive", c.name)
	}
}

// runtime judges a program that runs the file that it is given, or else its input, in a
// language that has no reader.
func (r *reader) runtime(c *call, used int) {
	r.unproved = true
	switch args := c.from(used); {
	case len(args) > 0 && !isStdin(args[0].text):
		if content, ok := r.written[r.places.Resolve(r.dir, args[0].text)]; ok && content.has(fetched|decoded) {
			r.runsUnread(content, true)
		}
	case c.in.has(fetched | decoded):
		r.runsUnread(c.in, true)
	default:
		r.awaitsInput(c)
	}
}

// programOptions judges the long options whose value, in any program, is a command that it runs.
func (r *reader) programOptions(c *call) {
	for i, arg := range c.texts[:min(len(c.texts), 256)] {
		if !strings.HasPrefix(arg, "--") || r.trials >= maxTrials {
			continue
		}
		name, command, attached := strings.Cut(arg, "=")
		if !attached && i+1 < len(c.texts) {
			command = c.texts[i+1]
		}
		if command != "" && !strings.HasPrefix(name, "--no-") && pack.Listed("program-options", name) {
			r.unproved = true
			r.perhapsCommand(command)
		}
	}
}
