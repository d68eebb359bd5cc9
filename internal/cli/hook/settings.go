package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A settingsLayout says where a host keeps its hooks, and how it spells them.
type settingsLayout struct {
	folder, file string
	// folderEnv names a variable that replaces the user's folder, and homeEnv one that replaces the home above it.
	folderEnv, homeEnv string
	// flat is set where an event lists its hooks directly, in a file with a version. Elsewhere they stand in groups.
	flat         bool
	milliseconds bool

	// These make the host deny a call when the hook can't start: a setting, or an exit code from the shell.
	onFailure           string
	failClosed, exitTwo bool
}

// SettingsFile returns the file that holds the host's hooks for a project, or for the user if project is empty.
func (h *Host) SettingsFile(project string) (string, error) {
	l := h.settings
	if project != "" {
		return filepath.Abs(filepath.Join(project, l.folder, l.file))
	}
	if folder := os.Getenv(l.folderEnv); folder != "" {
		return filepath.Abs(filepath.Join(folder, l.file))
	}
	home, err := os.UserHomeDir()
	if home = cmp.Or(os.Getenv(l.homeEnv), home); home == "" {
		return "", err
	}
	return filepath.Abs(filepath.Join(home, l.folder, l.file))
}

type handler struct {
	Type       string `json:"type,omitempty"`
	Command    string `json:"command"`
	Timeout    int64  `json:"timeout"`
	OnFailure  string `json:"onFailure,omitempty"`
	FailClosed bool   `json:"failClosed,omitempty"`
}

// A group without a matcher applies to every tool.
type group struct {
	Hooks []handler `json:"hooks"`
}

// entry returns what Install adds to an event's list.
func (h *Host) entry(p Program, e wiredEvent) any {
	l := h.settings
	hook := handler{Command: p.command(h), Timeout: int64(hostTimeout.Seconds())}
	if l.milliseconds {
		hook.Timeout = hostTimeout.Milliseconds()
	}
	if e.kind == beforeTool || e.kind == beforeRead {
		hook.OnFailure, hook.FailClosed = l.onFailure, l.failClosed
		if l.exitTwo && runtime.GOOS != "windows" {
			hook.Command += orExitTwo
		}
	}
	if l.flat {
		return hook
	}
	hook.Type = "command"
	return group{[]handler{hook}}
}

// Install returns settings with the hook on each of the host's events, in place of any that it
// had. All else stays as it was written, comments and order included.
func (h *Host) Install(settings []byte, p Program) ([]byte, error) {
	doc, err := parseDocument(settings)
	if err != nil {
		return nil, err
	}
	if h.settings.flat && member(doc.root, "version") == nil {
		doc.addMember(doc.root, 0, "version", 1)
	}
	hooks, ok := doc.ensure(doc.root, 0, "hooks", object{}).(*hujson.Object)
	if !ok {
		return nil, errors.New(`"hooks" is not an object`)
	}
	for _, e := range h.events {
		list, ok := doc.ensure(hooks, 1, e.name, []any{}).(*hujson.Array)
		if !ok {
			return nil, fmt.Errorf(`%q in "hooks" is not a list`, e.name)
		}
		entry := h.entry(p, e)
		if len(h.wired(list, p)) == 1 && slices.ContainsFunc(list.Elements, func(v hujson.Value) bool { return sameJSON(v, entry) }) {
			continue
		}
		h.removeFrom(list, p)
		doc.addElement(list, 2, entry)
	}
	return doc.bytes(), nil
}

// Uninstall returns settings without the hook, and nil if they held nothing else.
func (h *Host) Uninstall(settings []byte, p Program) ([]byte, error) {
	doc, err := parseDocument(settings)
	if err != nil {
		return nil, err
	}
	hooks, ok := member(doc.root, "hooks").(*hujson.Object)
	if !ok {
		return settings, nil
	}
	found := false
	removeMembers(hooks, func(m hujson.ObjectMember) bool {
		list, ok := m.Value.Value.(*hujson.Array)
		removed := ok && h.removeFrom(list, p)
		found = found || removed
		return removed && len(list.Elements) == 0 && blank(list.AfterExtra)
	})
	if !found {
		return settings, nil
	}
	removeMembers(doc.root, func(m hujson.ObjectMember) bool {
		return m.Value.Value == hujson.ValueTrimmed(hooks) && len(hooks.Members) == 0 && blank(hooks.AfterExtra)
	})
	if rest := strings.Join(strings.Fields(doc.value.String()), ""); rest == "{}" || h.settings.flat && rest == `{"version":1}` {
		return nil, nil
	}
	return doc.bytes(), nil
}

// A wiredHook is one of Sentinel's hooks as the settings hold it.
type wiredHook struct {
	words   []string
	matcher string
	timeout float64 // in the host's unit; 0 for its default
	async   bool
}

// wired returns Sentinel's hooks in an event's list.
func (h *Host) wired(list *hujson.Array, p Program) (found []wiredHook) {
	for _, element := range list.Elements {
		handlers := []hujson.Value{element}
		if inner, ok := member(element.Value, "hooks").(*hujson.Array); ok {
			handlers = inner.Elements
		}
		for _, hook := range handlers {
			if words := p.words(h, literal(hook.Value, "command").String()); words != nil {
				found = append(found, wiredHook{
					words, literal(element.Value, "matcher").String(), literal(hook.Value, "timeout").Float(), literal(hook.Value, "async").Bool(),
				})
			}
		}
	}
	return found
}

// removeFrom takes Sentinel's hooks out of a list, with the groups that held nothing else.
func (h *Host) removeFrom(list *hujson.Array, p Program) (removed bool) {
	removeElements(list, func(v hujson.Value) bool {
		if inner, ok := member(v.Value, "hooks").(*hujson.Array); ok {
			emptied := h.removeFrom(inner, p)
			removed = removed || emptied
			return emptied && len(inner.Elements) == 0
		}
		ours := p.words(h, literal(v.Value, "command").String()) != nil
		removed = removed || ours
		return ours
	})
	return removed
}

func sameJSON(v hujson.Value, want any) bool {
	v = v.Clone()
	v.Minimize()
	return v.String() == string(encode(want, "", ""))
}

// encode is for this package's own values, which always encode.
func encode(v any, prefix, indent string) []byte {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return []byte(strings.TrimSuffix(b.String(), "\n"))
}
