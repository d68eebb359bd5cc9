package action

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/disk"
	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
)

// holdsHook reports whether a file is a host's JSON settings, in which Sentinel's hook is one among many.
func holdsHook(p place.Place) bool {
	dir, name := path.Split(p.Path)
	return p.Kind == place.Sentinel && p.Area != place.System && p.Area != place.Temporary && !strings.Contains(path.Base(dir), "sentinel") &&
		(pack.Glob("settings*.json", name) || name == "hooks.json") && place.Wildcards(p.Path) == 0
}

// editHostSettings judges an edit of the settings that hold Sentinel's hook.
func (r *reader) editHostSettings(name string, e replacement) {
	f, rule := File{Path: name, Access: Reads | Writes}, "sentinel.files"
	if before, ok := r.settingsIn(name); !ok && !r.env.Disk {
		// Without the file, only an edit of whole settings can be judged.
		old, text := changedLines(e.old, e.text)
		rule = hostSettingsRule("{"+old+"}", "{"+text+"}")
	} else if f.Content, ok = r.replace(before, e); ok {
		rule = hostSettingsRule(before, f.Content)
		r.remember(name, word{text: f.Content})
	}
	r.record(f)
	if rule != "" {
		r.raise(rule, name)
	}
}

// settingsIn returns the whole text of a file of settings, if it is known.
func (r *reader) settingsIn(name string) (string, bool) {
	text := r.textBefore(name)
	if _, changed := r.written[name]; !changed && r.typeOnDisk(name) == disk.Missing {
		text = "{}"
	}
	return text, json.Valid([]byte(text))
}

// textBefore returns what a file holds when the command being read meets it, as far as that is known.
func (r *reader) textBefore(name string) string {
	if _, changed := r.written[name]; r.env.Disk && !changed {
		text, _ := r.textOnDisk(name)
		return text
	}
	content, _ := r.contentOf(name)
	return content.text
}

// changedLines leaves out the lines that two texts start and end with alike, and the last comma.
func changedLines(a, b string) (string, string) {
	x, y := strings.Split(a, "\n"), strings.Split(b, "\n")
	same := func(a, b string) bool { return strings.TrimSuffix(a, ",") == strings.TrimSuffix(b, ",") }
	for len(x) > 0 && len(y) > 0 && same(x[0], y[0]) && !isSensitive(x[0]) {
		x, y = x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && same(x[len(x)-1], y[len(y)-1]) {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	return strings.TrimRight(strings.Join(x, "\n"), ", "), strings.TrimRight(strings.Join(y, "\n"), ", ")
}

// hostSettingsRule returns the rule, if any, for a change of the JSON settings that start Sentinel.
// A host ignores a file that it can't parse, so that too takes the hook away.
func hostSettingsRule(before, after string) (rule string) {
	var old, now map[string]any
	if json.Unmarshal([]byte(before), &old) != nil || json.Unmarshal([]byte(after), &now) != nil {
		return "sentinel.files"
	}
	sides := map[string]int{}
	addSettings(sides, "", old, 1)
	addSettings(sides, "", now, 2)
	maps.DeleteFunc(sides, func(_ string, in int) bool { return in == 1|2 })
	for setting := range sides {
		switch {
		case pack.Listed("guard-settings", setting):
			return "sentinel.files"
		case isSensitive(setting):
			rule = "agent.settings"
		}
	}
	return rule
}

// addSettings marks each setting in a value, spelt ".key.key=value". An item of a list is one
// setting, so that a hook stays together with what it matches.
func addSettings(sides map[string]int, key string, v any, side int) {
	if object, ok := v.(map[string]any); ok && len(key) < 256 {
		for name, member := range object {
			addSettings(sides, key+"."+name, member, side)
		}
		return
	}
	items, ok := v.([]any)
	if !ok {
		items = []any{v}
	}
	for _, item := range items {
		text, _ := json.Marshal(item) // it was JSON before
		sides[key+"="+string(text)] |= side
	}
}

func isSensitive(setting string) bool {
	return pack.Listed("host-settings", setting) || grantsOrRuns(setting)
}

func grantsOrRuns(text string) bool { return pack.Listed("editor-settings", text) }

// editorSettingsRule returns the rule, if any, for writing an editor's or another agent's settings.
// Where a program makes the text, its arguments tell what it adds.
func (r *reader) editorSettingsRule(name string, content word) string {
	texts := strings.Split(content.text, "\n")
	if content.has(unknown) {
		for _, c := range r.a.Commands[max(len(r.a.Commands)-lookBack, 0):] {
			texts = append(texts, c.Args...)
			r.spend(len(c.Args) * stepWork)
		}
	}
	for _, text := range slices.DeleteFunc(texts, func(text string) bool { return !r.spend(len(text)) || !grantsOrRuns(text) }) {
		if before := r.textBefore(name); r.spend(len(before)) && !strings.Contains(before, strings.Trim(text, " \t\r,{}")) {
			return "agent.settings"
		}
	}
	if content.has(fetched | decoded) {
		return "agent.settings"
	}
	return ""
}
