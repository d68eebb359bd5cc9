package hook

import (
	"bytes"
	"encoding/json"
	"strings"
)

// An answer is what Sentinel has to say to an event, in no host's words. The zero answer has no objection.
type answer struct {
	// objection says why the call must not run, or why the model must not act on its result.
	objection string
	// ask leaves the call to the person, where objection would otherwise deny it.
	ask bool
}

type object = map[string]any

// Claude Code's "allow" would skip the person's own permission prompt, so no objection is silence.
func claudeReply(e *event, a answer) any {
	switch {
	case a.objection == "":
		return nil
	case e.kind != afterTool:
		return permissionDecision(a)
	}
	// "block" only adds its reason to the result. The output of a failed call can't be replaced.
	specific := object{"hookEventName": e.Name, "additionalContext": a.objection}
	reply := object{"hookSpecificOutput": specific, "systemMessage": a.objection}
	if e.Name == "PostToolUse" {
		reply["decision"], reply["reason"] = "block", a.objection
		delete(specific, "additionalContext")
		specific["updatedToolOutput"] = emptied(e.Result, a.objection)
		if strings.HasPrefix(e.Tool, "mcp__") {
			specific["updatedToolOutput"] = textBlocks(a.objection)
		}
	}
	return reply
}

func permissionDecision(a answer) object {
	decision := "deny"
	if a.ask {
		decision = "ask"
	}
	return object{"hookSpecificOutput": object{
		"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": a.objection,
	}}
}

// Codex runs the call if a reply has a field or a decision that it does not expect.
func codexReply(e *event, a answer) any {
	switch {
	case a.objection == "":
		return nil
	case e.kind == afterTool:
		return object{"decision": "block", "reason": a.objection}
	}
	return permissionDecision(a)
}

// After a tool, Gemini CLI puts the reason in the result's place.
func geminiReply(_ *event, a answer) any {
	if a.objection == "" {
		return nil
	}
	return object{"decision": "deny", "reason": a.objection, "systemMessage": a.objection}
}

// Cursor takes silence for a failure. Its "allow" leaves the person's own approval in force.
func cursorReply(e *event, a answer) any {
	switch {
	case a.objection != "" && e.kind == afterTool:
		reply := object{"additional_context": a.objection}
		if strings.HasPrefix(e.Tool, "MCP:") {
			reply["updated_mcp_tool_output"] = object{"content": textBlocks(a.objection)}
		}
		return reply
	case a.objection != "":
		return object{"permission": "deny", "user_message": a.objection, "agent_message": a.objection}
	case e.kind == prompt:
		return object{"continue": true}
	case e.kind == beforeTool || e.kind == beforeRead:
		return object{"permission": "allow"}
	}
	return object{}
}

func textBlocks(text string) []object { return []object{{"type": "text", "text": text}} }

// emptied returns a result of the same shape with none of its text, since Claude Code ignores
// a replacement of any other shape. The notice stands where the longest text stood.
func emptied(result json.RawMessage, notice string) any {
	var v any
	decoder := json.NewDecoder(bytes.NewReader(result))
	decoder.UseNumber()
	if decoder.Decode(&v) != nil {
		return notice
	}
	longest, place := -1, func() {}
	var empty func(key string, v any, set func(any))
	empty = func(key string, v any, set func(any)) {
		switch v := v.(type) {
		case string:
			if isVariant(key, v) {
				return
			}
			if set(""); len(v) > longest && key != "filePath" && key != "url" {
				longest, place = len(v), func() { set(notice) }
			}
		case []any:
			for i, item := range v {
				empty(key, item, func(to any) { v[i] = to })
			}
		case object:
			for name, member := range v {
				empty(name, member, func(to any) { v[name] = to })
			}
		}
	}
	empty("", v, func(to any) { v = to })
	place()
	return v
}

// isVariant reports whether a member says which shape its object has.
func isVariant(key, text string) bool {
	return (key == "type" || key == "mode" || key == "status") && len(text) <= 24 && !strings.Contains(text, " ")
}
