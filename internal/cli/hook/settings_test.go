package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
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
		for name, before := range savedSettings() {
			installed, err := h.Install([]byte(before), program)
			check(t, err)
			if strings.Contains(before, "\r\n") && bytes.Count(installed, []byte("\n")) != bytes.Count(installed, []byte("\r\n")) {
				t.Errorf("%s, %s: the line ends are mixed", h.Name, name)
			}
			if name == "other hooks" && !json.Valid(installed) {
				t.Errorf("%s: no longer plain JSON: %s", h.Name, installed)
			}
			if again, _ := h.Install(installed, program); !bytes.Equal(again, installed) {
				t.Errorf("%s, %s: installing twice gives %s", h.Name, name, again)
			}
			moved, err := h.Install(installed, Program{Path: "/usr/bin/sentinel"})
			if err != nil || bytes.Contains(moved, []byte("Ann")) || bytes.Count(moved, []byte("/usr/bin/sentinel")) != len(h.events) {
				t.Errorf("%s, %s: after a move: %v %s", h.Name, name, err, moved)
			}
			if undone, err := h.Uninstall(moved, program); err != nil || string(undone) != before {
				t.Errorf("%s, %s: undone to %q: %v", h.Name, name, undone, err)
			}
		}
		fresh, err := h.Install(nil, program)
		check(t, err)
		if undone, err := h.Uninstall(fresh, program); undone != nil || err != nil {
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
		if _, err := Hosts()[0].Install([]byte(settings), program); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", settings, err, want)
		}
	}
}

func TestProveFindsAHookThatWouldNotProtect(t *testing.T) {
	self, err := os.Executable()
	check(t, err)
	h, p := Hosts()[0], Program{Path: self}
	installed, err := h.Install(nil, p)
	check(t, err)
	for want, edit := range map[string][2]string{
		"match \"Bash\"":    {`"hooks": [`, `"matcher": "Bash", "hooks": [`},
		"cut off":           {`"timeout": 30`, `"timeout": 5`},
		"in the background": {`"timeout": 30`, `"async": true`},
		"can't be started":  {quote(self), "/nowhere/sentinel"},
		"[PostToolUse]":     {`"PostToolUse"`, `"Stop"`},
	} {
		if err := h.Prove(context.Background(), []byte(strings.ReplaceAll(string(installed), edit[0], edit[1])), p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	chained := strings.ReplaceAll(string(installed), "hook claude", "hook claude; true")
	if err := h.Prove(context.Background(), []byte(chained), p); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("a command that does more than run the hook: %v", err)
	}
}

// Whatever was saved, installing and undoing loses nothing of it.
func FuzzInstall(f *testing.F) {
	for _, settings := range savedSettings() {
		f.Add(settings)
	}
	f.Add(`{"a":1,"hooks":{"PreToolUse":[{"hooks":[7,]},/*c*/],},}`)
	f.Fuzz(func(t *testing.T, settings string) {
		h := Hosts()[0]
		installed, err := h.Install([]byte(settings), program)
		if err != nil {
			return
		}
		undone, err := h.Uninstall(installed, program)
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
