// Package hook speaks the hook protocols of coding agents, and edits their settings.
// It translates and no more: the root package decides.
//
// All that is particular to a host stands in the file of its name, as one [Host].
package hook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sentinel/sentinel"
)

// Hosts returns the hosts that Sentinel can guard.
func Hosts() []*Host {
	return []*Host{claude(), cursor(), codex(), gemini(), copilot(), opencode()}
}

// A Host is a coding agent that runs hooks. Its functions are optional, except reply.
type Host struct {
	// Name is how the command line spells the host, and Title how people do.
	Name, Title string
	// Advice is what a person must still do after the hook is installed.
	Advice string

	// events holds those that are installed. The first of the kind beforeTool is the one that doctor tries.
	events []hookEvent
	tools  builtinTools
	// projectEnv names the variable that holds the project's folder, which the event's own folder may have left.
	projectEnv string
	// unseenInput is set where the agent can type into a running process, and no event shows what.
	unseenInput bool

	// read corrects an event, which has been read by Claude Code's names, from its members.
	read func(*event)
	// reply returns the JSON that gives the host an answer, or nil for silence.
	reply func(*event, answer) any
	// sent recognises the host's own event where it runs a hook that was installed for another.
	sent func(*event) bool

	// folder holds the user's settings. userFiles lie in it, and projectFiles in a project.
	folder                  userFolder
	userFiles, projectFiles []settingsFile
	// switchedOff reports a setting that keeps an installed hook from running.
	switchedOff func(installation) error

	// mcpFile holds the host's MCP servers. mcpEntry returns Sentinel's, if that is not the usual "mcpServers".
	mcpFile  string
	mcpEntry func(p Program, name string, args []string) string
}

// A hookEvent is one of a host's events.
type hookEvent struct {
	name string
	kind kind
	// canAsk is set where an "ask" reliably holds the call for a person, and overrides none of their rules.
	canAsk bool
}

// A kind says what an event calls for.
type kind uint8

const (
	unrelated kind = iota
	prompt
	beforeTool
	// beforeRead comes with the file's content, which the model has not seen yet.
	beforeRead
	afterTool
	// afterFailure comes with an error's text, which no host lets a hook replace.
	afterFailure
)

func (k kind) isBefore() bool { return k == beforeTool || k == beforeRead }
func (k kind) isAfter() bool  { return k == afterTool || k == afterFailure }

// builtinTools lists a host's own tools, with spaces between the names. Any other is judged by its
// name and arguments. Every host puts a prefix before the name of an MCP tool, so none can pass for one of these.
type builtinTools struct {
	// shells take a "command", and may take a folder to run it in, named as one of shellFolders.
	shells, shellFolders string
	readers, fetchers    string
	// The result of an editor only repeats what the model wrote.
	editors string
	// planners keep the agent's notes or ask the person, so they change nothing and no outsider writes their result.
	planners string
}

func listed(list, name string) bool {
	for word := range strings.FieldsSeq(list) {
		if word == name {
			return true
		}
	}
	return false
}

func (t builtinTools) declarations(name string) []sentinel.ToolOption {
	switch {
	case listed(t.readers, name), listed(t.planners, name):
		return []sentinel.ToolOption{sentinel.ReadOnly()}
	case listed(t.fetchers, name):
		return []sentinel.ToolOption{sentinel.Outbound()}
	case listed(t.editors, name):
		return []sentinel.ToolOption{sentinel.Writes()}
	}
	return nil
}

// Declarations returns how a hook declares one of Claude Code's own tools, and whether it inspects the result.
func Declarations(tool string) (opts []sentinel.ToolOption, inspected bool) {
	tools := claude().tools
	return tools.declarations(tool), !listed(tools.editors, tool) && !listed(tools.planners, tool)
}

// Names returns the names of the hosts.
func Names() (names []string) {
	for _, h := range Hosts() {
		names = append(names, h.Name)
	}
	return names
}

// Lookup returns the host with a name.
func Lookup(name string) (*Host, error) {
	for _, h := range Hosts() {
		if h.Name == name {
			return h, nil
		}
	}
	return nil, fmt.Errorf("unknown host %q: use one of %s", name, strings.Join(Names(), ", "))
}

func (h *Host) event(name string) hookEvent {
	if i := slices.IndexFunc(h.events, func(e hookEvent) bool { return e.name == name }); i >= 0 {
		return h.events[i]
	}
	return hookEvent{name: name}
}

// gate returns the event that comes before an ordinary call.
func (h *Host) gate() hookEvent {
	return h.events[slices.IndexFunc(h.events, func(e hookEvent) bool { return e.kind == beforeTool })]
}

// shell returns the name of the tool that runs a command.
func (h *Host) shell() string { return strings.Fields(h.tools.shells)[0] }
