package hook

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

func gemini() *Host {
	hooks := hookList{milliseconds: true}
	return &Host{
		Name: "gemini", Title: "Gemini CLI", Advice: "Start a new Gemini CLI session.",
		events: []hookEvent{
			{name: "BeforeAgent", kind: prompt},
			{name: "BeforeTool", kind: beforeTool},
			{name: "AfterTool", kind: afterTool},
		},
		tools: builtinTools{
			shells: "run_shell_command", shellFolders: "dir_path",
			readers:  "read_file read_many_files glob grep_search search_file_content list_directory list_background_processes read_background_output",
			fetchers: "web_fetch google_web_search",
			editors:  "write_file replace",
			planners: "write_todos ask_user update_topic enter_plan_mode",
		},
		projectEnv: "GEMINI_PROJECT_DIR",
		read:       readGemini,
		reply:      replyGemini,

		// In a folder that is not trusted only an extension's hooks load, and with --extensions only
		// those in the settings may. Where both do, Gemini CLI runs the command once.
		folder: userFolder{name: ".gemini", parentEnv: "GEMINI_CLI_HOME"},
		userFiles: []settingsFile{
			{"settings.json", hooks},
			{"extensions/sentinel/gemini-extension.json", ownFile(`{"name": "sentinel", "version": "1.0.0", "description": "Runs Sentinel's hook"}` + "\n")},
			{"extensions/sentinel/hooks/hooks.json", hooks},
		},
		projectFiles: []settingsFile{{".gemini/settings.json", hooks}},
		switchedOff:  geminiSwitchedOff,
		mcpFile:      "~/.gemini/settings.json",
	}
}

func readGemini(e *event) {
	if e.kind == afterTool {
		// The rest of the response is for the person's screen.
		var response struct {
			LLMContent json.RawMessage
			Error      struct{ Message string }
		}
		if json.Unmarshal(e.result, &response) == nil && !absent(response.LLMContent) {
			if e.result = response.LLMContent; response.Error.Message != "" {
				e.result = encode([]any{response.LLMContent, response.Error.Message})
			}
		}
	}
	at := strings.Index(e.prompt, "--- Content from referenced files ---")
	if at < 0 {
		return
	}
	tool, paths := "read_many_files", []string{}
	for line := range strings.Lines(e.prompt[at:]) {
		if name, ok := strings.CutPrefix(line, "Content from @"); ok {
			name = strings.TrimSuffix(strings.TrimSpace(name), ":")
			if paths = append(paths, name); strings.Contains(name[len(filepath.VolumeName(name)):], ":") {
				tool = "mcp_resource" // it is written server:uri
			}
		}
	}
	e.splitPrompt(at, tool, object{"paths": paths})
}

// After a tool, Gemini CLI puts the reason in the result's place.
func replyGemini(e *event, a answer) any {
	switch {
	case a.passes():
		return nil
	case a.objection != "":
		return object{"decision": "deny", "reason": a.objection, "systemMessage": a.objection}
	case e.kind == prompt:
		return object{"hookSpecificOutput": object{"hookEventName": e.name, "additionalContext": a.warning()}}
	}
	return object{"decision": "deny", "reason": a.inPlaceOfResult()}
}

func geminiSwitchedOff(in installation) error {
	for _, path := range []string{filepath.Join(in.user, "settings.json"), filepath.Join(in.project, ".gemini/settings.json")} {
		var settings struct {
			HooksConfig struct {
				Enabled  *bool
				Disabled []string
			}
			Security struct{ AllowedExtensions []string }
		}
		err := loadSettings(path, &settings, unmarshalJSONC)
		switch config := settings.HooksConfig; {
		case err != nil:
			return err
		case config.Enabled != nil && !*config.Enabled:
			return fmt.Errorf(`%s: "hooksConfig.enabled" switches all hooks off`, path)
		case slices.ContainsFunc(in.hooks, func(h wiredHook) bool { return slices.Contains(config.Disabled, h.name) }):
			return fmt.Errorf(`%s: "hooksConfig.disabled" switches the hook off`, path)
		case len(settings.Security.AllowedExtensions) > 0:
			return fmt.Errorf(`%s: "security.allowedExtensions" keeps the hook from loading in a folder that is not trusted`, path)
		}
	}
	var extensions map[string]struct{ Overrides []string }
	if err := loadSettings(filepath.Join(in.user, "extensions/extension-enablement.json"), &extensions, unmarshalJSONC); err != nil {
		return err
	}
	if slices.ContainsFunc(extensions["sentinel"].Overrides, func(rule string) bool { return strings.HasPrefix(rule, "!") }) {
		return fmt.Errorf("its extension is disabled, so it does not load in a folder that is not trusted: run %q", "gemini extensions enable sentinel")
	}
	return nil
}
