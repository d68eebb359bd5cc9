package policy

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/guard/policy/condition"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/verdict"
)

// A rule is one of a user's rules or overrides. All the conditions that it sets must hold.
//
// It matches in one of two ways. To stop a call, any part of the call may match, and so does
// whatever can't be told. To lift a verdict, all of it must be known to match.
type rule struct {
	id, reason, hint string
	verdict          verdict.Verdict
	observe          bool
	tools, agents    globs

	// These are conditions on one command.
	contains string // in lower case
	regex    *regexp.Regexp
	programs globs
	args     string

	// These are conditions on the whole call.
	paths, hosts globs
	access       action.Access
	when         *condition.Condition

	spec *ruleSpec // nil for a pattern, or an id under "disable"
	at   string    // its file and line
}

// globs match what any of them matches, less what one that starts with ! does.
type globs []string

// match takes the spellings of one thing. Where there are only exceptions, all else matches.
func (g globs) match(spellings ...string) bool {
	return !g.excludes(spellings...) && g.includes(spellings...)
}

func (g globs) includes(texts ...string) bool {
	all := true
	for _, glob := range g {
		if glob[0] != '!' {
			if all = false; matchesAny(glob, texts) {
				return true
			}
		}
	}
	return all
}

func (g globs) excludes(texts ...string) bool {
	return slices.ContainsFunc(g, func(glob string) bool { return glob[0] == '!' && matchesAny(glob[1:], texts) })
}

func matchesAny(glob string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return pack.Glob(glob, text) })
}

func (r *rule) finding() verdict.Finding {
	return verdict.Finding{Verdict: r.verdict, Stage: verdict.StageRules, Rule: r.id, Reason: r.reason, Hint: r.hint, Observed: r.observe}
}

func (r *rule) matchesCommands() bool {
	return r.contains != "" || r.regex != nil || r.programs != nil || r.args != ""
}

func (r *rule) matchesFiles() bool { return r.paths != nil || r.access != 0 }

func (r *rule) namesOnlyTargets() bool {
	return !r.matchesCommands() && (r.matchesFiles() || r.hosts != nil)
}

// stops returns each part of the call that the rule matches, which is one empty text if it names
// no part. unsure says why its condition could not be evaluated, if that is what made it match.
func (r *rule) stops(c *Call) (evidence []string, unsure error) {
	if tool := c.Action.Tool; r.tools.excludes(tool) || !r.tools.includes(tool, action.BareName(tool)) {
		return nil, nil
	}
	// A rule for an agent binds those that work for it, or delegating would be a way around it.
	if r.agents.excludes(c.Agent) || !r.agents.includes(c.Agent) && !r.agents.includes(c.Around...) {
		return nil, nil
	}
	if evidence = r.parts(c); evidence == nil || r.when == nil {
		return evidence, nil
	}
	holds, err := r.when.Holds(&c.Facts)
	if !holds && err == nil {
		return nil, nil
	}
	if evidence[0] == "" {
		evidence[0] = shorten(r.spec.Match.When.text)
	}
	return evidence, err
}

// parts returns the commands, or else the hosts, or else the files that the rule matches.
func (r *rule) parts(c *Call) []string {
	var files, hosts, commands []string
	for _, f := range c.Action.Files {
		if r.matchesFiles() && r.matchesFile(f) {
			files = append(files, shorten(f.Path))
		}
	}
	for _, host := range c.Action.Hosts {
		if r.hosts != nil && r.hosts.match(host) {
			hosts = append(hosts, shorten(host))
		}
	}
	switch {
	case r.matchesFiles() && files == nil, r.hosts != nil && hosts == nil:
		return nil
	case r.matchesCommands():
	case hosts != nil:
		return hosts
	case files != nil:
		return files
	default:
		return []string{""}
	}
	for i := range c.Action.Commands {
		if at := r.findInCommand(c, i, false); at >= 0 {
			commands = append(commands, excerpt(c.command(i).written, at))
		}
	}
	if commands != nil || r.programs != nil || r.args != "" {
		return commands
	}
	// A pattern may span commands, as "curl .* \| sh" does.
	for _, arg := range c.asWritten() {
		if at := r.findInText(arg.lowered, false); at >= 0 {
			return []string{excerpt(arg.written, at)}
		}
	}
	return nil
}

// mayLift reports whether the rule is for this very tool and agent, and its condition is known to hold.
func (r *rule) mayLift(c *Call) bool {
	if !r.tools.match(c.Action.Tool) || !r.agents.match(c.Agent) {
		return false
	}
	if r.when == nil {
		return true
	}
	holds, err := r.when.Holds(&c.Facts)
	return holds && err == nil
}

// namesAll reports whether every file and host of a call is one that the rule names.
func (r *rule) namesAll(c *Call) bool {
	return (!r.matchesFiles() || all(c.Action.Files, r.allowsFile)) &&
		(r.hosts == nil || all(c.Action.Hosts, func(host string) bool { return r.hosts.match(host) }))
}

// liftsCommand reports whether the rule's conditions on a command hold for one, or for action.NoCommand.
func (r *rule) liftsCommand(c *Call, i int) bool {
	return !r.matchesCommands() || i != action.NoCommand && r.findInCommand(c, i, true) >= 0
}

// liftsTarget reports whether a rule that names only paths or hosts names one, and all that is done to it.
func (r *rule) liftsTarget(c *Call, target string) bool {
	if r.hosts != nil {
		return r.hosts.match(target) && slices.Contains(c.Action.Hosts, target)
	}
	access := c.accessTo(target)
	return access != 0 && r.allowsFile(action.File{Path: target, Access: access})
}

// allowsFile reports whether the rule names a file, and all that is done to it.
func (r *rule) allowsFile(f action.File) bool {
	const named = action.Reads | action.Writes | action.Deletes | action.Runs
	return r.matchesFile(f) && (r.access == 0 || f.Access&named&^r.access == 0)
}

// all reports whether there are items, and all of them match.
func all[T any](items []T, matches func(T) bool) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(item T) bool { return !matches(item) })
}

func (r *rule) matchesFile(f action.File) bool {
	name := filepath.ToSlash(f.Path)
	return (r.access == 0 || f.Access&r.access != 0) && r.paths.match(name, name+"/")
}

// findInCommand returns where in a command's text the rule matches, or -1.
func (r *rule) findInCommand(c *Call, i int, lifting bool) int {
	command := c.Action.Commands[i]
	isNamed := func(program string) bool { return r.programs.match(program) }
	switch {
	case !isNamed(command.Program) && (lifting || !slices.ContainsFunc(command.Wrappers, isNamed)),
		r.args != "" && !r.matchesArgs(command, lifting):
		return -1
	case r.contains == "" && r.regex == nil:
		return 0
	}
	return r.findInText(c.command(i).lower(), lifting)
}

// matchesArgs reads a command's arguments in the way that its pack does, if it has one.
func (r *rule) matchesArgs(c action.Command, lifting bool) bool {
	syntax := new(pack.Syntax)
	if known := pack.Lookup(c.Program); known != nil {
		syntax = &known.Syntax
	}
	pattern, err := syntax.ParsePattern(r.args)
	if err != nil {
		return !lifting
	}
	pattern.Exact = lifting
	var args pack.Args
	args.Split(syntax, c.Args)
	_, ok := pattern.Match(&args)
	return ok
}

// findInText returns where the rule matches text in lower case, or -1. What lifts a verdict must match from the
// start and end with a word, so that allowing "ls" allows neither "rm -r tools" nor "lsblk".
func (r *rule) findInText(text string, lifting bool) int {
	at := strings.Index(text, r.contains)
	end := at + len(r.contains)
	if at < 0 || lifting && (at > 0 || end > 0 && end < len(text) && isWordByte(text[end-1]) && isWordByte(text[end])) {
		return -1
	}
	if r.regex == nil {
		return at
	}
	if found := r.regex.FindStringIndex(text); found != nil && (!lifting || found[0] == 0) {
		return found[0]
	}
	return -1
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_'
}
