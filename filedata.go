package sentinel

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/session"
)

// leftOut stands in a log for the text of a file.
const leftOut = "[the file's text is not logged]"

// withoutFileData returns d as recorders get it: without what the call wrote to files that are no
// scripts, which may be anyone's data. A stopped call stays whole, as a person must judge it.
func (c *Call) withoutFileData(d *Decision) *Decision {
	if c.action == nil || !d.runs() && !d.ToolRan {
		return d
	}
	var data []action.File
	for _, f := range c.action.Files {
		if f.Access&action.Writes != 0 && !session.IsScript(f) && (f.Content != "" || len(c.action.Commands) == 0) {
			data = append(data, f)
		}
	}
	if len(data) == 0 {
		return d
	}
	logged := *d
	if c.tool == &reviewOnly {
		logged.Action, _ = value.Show(c.withoutData(c.args.(string), data), value.MaxShown, c.mask)
		return &logged
	}
	logged.Action, _ = c.flat.Show(func(field int, start string) string {
		if field >= 0 {
			whole := c.flat.Fields[field].Text
			if rest := c.withoutData(whole, data); rest != whole {
				rest, _ = value.Show(rest, value.MaxShown, c.mask)
				return rest
			}
		}
		return c.maskArgument(field, start)
	})
	return &logged
}

// withoutData returns one of the call's arguments without the text of some files.
func (c *Call) withoutData(argument string, data []action.File) string {
	isText := func(a action.Arg) bool { return a.Role == action.RoleProse && a.Value == argument }
	switch {
	case strings.Contains(argument, "\n+") && strings.Contains(argument, filepath.Base(data[0].Path)+"\n"):
		return withoutHunks(argument)
	case len(c.action.Commands) == 0 && slices.ContainsFunc(c.action.Args, isText):
		return leftOut
	case len(c.action.Commands) == 0:
		return argument
	}
	// A line that names a program stays, or a write could hide a command from the log by repeating it.
	runs := map[string]bool{}
	for _, command := range c.action.Commands {
		runs[command.Program] = true
	}
	const maxFiles = 64
	for _, f := range data[:min(len(data), maxFiles)] {
		argument = withoutLines(argument, f.Content, runs)
	}
	return argument
}

// withoutHunks returns a patch with only its headings.
func withoutHunks(patch string) string {
	var b strings.Builder
	inHunk := false
	for line := range strings.Lines(patch) {
		was := inHunk
		inHunk = strings.ContainsAny(line[:1], "+- ") && !strings.HasPrefix(line, "+++ ") && !strings.HasPrefix(line, "--- ")
		if !inHunk {
			b.WriteString(line)
		} else if !was {
			fmt.Fprintln(&b, "+"+leftOut)
		}
	}
	return b.String()
}

// withoutLines returns a command without the lines of content, where it spells them in that order.
func withoutLines(command, content string, runs map[string]bool) string {
	const shortest, maxMisses, longestBreak = 6, 64, 8
	var b strings.Builder
	misses := 0
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		words := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return strings.ContainsRune(" \t/;|&()`'\"", r) })
		if len(line) < shortest || slices.ContainsFunc(words, func(word string) bool { return runs[word] }) {
			continue
		}
		before, after, found := strings.Cut(command, line)
		if !found {
			if misses++; misses == maxMisses {
				break
			}
			continue
		}
		if b.Len() == 0 || len(before) > longestBreak || strings.TrimSpace(strings.ReplaceAll(before, `\n`, "")) != "" {
			b.WriteString(before + leftOut)
		}
		command = after
	}
	return b.String() + command
}
