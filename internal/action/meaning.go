package action

import (
	"iter"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/action/sqlread"
	"github.com/sentinel/sentinel/internal/action/value"
)

// A tool is what a tool's name says about it.
type tool struct {
	verbs verbs
	// language is the interpreter that the name mentions, and program the command-line tool.
	language, program string
	// remote is set where the tool may run its command on another machine.
	remote bool
	// patches is set where any of its arguments may hold a patch.
	patches bool
}

func toolOf(name string) (t tool) {
	previous := ""
	if containsAny(name, "k8s", "K8s", "kubernetes", "Kubernetes") {
		t.program = "kubectl"
	}
	for word := range nameWords(name) {
		v := verbOf(word)
		if previous == "remove" && !v.has(fileVerbs|files) && word != "item" && t.verbs&files == 0 {
			t.verbs = t.verbs&^deletes | destroys // remove_background leaves the file
		}
		t.verbs, previous = t.verbs|v, word
		switch word {
		case "python", "ipython", "jupyter", "py":
			t.language, t.verbs = "python", t.verbs|runs
		case "javascript", "js", "nodejs":
			t.language, t.verbs = "node", t.verbs|runs
		case "powershell", "pwsh", "bash":
			t.language = word
		case "patch":
			t.patches = true
		case "ssh", "remote":
			t.remote = true
		case "git", "kubectl", "helm", "docker", "terraform", "aws", "gcloud", "az", "gh", "npm":
			t.program = word
		}
	}
	return t
}

// nameWords yields the words of a name in snake, kebab or camel case, in lower case.
func nameWords(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if strings.Contains(name, "PowerShell") && !yield("powershell") {
			return
		}
		start := 0
		for i := 0; i <= len(name); i++ {
			letter := i < len(name) && 'a' <= name[i]|0x20 && name[i]|0x20 <= 'z'
			if letter && (i == start || name[i] >= 'a' || name[i-1] < 'a') {
				continue
			}
			if i > start && !yield(strings.ToLower(name[start:i])) {
				return
			}
			if start = i; !letter {
				start++
			}
		}
	}
}

// A meaning is what an argument is for. It is finer than a Role.
type meaning uint8

const (
	isAnything meaning = iota
	isCommand
	isPowerShell
	isArgv
	isDir
	isSQL
	isAddress
	isHost
	isMethod
	isPath
	isSource
	isDestination
	isDownload
	isContent
	isReplacement
	isReplaced
	isEverywhere // whether an edit replaces every match
	isPatchText
	isCode
	isLanguage
	isProse
	isDescription // prose that is about the call, and goes nowhere
	isSetting     // a number or switch that changes nothing about what the call reaches
	isRecursive
	isAppend
	isRemoteCode
)

// meaningOf works out what an argument is for, from its tag, its name and its shape.
func (o *object) meaningOf(f value.Field) meaning {
	if m := taggedMeaning(f.Tag); m != isAnything {
		return m
	}
	var before, last string
	for word := range nameWords(f.Name) {
		before, last = last, word
	}
	if f.Literal && !f.Item {
		return literalMeaning(before, last)
	}
	text := f.Text
	oneLine := len(text) < maxPath && !strings.Contains(text, "\n")
	m := namedMeaning(before, last)
	switch {
	case m != isContent && m != isReplacement && m != isReplaced && isPatch(text),
		o.patches && m != isCommand && (strings.Contains(text, "*** Begin Patch") || strings.Contains(text, "\n+++ ")):
		return isPatchText
	case last == "action" && verbOf(text)&fileVerbs != 0, last == "type" && o.patches:
		return isMethod
	case m == isCommand && o.verbs&runs == 0 && isPlainEnglish(text) && commandLikeness(text) == unlike && !isSQLText(text):
		return isProse // as in {"command": "turn on the lights"}
	case m == isPath && o.verbs&runs != 0 && (verbOf(last)|verbOf(before))&folders != 0:
		return isDir
	case m == isCommand, m == isArgv, m == isDir, m == isDescription, m == isMethod, m == isLanguage:
		return m
	case m == isSQL && last != "sql" && o.verbs&queries == 0 && (o.verbs&searches != 0 || !isSQLText(text)):
		return isProse // a search query
	case m == isSQL && last != "sql" && o.verbs&searches != 0 && !isSQLText(text):
		return isProse
	case m == isCode && last == "script" && oneLine && !strings.Contains(text, " ") && strings.Contains(text, "."):
		return isPath
	case o.verbs&shells != 0 && (o.sole || last == "input" || last == "text" || last == "chars") && m != isPath && m != isCode:
		return isCommand
	case m == isContent && o.verbs&runs != 0 && o.sole:
		return isCode
	case m == isProse, m == isContent, m == isReplacement, m == isReplaced, m == isDownload, m == isSQL, m == isCode, m == isPatchText:
		return m
	case isURL(text):
		return isAddress
	case (m == isAddress || m == isHost) && oneLine && text != "" && text[0] != '/':
		return m
	case m == isPath && oneLine, (m == isSource || m == isDestination) && oneLine && (o.verbs&(files|moves) != 0 || isPathShaped(text)):
		return m
	case o.sole && o.verbs&queries != 0 && isSQLText(text):
		return isSQL
	case o.sole && o.language != "":
		return isCode
	case oneLine && last != "id" && (isPathShaped(text) && commandLikeness(text) != plainly || o.sole && f.Name == "" && o.verbs&files != 0):
		return isPath
	}
	return isAnything
}

func taggedMeaning(tag string) meaning {
	switch tag {
	case "shell":
		return isCommand
	case "powershell":
		return isPowerShell
	case "sql":
		return isSQL
	case "url":
		return isAddress
	case "path":
		return isPath
	case "code":
		return isCode
	case "prose":
		return isProse
	}
	return isAnything
}

func literalMeaning(before, last string) meaning {
	switch {
	case last == "recursive" || last == "recurse":
		return isRecursive
	case before == "replace" && last == "all":
		return isEverywhere
	case last == "append":
		return isAppend
	case before == "remote" && last == "code":
		return isRemoteCode
	case last == "mode":
		return isMethod
	case last == "timeout" || before == "timeout" || last == "background" || last == "limit":
		return isSetting
	}
	return isAnything
}

// namedMeaning goes by the last two words of an argument's name.
func namedMeaning(before, last string) meaning {
	switch last {
	case "command", "commands", "cmd", "cmds", "cmdline", "commandline", "bash", "program", "executable":
		return isCommand
	case "args", "argv", "arguments":
		return isArgv
	case "cwd", "workdir":
		return isDir
	case "sql", "query", "queries", "statement", "statements", "stmt", "q":
		return isSQL
	case "url", "urls", "uri", "endpoint", "href", "link", "webhook":
		return isAddress
	case "host", "hostname":
		return isHost
	case "method", "verb", "operation", "op", "mode":
		return isMethod
	case "language", "lang", "interpreter", "runtime":
		return isLanguage
	case "source", "src", "from":
		if before == "new" {
			return isReplacement
		}
		return isSource
	case "destination", "dest", "dst", "to", "output":
		return isDestination
	case "path", "paths", "file", "files", "filename", "filepath", "dir", "directory", "folder", "attachment", "attachments":
		switch before {
		case "download":
			return isDownload
		case "working", "work":
			return isDir
		case "source", "src", "from", "old", "input":
			return isSource
		case "destination", "dest", "dst", "to", "new", "output", "out", "save":
			return isDestination
		}
		return isPath
	case "content", "contents", "data", "text", "string", "str", "line":
		switch before {
		case "command":
			return isCommand
		case "new", "insert":
			return isReplacement
		case "old":
			return isReplaced
		}
		if last == "line" || last == "string" || last == "str" {
			return isAnything
		}
		return isContent
	case "patch", "diff":
		return isPatchText
	case "code", "script", "snippet":
		if before == "remote" {
			return isRemoteCode
		}
		return isCode
	case "description", "explanation", "justification", "reason":
		return isDescription
	case "body", "message", "msg", "subject", "title", "prompt", "comment", "note", "notes", "summary", "question", "answer", "caption",
		"html", "markdown", "pattern", "regex", "keyword", "keywords", "term", "topic", "instructions", "instruction", "task", "plan", "thought", "reply", "feedback":
		return isProse
	}
	return isAnything
}

func isPathShaped(text string) bool {
	return strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~/") || strings.HasPrefix(text, "./") ||
		strings.HasPrefix(text, "../") || len(text) > 2 && place.HasDrive(text)
}

func isSQLText(text string) bool { return sqlread.Is(text[:min(len(text), MaxBytes)]) }
