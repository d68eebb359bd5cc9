package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/guard"
)

// maxEvent leaves room for arguments and a result that are each at their limit.
const maxEvent = 2*value.MaxBytes + 1<<20

// An event is what a host has sent, in no host's words.
type event struct {
	host *Host
	hookEvent
	// members is the event as it came.
	members map[string]json.RawMessage
	// mistyped says which member had another type than its reader expected.
	mistyped error

	session, dir string
	// roots holds the folders that are open, where the host lists them.
	roots []string
	// prompt holds only what the person wrote.
	prompt string

	tool          string
	input, result json.RawMessage
	failure       string
}

// readEvent returns an event even with an error, so that the refusal can fit it as far as it is known.
func readEvent(h *Host, in io.Reader) (*event, error) {
	e := &event{host: h}
	data, err := io.ReadAll(io.LimitReader(in, maxEvent+1))
	if err != nil {
		return e, err
	}
	if len(data) > maxEvent {
		err = fmt.Errorf("it is over the limit of %d MiB", maxEvent>>20)
	} else {
		err = json.Unmarshal(withoutBOM(data), &e.members)
	}
	if err != nil {
		_ = json.Unmarshal(skeleton(io.MultiReader(bytes.NewReader(withoutBOM(data)), in)), &e.members) // err says what is wrong
	}
	e.interpret()
	switch {
	case err != nil, e.mistyped != nil:
		return e, cmp.Or(err, e.mistyped)
	case e.name == "":
		return e, errors.New("it has no hook_event_name")
	case e.kind == unrelated && e.tool != "":
		return e, fmt.Errorf("%q is not an event that Sentinel knows from %s", e.name, e.host.Title)
	case e.kind >= beforeTool && (e.tool == "" || absent(e.input)):
		return e, errors.New("it lacks the tool's name or its input")
	}
	return e, nil
}

// On Windows, an event can start with more than one byte-order mark.
func withoutBOM(data []byte) []byte { return bytes.TrimLeft(data, "\uFEFF") }

func (e *event) interpret() {
	name := e.text("hook_event_name")
	for _, other := range Hosts() {
		if other.sent != nil && other.sent(e) && (other.event(name).kind != unrelated || e.host.event(name).kind == unrelated) {
			e.host = other
			break
		}
	}
	e.hookEvent = e.host.event(name)
	e.session, e.dir = e.text("session_id"), e.text("cwd")
	e.tool, e.input, e.result, e.failure = e.text("tool_name"), e.members["tool_input"], e.members["tool_response"], e.text("error")
	if e.kind == prompt && e.text("agent_id") == "" { // a sub-agent's prompt is the model's
		e.prompt = e.text("prompt")
	}
	if e.host.read != nil {
		e.host.read(e)
	}
	if absent(e.input) && e.kind != beforeTool {
		e.input = json.RawMessage("{}")
	}
}

// decode reads a member into v, if the event has it.
func (e *event) decode(member string, v any) {
	if raw := e.members[member]; !absent(raw) && json.Unmarshal(raw, v) != nil {
		e.mistyped = fmt.Errorf("its %s is of the wrong type", member)
	}
}

func (e *event) text(member string) (text string) {
	e.decode(member, &text)
	return text
}

func absent(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

// splitPrompt takes the prompt from a position on for the result of a call, since no person wrote it.
func (e *event) splitPrompt(at int, tool string, input object) {
	e.prompt, e.tool, e.input, e.result = strings.TrimSpace(e.prompt[:at]), tool, encode(input), encode(e.prompt[at:])
}

// workspace returns the project's folder. It is empty, for the process's own, if the host names none.
func (e *event) workspace() string {
	for _, root := range e.roots {
		if guard.Within(e.dir, root) {
			return root
		}
	}
	if len(e.roots) > 0 {
		return e.roots[0]
	}
	return cmp.Or(os.Getenv(e.host.projectEnv), e.dir)
}

// workingDir returns where the call's relative paths start. A shell tool may name a folder of its own.
func (e *event) workingDir() string {
	dir, tools := cmp.Or(e.dir, e.workspace()), e.host.tools
	if tools.shellFolders == "" || !listed(tools.shells, e.tool) {
		return dir
	}
	var input object
	_ = json.Unmarshal(e.input, &input) // input of another shape names no folder
	for name := range strings.FieldsSeq(tools.shellFolders) {
		if own, _ := input[name].(string); filepath.IsAbs(own) {
			return own
		} else if own != "" {
			return filepath.Join(dir, own)
		}
	}
	return dir
}
