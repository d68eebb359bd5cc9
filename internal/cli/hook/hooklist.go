package hook

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"
)

// A hookList is a JSON file whose "hooks" list commands by event, perhaps among the user's other settings.
type hookList struct {
	// flat is set where an event lists its hooks directly, in a file with a version. Elsewhere they stand in groups.
	flat         bool
	milliseconds bool

	// These make the host deny a call when the hook can't start: a setting, or an exit code from the shell.
	onFailure           string
	failClosed, exitTwo bool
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

// entry returns what install adds to an event's list.
func (l hookList) entry(h *Host, e hookEvent, p Program) any {
	hook := handler{Command: p.command(h), Timeout: int64(hostTimeout.Seconds())}
	if l.milliseconds {
		hook.Timeout = hostTimeout.Milliseconds()
	}
	if e.kind.isBefore() {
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

// install leaves all else as it was written, comments and order included.
func (l hookList) install(h *Host, settings []byte, p Program) ([]byte, error) {
	doc, err := parseDocument(settings)
	if err != nil {
		return nil, err
	}
	if l.flat && member(doc.root, "version") == nil {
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
		entry := l.entry(h, e, p)
		if len(l.wired(h, e, list, p)) == 1 && slices.ContainsFunc(list.Elements, func(v hujson.Value) bool { return sameJSON(v, entry) }) {
			continue
		}
		h.removeFrom(list, p)
		doc.addElement(list, 2, entry)
	}
	return doc.bytes(), nil
}

func (l hookList) uninstall(h *Host, settings []byte, p Program) ([]byte, error) {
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
	if rest := strings.Join(strings.Fields(doc.value.String()), ""); rest == "{}" || l.flat && rest == `{"version":1}` {
		return nil, nil
	}
	return doc.bytes(), nil
}

func (l hookList) find(h *Host, settings []byte, p Program) ([]wiredHook, error) {
	doc, err := parseDocument(settings)
	if err != nil {
		return nil, err
	}
	var found []wiredHook
	var missing []string
	for _, e := range h.events {
		var hooks []wiredHook
		if list, ok := member(member(doc.root, "hooks"), e.name).(*hujson.Array); ok {
			hooks = l.wired(h, e, list, p)
		}
		if len(hooks) == 0 {
			missing = append(missing, e.name)
		} else {
			found = append(found, hooks[0])
		}
	}
	switch len(missing) {
	case 0:
		return found, nil
	case len(h.events):
		return nil, ErrNotInstalled
	}
	return nil, fmt.Errorf("the hook is missing from %v", missing)
}

// wired returns Sentinel's hooks in an event's list.
func (l hookList) wired(h *Host, e hookEvent, list *hujson.Array, p Program) (found []wiredHook) {
	unit := time.Second
	if l.milliseconds {
		unit = time.Millisecond
	}
	for group, element := range list.Elements {
		handlers := []hujson.Value{element}
		if inner, ok := member(element.Value, "hooks").(*hujson.Array); ok {
			handlers = inner.Elements
		}
		for index, hook := range handlers {
			command := literal(hook.Value, "command").String()
			if words := p.words(h, command); words != nil {
				found = append(found, wiredHook{
					event: e.name, group: group, index: index, name: cmp.Or(literal(hook.Value, "name").String(), command), words: words,
					matcher: literal(element.Value, "matcher").String(), async: literal(hook.Value, "async").Bool(),
					timeout: time.Duration(cmp.Or(literal(hook.Value, "timeoutSec").Float(), literal(hook.Value, "timeout").Float()) * float64(unit)),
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
	return v.String() == string(encode(want))
}
