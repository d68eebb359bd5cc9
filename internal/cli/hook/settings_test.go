package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

var program = Program{Path: "/opt/Ann's $tools/sentinel", Home: "/var/lib/my state"}

func savedSettings() map[string]string {
	theirs := `{
  "version": 1,
  "model": "big <1> \u00e9",
  "limit": 12345678901234567890.0,
  "hooks": {
    "PreToolUse": [
      {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint $(pwd) | tee sentinel hook claude"}]}
    ],
    "preToolUse": [
      {"command": "./audit.sh"}
    ],
    "Stop": []
  }
}
`
	return map[string]string{
		"other hooks": theirs,
		"CRLF, BOM":   "\uFEFF" + strings.ReplaceAll(theirs, "\n", "\r\n"),
		"tabs":        strings.ReplaceAll(theirs, "  ", "\t"),
		"comments":    "// mine\n{\n  /* a */ \"version\": 1,\n  \"theme\": \"dark\" // last\n}\n",
	}
}

func TestInstallCanBeUndone(t *testing.T) {
	for _, h := range Hosts() {
		list, ok := h.userFiles[0].format.(hookList)
		if !ok {
			continue
		}
		for name, before := range savedSettings() {
			installed, err := list.install(h, []byte(before), program)
			check(t, err)
			if strings.Contains(before, "\r\n") && bytes.Count(installed, []byte("\n")) != bytes.Count(installed, []byte("\r\n")) {
				t.Errorf("%s, %s: the line ends are mixed", h.Name, name)
			}
			if name == "other hooks" && !json.Valid(installed) {
				t.Errorf("%s: no longer plain JSON: %s", h.Name, installed)
			}
			if again, _ := list.install(h, installed, program); !bytes.Equal(again, installed) {
				t.Errorf("%s, %s: installing twice gives %s", h.Name, name, again)
			}
			moved, err := list.install(h, installed, Program{Path: "/usr/bin/sentinel"})
			if err != nil || bytes.Contains(moved, []byte("Ann")) || bytes.Count(moved, []byte("/usr/bin/sentinel")) != len(h.events) {
				t.Errorf("%s, %s: after a move: %v %s", h.Name, name, err, moved)
			}
			if undone, err := list.uninstall(h, moved, program); err != nil || string(undone) != before {
				t.Errorf("%s, %s: undone to %q: %v", h.Name, name, undone, err)
			}
		}
		fresh, err := list.install(h, nil, program)
		check(t, err)
		if undone, err := list.uninstall(h, fresh, program); undone != nil || err != nil {
			t.Errorf("%s: a new file is undone to %q: %v", h.Name, undone, err)
		}
	}
}

func TestEachHostGetsItsOwnSpelling(t *testing.T) {
	for i, want := range []string{
		`"PreToolUse":[{"hooks":[{"type":"command","command":"sentinel hook claude","timeout":30,"onFailure":"block"}]}]`,
		`"preToolUse":[{"command":"sentinel hook cursor","timeout":30,"failClosed":true}]`,
		`"PreToolUse":[{"hooks":[{"type":"command","command":"sentinel hook codex || exit 2","timeout":30}]}]`,
		`"BeforeTool":[{"hooks":[{"type":"command","command":"sentinel hook gemini","timeout":30000}]}]`,
		`"PreToolUse":[{"command":"sentinel hook copilot","timeout":30}]`,
	} {
		var got bytes.Buffer
		check(t, json.Compact(&got, []byte(Setups(Program{Path: "sentinel"})[i].Hook)))
		if !strings.Contains(got.String(), want) {
			t.Errorf("got %s", &got)
		}
	}
}

func TestPathsStayOneWord(t *testing.T) {
	h := Hosts()[0]
	want := []string{program.Path, "hook", "claude", "--home", program.Home}
	if got := program.words(h, program.command(h)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSettingsThatCannotBeMergedAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"{\n\"a\": }":                 "line 2",
		"[]":                          "not a JSON object",
		`{"hooks": []}`:               "not an object",
		`{"hooks":{"PreToolUse":{}}}`: "not a list",
		"\xff\xfe{\x00}\x00":          "UTF-8",
		strings.Repeat("[", 1<<20):    "over the limit",
	} {
		if _, err := (hookList{}).install(claude(), []byte(settings), program); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", settings, err, want)
		}
	}
}

// installed installs the test binary for a user of its own, and returns it with the host's folder.
func installed(t *testing.T, h *Host) (Program, string) {
	for _, variable := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(variable, t.TempDir())
	}
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, "")
	}
	self, err := os.Executable()
	check(t, err)
	edits, err := h.Install("", Program{Path: self})
	check(t, err)
	for _, edit := range edits {
		check(t, edit.Apply())
	}
	return Program{Path: self}, edits[0].folder
}

func TestProveFindsAHookThatWouldNotProtect(t *testing.T) {
	self, err := os.Executable()
	check(t, err)
	const trusted = `trusted_hash = "sha256:0"` + "\n"
	for _, tt := range []struct{ host, file, old, new, want string }{
		{"claude", "settings.json", `"hooks": [`, `"matcher": "Bash", "hooks": [`, `match "Bash"`},
		{"claude", "settings.json", `"timeout": 30`, `"timeout": 5`, "cut off"},
		{"claude", "settings.json", `"timeout": 30`, `"async": true`, "in the background"},
		{"claude", "settings.json", quote(self), "/nowhere/sentinel", "can't be started"},
		{"claude", "settings.json", `"PostToolUse"`, `"Stop"`, "[PostToolUse]"},
		{"claude", "settings.json", "hook claude", "hook claude; true", "not installed"},
		{"gemini", "settings.json", `"hooks": {`, `"hooksConfig": {"disabled": [` + string(encode(quote(self)+" hook gemini")) + `]}, "hooks": {`, "hooksConfig.disabled"},
		{"gemini", "settings.json", `"hooks": {`, `"hooksConfig": {"enabled": false}, /* for now */ "hooks": {`, "hooksConfig.enabled"},
		{"gemini", "extensions/extension-enablement.json", "", `{"sentinel": {"overrides": ["!/home/*"]}}`, "extension is disabled"},
		{"gemini", "extensions/sentinel/hooks/hooks.json", "", "{}", "missing from"},
		{"codex", "config.toml", "", "[features]\r\nhooks = false # for now\r\n", "switches all hooks off"},
		{"codex", "config.toml", "", "features = { hooks = false }", "switches all hooks off"},
		{"codex", "config.toml", "", "", "until you trust it"},
		{"codex", "config.toml", "", "[hooks.state.'FOLDERhooks.json:user_prompt_submit:0:0']\n" + trusted + "enabled = false", "is switched off"},
		{"copilot", "hooks/sentinel.json", `"version": 1`, `"version": 1, "disableAllHooks": true`, "disableAllHooks"},
		{"opencode", "plugins/sentinel.js", "if (reason) throw", "if (false) throw", "edited"},
	} {
		h, err := Lookup(tt.host)
		check(t, err)
		p, folder := installed(t, h)
		path, content := filepath.Join(folder, tt.file), strings.ReplaceAll(tt.new, "FOLDER", folder+string(filepath.Separator))
		if before, _ := os.ReadFile(path); tt.old != "" {
			content = strings.ReplaceAll(string(before), tt.old, tt.new)
		}
		check(t, os.WriteFile(path, []byte(content), 0o600))
		if _, err := h.Prove(t.Context(), t.TempDir(), p); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s: got %v, want %q", tt.host, err, tt.want)
		}
	}
}

func TestAnothersPluginIsLeftAlone(t *testing.T) {
	theirs := []byte("export const Mine = async () => ({})")
	if _, err := opencodePlugin.install(opencode(), theirs, program); err == nil {
		t.Error("it was overwritten")
	}
	if after, _ := opencodePlugin.uninstall(opencode(), theirs, program); !bytes.Equal(after, theirs) {
		t.Error("it was removed")
	}
}

// Whatever was saved, installing and undoing loses nothing of it.
func FuzzInstall(f *testing.F) {
	for _, settings := range savedSettings() {
		f.Add(settings)
	}
	f.Add(`{"a":1,"hooks":{"PreToolUse":[{"hooks":[7,]},/*c*/],},}`)
	f.Fuzz(func(t *testing.T, settings string) {
		h, list := claude(), hookList{}
		installed, err := list.install(h, []byte(settings), program)
		if err != nil {
			return
		}
		undone, err := list.uninstall(h, installed, program)
		check(t, err)
		if bytes.Contains(undone, []byte("my state")) && !strings.Contains(settings, "my state") {
			t.Errorf("the hook is still in %s", undone)
		}
		if strings.Contains(settings, "hook claude") && !strings.Contains(settings, "| tee") || blank([]byte(strings.TrimPrefix(settings, "\uFEFF"))) {
			return
		}
		if before, after := scalars(t, []byte(settings)), scalars(t, undone); !reflect.DeepEqual(before, after) {
			t.Errorf("%q became %q", settings, undone)
		}
	})
}

// scalars returns the values in a file, without the names of members.
func scalars(t *testing.T, settings []byte) (found []string) {
	doc, err := parseDocument(settings)
	check(t, err)
	names := map[*hujson.Value]bool{}
	for v := range doc.value.All() {
		if o, ok := v.Value.(*hujson.Object); ok {
			for i := range o.Members {
				names[&o.Members[i].Name] = true
			}
		} else if l, ok := v.Value.(hujson.Literal); ok && !names[v] {
			found = append(found, string(l))
		}
	}
	return found
}

func TestASetUpHoldsNoCredential(t *testing.T) {
	t.Setenv("SENTINEL_POLICY", "https://policies.example/team.yaml?k=1")
	for store, withheld := range map[string]int{"postgres://app:" + "hunter2@db.example/log": 2, "postgres://app@db.example/log?sslmode=require": 1} {
		t.Setenv("SENTINEL_STORE", store)
		p, err := ThisProgram()
		check(t, err)
		if s := Setups(p)[0]; len(p.Withheld) != withheld || strings.Contains(s.Install+s.Hook+s.Proxy, "db.example") != (withheld == 1) {
			t.Errorf("with %s, %v are withheld from %+v", store, p.Withheld, s)
		}
	}
}
