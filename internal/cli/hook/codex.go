package hook

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

func codex() *Host {
	hooks := hookList{exitTwo: true}
	return &Host{
		Name: "codex", Title: "Codex", Advice: "Start Codex and trust the hooks in /hooks. It skips them until you do, and again after each edit.",
		events: []hookEvent{
			{name: "UserPromptSubmit", kind: prompt},
			{name: "PreToolUse", kind: beforeTool},
			{name: "PostToolUse", kind: afterTool},
		},
		tools:       builtinTools{shells: "Bash", readers: "view_image", editors: "apply_patch", planners: "update_plan request_user_input"},
		unseenInput: true,
		reply:       replyCodex,

		folder:       userFolder{name: ".codex", env: "CODEX_HOME"},
		userFiles:    []settingsFile{{"hooks.json", hooks}},
		projectFiles: []settingsFile{{".codex/hooks.json", hooks}},
		switchedOff:  codexSwitchedOff,
		mcpFile:      "~/.codex/config.toml",
		mcpEntry: func(p Program, name string, args []string) string {
			entry := fmt.Sprintf("[mcp_servers.%s]\ncommand = %s\nargs = %s\n", name, encode(p.Path), encode(args))
			env := p.environment()
			for _, variable := range slices.Sorted(maps.Keys(env)) {
				entry += fmt.Sprintf("env.%s = %s\n", variable, encode(env[variable]))
			}
			return entry
		},
	}
}

// Codex runs the call if a reply has a field or a decision that it does not expect.
// After a tool, it puts the reason in the result's place.
func replyCodex(e *event, a answer) any {
	switch {
	case a.passes():
		return nil
	case e.kind == afterTool:
		return object{"decision": "block", "reason": a.inPlaceOfResult()}
	}
	return permissionDecision(e, a)
}

func codexSwitchedOff(in installation) error {
	type config struct {
		Features map[string]any
		Hooks    struct {
			State map[string]struct {
				Enabled     *bool
				TrustedHash string `toml:"trusted_hash"`
			}
		}
	}
	var user, project config
	for path, c := range map[string]*config{filepath.Join(in.user, "config.toml"): &user, filepath.Join(in.project, ".codex/config.toml"): &project} {
		if err := loadSettings(path, c, toml.Unmarshal); err != nil {
			return err
		}
		if c.Features["hooks"] == false || c.Features["codex_hooks"] == false {
			return fmt.Errorf("%s: [features] switches all hooks off", path)
		}
	}
	snakeCase := strings.NewReplacer("UserPromptSubmit", "user_prompt_submit", "PreToolUse", "pre_tool_use", "PostToolUse", "post_tool_use")
	for _, hook := range in.hooks {
		switch state := user.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", hook.file, snakeCase.Replace(hook.event), hook.group, hook.index)]; {
		case state.TrustedHash == "":
			return fmt.Errorf("the hook on %s is skipped until you trust it: start Codex and open /hooks", hook.event)
		case state.Enabled != nil && !*state.Enabled:
			return fmt.Errorf("the hook on %s is switched off: start Codex and open /hooks", hook.event)
		}
	}
	return nil
}
