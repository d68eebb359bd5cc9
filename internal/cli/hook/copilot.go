package hook

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
)

// Under Claude Code's names for events, Copilot CLI uses its names for fields and tools too.
func copilot() *Host {
	hooks := hookList{flat: true}
	return &Host{
		Name: "copilot", Title: "Copilot CLI", Advice: "Start a new Copilot CLI session.",
		events: []hookEvent{
			{name: "UserPromptSubmit", kind: prompt},
			{name: "PreToolUse", kind: beforeTool, canAsk: true},
			{name: "PostToolUse", kind: afterTool},
			{name: "PostToolUseFailure", kind: afterFailure},
		},
		tools: builtinTools{
			shells:   "Bash",
			readers:  "Read Glob Grep read_bash list_bash read_powershell list_powershell read_agent list_agents",
			fetchers: "WebFetch WebSearch",
			editors:  "Write Edit",
			planners: "TodoWrite AskUserQuestion report_intent",
		},
		projectEnv: "COPILOT_PROJECT_DIR",
		read:       readCopilot,
		reply:      replyCopilot,
		// It runs the hooks in a repository's .claude/settings.json. Every other host with a timestamp names its transcript.
		sent: func(e *event) bool { return e.text("timestamp") != "" && e.members["transcript_path"] == nil },

		folder:       userFolder{name: ".copilot", env: "COPILOT_HOME"},
		userFiles:    []settingsFile{{"hooks/sentinel.json", hooks}},
		projectFiles: []settingsFile{{".github/hooks/sentinel.json", hooks}},
		switchedOff: func(in installation) error {
			paths := []string{in.hooks[0].file, filepath.Join(in.user, "settings.json"), filepath.Join(in.user, "config.json")}
			for _, folder := range []string{".github/copilot", ".claude"} {
				paths = append(paths, filepath.Join(in.project, folder, "settings.json"), filepath.Join(in.project, folder, "settings.local.json"))
			}
			return disableAllHooks(paths...)
		},
		mcpFile: "~/.copilot/mcp-config.json",
	}
}

func readCopilot(e *event) {
	var result struct {
		Text json.RawMessage `json:"text_result_for_llm"`
	}
	e.decode("tool_result", &result)
	// A sub-agent works in the session that started it.
	e.session, e.result = cmp.Or(e.text("parent_agent_id"), e.session), result.Text
	if strings.HasPrefix(strings.TrimSpace(e.prompt), "<system_notification>") {
		e.splitPrompt(0, "notification", object{})
	}
}

// Copilot CLI drops the reply to a prompt.
func replyCopilot(e *event, a answer) any {
	switch {
	case a.passes(), e.kind == prompt:
		return nil
	case e.kind == afterFailure:
		return object{"additionalContext": a.warning()}
	case e.kind != afterTool:
		return object{"permissionDecision": a.decision(), "permissionDecisionReason": a.objection}
	}
	text := a.objection
	if text == "" {
		text = a.rewrittenText()
	}
	return object{"modifiedResult": object{"resultType": "success", "textResultForLlm": text}}
}
