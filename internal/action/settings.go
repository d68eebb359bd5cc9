package action

import (
	"cmp"
	"encoding/json"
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
		head, tail := surroundings(e.old)
		rule = r.hostSettingsRule(head+e.old+tail, head+e.text+tail, true)
	} else if f.Content, ok = r.replace(before, e); ok {
		rule = r.hostSettingsRule(before, f.Content, false)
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

// HooksRule is the rule for a change of a host's settings that touches only hooks other than Sentinel's.
const HooksRule = "agent.hooks"

// hostSettingsRule returns the rule, if any, for a change of the JSON settings that start Sentinel.
// A host ignores a file that it can't parse, so that too takes the hook away.
func (r *reader) hostSettingsRule(before, after string, partial bool) (rule string) {
	var old, now map[string]any
	if json.Unmarshal([]byte(before), &old) != nil || json.Unmarshal([]byte(after), &now) != nil {
		return "sentinel.files"
	}
	c := comparison{sides: map[setting]int{}, partial: partial}
	c.add("", old, inOld)
	c.add("", now, inNew)
	var commands []string
	for s, side := range c.sides {
		// A string in a list whose name is not seen may as well be a key or a matcher, unless it is a permission.
		unnamed := !s.hook && strings.HasPrefix(s.text, "=")
		switch {
		case side == inOld|inNew:
		case pack.Listed("guard-settings", s.text), unnamed && side == inOld && !strings.Contains(s.text, "("):
			return "sentinel.files"
		case s.hook:
			if rule = cmp.Or(rule, HooksRule); side == inNew {
				commands = append(commands, s.command)
			}
		case unnamed, isSensitive(s.text):
			rule = "agent.settings"
		}
	}
	slices.Sort(commands)
	for _, command := range commands {
		r.perhapsCommand(command)
	}
	return rule
}

// A setting is one value, spelt ".key.key=value". Each item of a list is one, and so is each hook
// together with what it matches.
type setting struct {
	text, command string
	hook          bool
}

// The sides of a comparison.
const inOld, inNew = 1, 2

// A comparison notes on which sides of a change each setting stands.
type comparison struct {
	sides map[setting]int
	// partial is set where the texts are completed pieces of a file, whose keys may start at any depth.
	partial bool
}

func (c comparison) add(key string, v any, side int) {
	items, isList := v.([]any)
	if !isList {
		items = []any{v}
	}
	for _, item := range items {
		object, _ := item.(map[string]any)
		_, open := object[unseen]
		command, runs := object["command"].(string)
		hooks, isGroup := object["hooks"].([]any)
		isHook := c.isHook(key, object)
		if isHook && (runs || isGroup) {
			delete(object, unseen) // what it runs is seen
		}
		switch {
		case isHook && isGroup && len(key) < maxKey:
			delete(object, "hooks")
			c.add(key+".hooks"+asJSON(object), hooks, side)
		case !isHook && object != nil && (!isList || open) && len(key) < maxKey:
			for name, member := range object {
				c.add(strings.TrimSuffix(key+"."+name, "."), member, side)
			}
		default:
			c.sides[setting{key + "=" + asJSON(item), command, isHook || strings.HasPrefix(key, ".hooks.")}] |= side
		}
	}
}

const maxKey = 256

// isHook reports whether an object is a hook, or a group of them.
func (c comparison) isHook(key string, object map[string]any) bool {
	_, isGroup := object["hooks"].([]any)
	hasField := slices.ContainsFunc([]string{"command", "matcher", "type", "timeout", "async"}, func(name string) bool { return object[name] != nil })
	return (isGroup || hasField) && (strings.Contains(key, ".hooks") && (c.partial || strings.HasPrefix(key, ".hooks.")) ||
		c.partial && !isSensitive(key+".") && !pack.Listed("guard-settings", key+"."))
}

func asJSON(v any) string {
	text, _ := json.Marshal(v) // it was JSON before
	return string(text)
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
