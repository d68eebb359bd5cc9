package hook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

func cursor() *Host {
	hooks := hookList{flat: true, failClosed: true}
	return &Host{
		Name: "cursor", Title: "Cursor", Advice: "Restart Cursor.",
		events: []hookEvent{
			{name: "beforeSubmitPrompt", kind: prompt},
			{name: "preToolUse", kind: beforeTool},
			{name: "beforeReadFile", kind: beforeRead},
			{name: "postToolUse", kind: afterTool},
			{name: "postToolUseFailure", kind: afterFailure},
		},
		tools: builtinTools{
			shells: "Shell", shellFolders: "working_directory cwd",
			readers:  "Read Glob Grep LS",
			fetchers: "Fetch WebFetch WebSearch",
			editors:  "Write StrReplace Delete",
			planners: "TodoWrite",
		},
		unseenInput: true,
		read:        readCursor,
		reply:       replyCursor,
		sent:        func(e *event) bool { return e.text("cursor_version") != "" },

		folder:       userFolder{name: ".cursor"},
		userFiles:    []settingsFile{{"hooks.json", hooks}},
		projectFiles: []settingsFile{{".cursor/hooks.json", hooks}},
		mcpFile:      "~/.cursor/mcp.json",
	}
}

// readCursor also reads the events for one kind of tool, which a person may have wired by hand, as the general ones.
func readCursor(e *event) {
	e.session, e.failure = cmp.Or(e.text("conversation_id"), e.session), cmp.Or(e.text("error_message"), e.failure)
	e.decode("workspace_roots", &e.roots)
	e.result = e.members["tool_output"]
	switch e.name {
	case "beforeReadFile":
		e.tool, e.input, e.result = "Read", encode(object{"file_path": e.text("file_path")}), e.members["content"]
		return
	case "beforeShellExecution", "afterShellExecution":
		if e.tool, e.result = "Shell", e.members["output"]; !absent(e.members["command"]) {
			e.input = encode(object{"command": e.members["command"]})
		}
	case "beforeMCPExecution", "afterMCPExecution":
		// The prefix keeps a server's tool from passing for a built-in one.
		if e.result = e.members["result_json"]; e.tool != "" {
			e.tool = "MCP:" + strings.TrimPrefix(e.tool, "MCP:")
		}
	}
	switch e.name {
	case "beforeShellExecution", "beforeMCPExecution":
		e.kind = beforeTool
	case "afterShellExecution", "afterMCPExecution":
		e.kind = afterTool
	}
	e.input, e.result = unquoteJSON(e.input), unquoteJSON(e.result)
}

// unquoteJSON returns the JSON that Cursor has sent inside a string.
func unquoteJSON(raw json.RawMessage) json.RawMessage {
	var inner string
	if json.Unmarshal(raw, &inner) == nil && json.Valid([]byte(inner)) {
		return json.RawMessage(inner)
	}
	return raw
}

// Cursor takes silence for a failure. Its "allow" leaves the person's own approval in force.
func replyCursor(e *event, a answer) any {
	switch {
	case e.kind == prompt:
		return object{"continue": true}
	case a.passes() && e.kind.isBefore():
		return object{"permission": "allow"}
	case a.passes():
		return object{}
	case !e.kind.isAfter():
		// A file can be kept from the model, but not changed on its way there.
		reason := cmp.Or(a.objection, fmt.Sprintf("Sentinel did not let the file be read: it holds a credential or a passage aimed at the model, "+
			"which Cursor can't take out. Don't read it another way: tell the user, who can run: sentinel allow %d --project", a.decisionID))
		return object{"permission": "deny", "user_message": reason, "agent_message": reason}
	case e.kind == afterFailure, !strings.HasPrefix(e.tool, "MCP:"):
		return object{"additional_context": a.warning()}
	case a.objection == "":
		return object{"updated_mcp_tool_output": a.rewritten}
	}
	return object{"additional_context": a.objection, "updated_mcp_tool_output": object{"content": textBlocks(a.objection)}}
}
