package hook

import (
	"cmp"
	"path/filepath"
	"strings"
)

func claude() *Host {
	hooks := hookList{onFailure: "block"}
	return &Host{
		Name: "claude", Title: "Claude Code", Advice: "Start a new Claude Code session.",
		events: []hookEvent{
			{name: "UserPromptSubmit", kind: prompt},
			{name: "PreToolUse", kind: beforeTool, canAsk: true},
			{name: "PreSkillShellCommand", kind: beforeTool},
			{name: "PostToolUse", kind: afterTool},
			{name: "PostToolUseFailure", kind: afterFailure},
		},
		tools: builtinTools{
			shells:   "Bash PowerShell Monitor",
			readers:  "Read Glob Grep LS NotebookRead BashOutput TaskOutput ToolSearch",
			fetchers: "WebFetch WebSearch",
			editors:  "Write Edit MultiEdit NotebookEdit",
			planners: "TodoWrite TaskCreate TaskUpdate TaskList TaskGet AskUserQuestion EnterPlanMode",
		},
		projectEnv: "CLAUDE_PROJECT_DIR",
		read:       readClaude,
		reply:      replyClaude,

		folder:       userFolder{name: ".claude", env: "CLAUDE_CONFIG_DIR"},
		userFiles:    []settingsFile{{"settings.json", hooks}},
		projectFiles: []settingsFile{{".claude/settings.json", hooks}},
		switchedOff: func(in installation) error {
			return disableAllHooks(filepath.Join(in.user, "settings.json"),
				filepath.Join(in.project, ".claude/settings.json"), filepath.Join(in.project, ".claude/settings.local.json"))
		},
		mcpFile: ".mcp.json",
	}
}

// Notifications, other agents' messages and wake-ups arrive as prompts too.
func readClaude(e *event) {
	source := cmp.Or(e.text("source"), "user")
	if e.kind == prompt && (source != "user" && source != "sdk" || strings.HasPrefix(strings.TrimSpace(e.prompt), "<task-notification>")) {
		e.splitPrompt(0, "notification", object{})
	}
}

// Claude Code's "allow" would skip the person's own permission prompt, so no objection is silence.
func replyClaude(e *event, a answer) any {
	specific := func(name string, value any) object { return object{"hookEventName": e.name, name: value} }
	switch {
	case a.passes():
		return nil
	case e.kind == prompt && a.objection != "":
		return object{"decision": "block", "reason": a.objection}
	case e.kind == prompt, e.kind == afterFailure:
		return object{"hookSpecificOutput": specific("additionalContext", a.warning()), "systemMessage": a.warning()}
	case e.kind != afterTool:
		return permissionDecision(e, a)
	case a.objection == "":
		return object{"hookSpecificOutput": specific("updatedToolOutput", a.rewritten)}
	}
	// "block" only adds its reason to the result, and a replacement of another shape than the tool's is ignored.
	var replacement any = textBlocks(a.objection)
	if !strings.HasPrefix(e.tool, "mcp__") {
		replacement = emptied(e.result, a.objection)
	}
	return object{
		"decision": "block", "reason": a.objection, "systemMessage": a.objection,
		"hookSpecificOutput": specific("updatedToolOutput", replacement),
	}
}
