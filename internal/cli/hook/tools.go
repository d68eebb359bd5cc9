package hook

import (
	"encoding/json"
	"strings"

	"github.com/sentinel/sentinel"
)

// A tool is a kind of built-in tool. Every host puts a prefix before the name of an MCP tool, so none can pass for one.
type tool uint8

const (
	unknown tool = iota
	shell
	reader
	fetcher
	// An editor's result only repeats what the model wrote.
	editor
	// A notebook tool keeps the agent's plan or asks the person, so it changes nothing and no outsider writes its result.
	notebook
)

func toolNamed(name string) tool {
	switch name {
	case "Bash", "PowerShell", "Monitor", "Shell", "run_shell_command":
		return shell
	case "Read", "Glob", "Grep", "LS", "NotebookRead", "BashOutput", "TaskOutput", "ToolSearch", "view_image",
		"read_file", "read_many_files", "glob", "grep_search", "search_file_content", "list_directory":
		return reader
	case "WebFetch", "WebSearch", "web_fetch", "google_web_search":
		return fetcher
	case "Write", "Edit", "MultiEdit", "NotebookEdit", "StrReplace", "Delete", "apply_patch", "write_file", "replace":
		return editor
	case "TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "AskUserQuestion", "EnterPlanMode",
		"update_plan", "request_user_input", "write_todos", "ask_user":
		return notebook
	}
	return unknown
}

func (t tool) declarations() []sentinel.ToolOption {
	switch t {
	case reader, notebook:
		return []sentinel.ToolOption{sentinel.ReadOnly()}
	case fetcher:
		return []sentinel.ToolOption{sentinel.Outbound()}
	case editor:
		return []sentinel.ToolOption{sentinel.Writes()}
	}
	return nil
}

// arguments returns the call's arguments as the root package should read them.
func (e *event) arguments() any {
	var input struct{ Command string }
	if e.Tool == "apply_patch" && json.Unmarshal(e.Input, &input) == nil {
		if p := readPatch(input.Command); len(p.Files) > 0 || p.Deletes != nil {
			return p
		}
	}
	return e.Input
}

// foreignResult returns the part of the result that the model and its user did not write themselves.
func (e *event) foreignResult() json.RawMessage {
	if t := toolNamed(e.Tool); t == editor || t == notebook {
		return nil
	}
	return e.Result
}

// A patch is what Codex's apply_patch would do. Its text comes under the name "command", and is none.
type patch struct {
	Files []patchedFile `json:"files,omitempty"`
	// Deletes is the command that would remove the same files.
	Deletes *string `json:"command,omitempty" sentinel:"shell"`
}

type patchedFile struct {
	Path string `json:"file_path" sentinel:"path"`
	// Content is all of a new file, and Added the new lines of one that exists.
	Content *string `json:"content,omitempty" sentinel:"prose"`
	Added   *string `json:"new_string,omitempty" sentinel:"prose"`
}

func readPatch(text string) patch {
	var p patch
	var added, deletes strings.Builder
	into := new(string)
	next := func() *string {
		*into, into = added.String(), new(string)
		added.Reset()
		return into
	}
	for line := range strings.Lines(text) {
		// Codex takes a header with space around it too.
		header, path, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch path = strings.TrimSpace(path); header {
		case "*** Add File":
			p.Files = append(p.Files, patchedFile{Path: path, Content: next()})
		case "*** Update File", "*** Move to":
			p.Files = append(p.Files, patchedFile{Path: path, Added: next()})
		case "*** Delete File":
			deletes.WriteString(" " + quotePOSIX(path))
		default:
			if rest, ok := strings.CutPrefix(line, "+"); ok {
				added.WriteString(rest)
			}
		}
	}
	if next(); deletes.Len() > 0 {
		p.Deletes = new("rm --" + deletes.String())
	}
	return p
}

func quotePOSIX(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
