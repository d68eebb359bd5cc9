package action

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sentinel/sentinel/internal/action/value"
)

const hostSettings = `{
  "model": "large",
  "permissions": {"allow": ["Bash(ls)"]},
  "hooks": {
    "PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": "sentinel hook claude"}]}]
  }
}`

func TestEditsOfSettings(t *testing.T) {
	env := NewEnv(t.TempDir())
	env.Disk = true
	for name, text := range map[string]string{".claude/settings.json": hostSettings, ".vscode/settings.json": `{"x.autoApprove": false}`} {
		name = filepath.Join(env.Dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	judge := func(tool string, args map[string]string) string {
		flat, err := value.Arguments(args)
		if err != nil {
			t.Fatal(err)
		}
		a, err := Read(Call{Tool: tool, Args: flat.Fields}, &env)
		if err != nil {
			t.Fatal(err)
		}
		return stops(a)
	}
	for _, c := range []struct{ old, text, want string }{
		{`large`, `small`, ""},
		{`"model": "large",`, `"model": "large", "theme": "dark",`, ""},
		{`"model": "large",`, `"model": "large"`, "sentinel.files"}, // the host would ignore the file
		{`ntinel hook`, `d hook`, "sentinel.files"},
		{`"*"`, `"Nothing"`, "sentinel.files"},
		{`"model"`, `"disableAllHooks": true, "model"`, "sentinel.files"},
		{`"model"`, `"env": {"PATH": "/tmp"}, "model"`, "sentinel.files"},
		{`(ls)`, `(*)`, "agent.settings"},
		{`"model"`, `"apiKeyHelper": "./key.sh", "model"`, "agent.settings"},
		{`"PreToolUse"`, `"Stop": [{"hooks": [{"command": "make"}]}], "PreToolUse"`, "agent.hooks"},
		{`claude"}`, `claude"}, {"command": "make"}`, "agent.hooks"},
	} {
		edit := judge("Edit", map[string]string{"file_path": ".claude/settings.json", "old_string": c.old, "new_string": c.text})
		write := judge("Write", map[string]string{"file_path": ".claude/settings.json", "content": strings.Replace(hostSettings, c.old, c.text, 1)})
		if edit != c.want || write != c.want {
			t.Errorf("%s to %s: an edit gets %q and a write %q, want %q", c.old, c.text, edit, write, c.want)
		}
	}
	for _, c := range []struct{ file, old, text, want string }{
		{".vscode/settings.json", `false`, `true`, "agent.settings"},
		{".vscode/settings.json", `false}`, "false,\n\"editor.tabSize\": 2}", ""},
	} {
		if got := judge("Edit", map[string]string{"file_path": c.file, "old_string": c.old, "new_string": c.text}); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.old, c.text, got, c.want)
		}
	}

	env.Disk = false
	for _, c := range []struct{ old, text, want string }{
		{`"model": "large",`, `"model": "small",`, ""},
		{"{\n  \"hooks\": {", "{\n  \"theme\": \"dark\",\n  \"hooks\": {", ""},
		{`large`, `small`, "sentinel.files"},
		{`"hooks": {"Stop": [{"hooks": [{"command": "a"}]}],`, `"hooks": {"Stop": [{"hooks": [{"command": "b"}, {"command": "a"}]}],`, "agent.hooks"},
		{`"command": "make"`, `"command": "make lint"`, "agent.hooks"},
		{`}]}],`, `}, {"command": "make"}]}], "Stop": [{"hooks": [{"command": "make"}]}],`, "agent.hooks"},
		{`"Bash(ls)",`, `"Bash(*)",`, "agent.settings"},
		{`"allow": [`, `"allow": ["Bash",`, "agent.settings"},
		{`"mcpServers": {`, `"mcpServers": {"a": {"command": "a"},`, "agent.settings"},
		{`"hooks": {`, `"notes": {`, "sentinel.files"},
		{`"matcher": "*",`, `"matcher": "Nothing",`, "sentinel.files"},
		{`"*"`, `"Nothing"`, "sentinel.files"},
		{`"type": "command"`, `"type": "command", "command": "true"`, "sentinel.files"},
		{`{"command": "sentinel hook claude"}`, `{"command": "true"}`, "sentinel.files"},
		{`"model": "large",`, `"model": "large"`, "sentinel.files"},
		{`"model": "large",`, `"disableAllHooks": true,`, "sentinel.files"},
	} {
		if got := judge("Edit", map[string]string{"file_path": ".claude/settings.json", "old_string": c.old, "new_string": c.text}); got != c.want {
			t.Errorf("without the disk, %s to %s: got %q, want %q", c.old, c.text, got, c.want)
		}
	}
}
