// Package hook speaks the hook protocols of coding agents, and edits their settings.
// It translates and no more: the root package decides.
package hook

import (
	"fmt"
	"slices"
)

// A Host is a coding agent that runs hooks.
type Host struct {
	// Name is how the command line spells the host, and Title how people do.
	Name, Title string
	// Advice is what a person must still do after the hook is installed.
	Advice string

	// events holds those that Install wires up.
	events []wiredEvent
	// shell names the tool that runs a command.
	shell string
	// projectEnv names the variable that holds the project's folder, which the event's own folder may have left.
	projectEnv string
	// canAsk is set where an "ask" reliably holds the call for a person, and overrides none of their rules.
	canAsk bool
	reply  func(*event, answer) any

	settings settingsLayout
}

type wiredEvent struct {
	name string
	kind kind
}

// A kind says what an event calls for.
type kind uint8

const (
	unrelated kind = iota
	prompt
	beforeTool
	afterTool
	// beforeRead comes with the file's content, which the model has not seen yet.
	beforeRead
)

// Hosts returns the hosts that Sentinel can guard.
func Hosts() []*Host {
	return []*Host{{
		Name: "claude", Title: "Claude Code", Advice: "Start a new Claude Code session.",
		events: []wiredEvent{
			{"UserPromptSubmit", prompt}, {"PreToolUse", beforeTool}, {"PostToolUse", afterTool}, {"PostToolUseFailure", afterTool},
		},
		shell: "Bash", projectEnv: "CLAUDE_PROJECT_DIR", canAsk: true, reply: claudeReply,
		settings: settingsLayout{folder: ".claude", file: "settings.json", folderEnv: "CLAUDE_CONFIG_DIR", onFailure: "block"},
	}, {
		Name: "cursor", Title: "Cursor", Advice: "Restart Cursor.",
		events: []wiredEvent{
			{"beforeSubmitPrompt", prompt}, {"preToolUse", beforeTool}, {"beforeReadFile", beforeRead},
			{"postToolUse", afterTool}, {"postToolUseFailure", afterTool},
		},
		shell: "Shell", reply: cursorReply,
		settings: settingsLayout{folder: ".cursor", file: "hooks.json", flat: true, failClosed: true},
	}, {
		Name: "codex", Title: "Codex", Advice: "Start Codex and trust the hooks in /hooks. It skips them until you do, and again after each edit.",
		events: []wiredEvent{{"UserPromptSubmit", prompt}, {"PreToolUse", beforeTool}, {"PostToolUse", afterTool}},
		shell:  "Bash", reply: codexReply,
		settings: settingsLayout{folder: ".codex", file: "hooks.json", folderEnv: "CODEX_HOME", exitTwo: true},
	}, {
		Name: "gemini", Title: "Gemini CLI", Advice: "Start a new Gemini CLI session.",
		events: []wiredEvent{{"BeforeAgent", prompt}, {"BeforeTool", beforeTool}, {"AfterTool", afterTool}},
		shell:  "run_shell_command", projectEnv: "GEMINI_PROJECT_DIR", reply: geminiReply,
		settings: settingsLayout{folder: ".gemini", file: "settings.json", homeEnv: "GEMINI_CLI_HOME", milliseconds: true},
	}}
}

// Lookup returns the host with a name.
func Lookup(name string) (*Host, error) {
	hosts := Hosts()
	if i := slices.IndexFunc(hosts, func(h *Host) bool { return h.Name == name }); i >= 0 {
		return hosts[i], nil
	}
	return nil, fmt.Errorf("unknown host %q: use claude, cursor, codex or gemini", name)
}

func (h *Host) kindOf(eventName string) kind {
	if i := slices.IndexFunc(h.events, func(e wiredEvent) bool { return e.name == eventName }); i >= 0 {
		return h.events[i].kind
	}
	return unrelated
}

// gate returns the name of the event that can stop a call.
func (h *Host) gate() string {
	return h.events[slices.IndexFunc(h.events, func(e wiredEvent) bool { return e.kind == beforeTool })].name
}
