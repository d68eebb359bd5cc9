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

// An event is what a host sends. The hosts' names for one thing stand together, and parse moves it to the first.
type event struct {
	host *Host
	kind kind

	Name          string `json:"hook_event_name"`
	CursorVersion string `json:"cursor_version"`

	Session      string `json:"session_id"`
	Conversation string `json:"conversation_id"`

	Dir   string   `json:"cwd"`
	Roots []string `json:"workspace_roots"`

	Prompt string `json:"prompt"`

	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Command  json.RawMessage `json:"command"`
	FilePath string          `json:"file_path"`

	Result     json.RawMessage `json:"tool_response"`
	ToolOutput json.RawMessage `json:"tool_output"`
	ResultJSON json.RawMessage `json:"result_json"`
	Output     json.RawMessage `json:"output"`
	Content    json.RawMessage `json:"content"`

	Error        string `json:"error"`
	ErrorMessage string `json:"error_message"`
}

// readEvent returns an event even with an error, so that the refusal can fit it as far as it is known.
func readEvent(h *Host, in io.Reader) (*event, error) {
	e := &event{host: h}
	data, err := io.ReadAll(io.LimitReader(in, maxEvent+1))
	if err != nil {
		return e, err
	}
	if len(data) > maxEvent {
		return e, fmt.Errorf("it is over the limit of %d MiB", maxEvent>>20)
	}
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), e)
	// Cursor also runs the hooks in Claude Code's settings, with its own events.
	if e.CursorVersion != "" && h.kindOf(e.Name) == unrelated {
		e.host, _ = Lookup("cursor")
	}
	e.kind = e.host.kindOf(e.Name)
	if e.host.Name == "cursor" {
		e.fromCursor()
	}
	e.Session, e.Error = cmp.Or(e.Conversation, e.Session), cmp.Or(e.Error, e.ErrorMessage)
	if absent(e.Input) && e.kind != beforeTool {
		e.Input = json.RawMessage("{}")
	}
	switch {
	case err != nil:
		return e, err
	case e.Name == "":
		return e, errors.New("it has no hook_event_name")
	case e.kind == unrelated && e.Tool != "":
		return e, fmt.Errorf("%q is not an event that Sentinel knows from %s", e.Name, h.Title)
	case e.kind >= beforeTool && (e.Tool == "" || absent(e.Input)):
		return e, errors.New("it lacks the tool's name or its input")
	}
	return e, nil
}

func absent(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

// fromCursor reads Cursor's events for one kind of tool as its general ones, and unwraps the JSON that it sends as strings.
func (e *event) fromCursor() {
	switch e.Name {
	case "beforeShellExecution", "afterShellExecution":
		if e.Tool, e.Result = "Shell", e.Output; !absent(e.Command) {
			e.Input = fmt.Appendf(nil, `{"command":%s}`, e.Command)
		}
	case "beforeMCPExecution", "afterMCPExecution":
		// The prefix keeps a server's tool from passing for a built-in one.
		if e.Result = e.ResultJSON; e.Tool != "" {
			e.Tool = "MCP:" + strings.TrimPrefix(e.Tool, "MCP:")
		}
	case "beforeReadFile":
		e.Tool, e.Result = "Read", e.Content
		e.Input, _ = json.Marshal(map[string]string{"file_path": e.FilePath}) // strings always encode
		return
	default:
		e.Result = e.ToolOutput
	}
	switch e.Name {
	case "beforeShellExecution", "beforeMCPExecution":
		e.kind = beforeTool
	case "afterShellExecution", "afterMCPExecution":
		e.kind = afterTool
	}
	e.Input, e.Result = unwrap(e.Input), unwrap(e.Result)
}

func unwrap(raw json.RawMessage) json.RawMessage {
	var inner string
	if json.Unmarshal(raw, &inner) == nil && json.Valid([]byte(inner)) {
		return json.RawMessage(inner)
	}
	return raw
}

// workspace returns the project's folder. It is empty, for the process's own, if the host names none.
func (e *event) workspace() string {
	for _, root := range e.Roots {
		if guard.Within(e.Dir, root) {
			return root
		}
	}
	if len(e.Roots) > 0 {
		return e.Roots[0]
	}
	return cmp.Or(os.Getenv(e.host.projectEnv), e.Dir)
}

// workingDir returns where the call's relative paths start. A shell tool may name a folder of its own.
func (e *event) workingDir() string {
	dir := cmp.Or(e.Dir, e.workspace())
	if toolNamed(e.Tool) != shell {
		return dir
	}
	var named struct {
		Gemini  string `json:"dir_path"`
		Cursor  string `json:"working_directory"`
		General string `json:"cwd"`
	}
	_ = json.Unmarshal(e.Input, &named) // input of another shape names no folder
	own := cmp.Or(named.Gemini, named.Cursor, named.General)
	if filepath.IsAbs(own) {
		return own
	}
	return filepath.Join(dir, own)
}
