package session

import (
	"cmp"
	_ "embed"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
)

const (
	maxScriptBytes = 256 << 10 // a hook reads them all
	maxScripts     = 256
	maxMarks       = 16384
	maxPath        = 4096
)

// A mark is the hash of a path, with what is known of the path in its lowest bits.
type mark uint64

const (
	unread     mark = 1 << iota // the session wrote it, and the text is not kept
	downloaded                  // it came from another machine
	markBits   mark = 1<<iota - 1
)

func markOf(file string) mark {
	return mark(hashOf(path.Clean(filepath.ToSlash(file)))) &^ markBits
}

// A script is text that the session wrote to a file, and may yet run.
type script struct {
	path    mark
	text    string
	appends bool
}

// files is what a session knows of the files that it wrote. The zero value is ready.
type files struct {
	marks       []mark   // sorted
	scripts     []script // the oldest first
	scriptBytes int
}

func (f *files) size() int { return 8*len(f.marks) + f.scriptBytes }

func (f *files) find(path mark) (int, bool) {
	return slices.BinarySearchFunc(f.marks, path&^markBits, func(m, path mark) int { return cmp.Compare(m&^markBits, path) })
}

func (f *files) known(path mark) mark {
	if i, ok := f.find(path); ok {
		return f.marks[i] & markBits
	}
	return 0
}

// add reports whether there was room for the marks. A script that has to go leaves one.
func (f *files) add(marks []mark, scripts []script) (kept bool) {
	for _, m := range marks {
		f.mark(m)
	}
	for _, s := range scripts {
		f.write(s)
	}
	if kept = len(f.marks) <= maxMarks; !kept {
		f.marks = nil
	}
	return kept
}

func (f *files) mark(m mark) {
	if m&unread != 0 {
		f.remove(m &^ markBits)
	}
	i, ok := len(f.marks), false
	if i > 0 && f.marks[i-1] >= m&^markBits { // a summary's come in order
		i, ok = f.find(m)
	}
	if ok {
		f.marks[i] |= m
	} else {
		f.marks = slices.Insert(f.marks, i, m)
	}
}

func (f *files) write(s script) {
	if before, _ := f.text(s.path); s.appends {
		s.text, s.appends = before+s.text, false
	}
	if len(s.text) > maxScriptBytes {
		f.mark(s.path | unread)
		return
	}
	f.remove(s.path)
	if i, ok := f.find(s.path); ok {
		f.marks[i] &^= unread
	}
	f.scripts, f.scriptBytes = append(f.scripts, s), f.scriptBytes+len(s.text)
	f.shed(maxScriptBytes)
}

// shed lets the oldest scripts go, until the rest fit in some bytes. Short ones free little, so they go last.
func (f *files) shed(room int) {
	const short = 1 << 10
	for f.scriptBytes > room {
		older := f.scripts[:len(f.scripts)-1]
		f.mark(f.scripts[max(0, slices.IndexFunc(older, func(s script) bool { return len(s.text) > short }))].path | unread)
	}
	if len(f.scripts) > maxScripts {
		f.mark(f.scripts[0].path | unread)
	}
}

func (f *files) index(path mark) int {
	return slices.IndexFunc(f.scripts, func(s script) bool { return s.path == path })
}

func (f *files) remove(path mark) {
	if i := f.index(path); i >= 0 {
		f.scriptBytes -= len(f.scripts[i].text)
		f.scripts = slices.Delete(f.scripts, i, i+1)
	}
}

func (f *files) text(path mark) (string, bool) {
	if i := f.index(path); i >= 0 {
		return f.scripts[i].text, true
	}
	if f.known(path)&unread != 0 {
		return action.Unread, true
	}
	return "", false
}

// downloaded reports whether a file, or a folder around it, came from another machine.
func (f *files) downloaded(file string) bool {
	file = path.Clean(filepath.ToSlash(file))
	for len(f.marks) > 0 && file != "" {
		if f.known(markOf(file))&downloaded != 0 {
			return true
		}
		file = file[:max(0, strings.LastIndexByte(file[:min(len(file), maxPath)], '/'))]
	}
	return false
}

// factsOf returns what a call tells of its files. Only a script's text is kept, unless anyText is set.
func factsOf(written []action.File, anyText bool, mask func(string) string) (marks []mark, scripts []script) {
	for _, f := range written {
		var bits mark
		switch {
		case f.Access&action.Downloads != 0:
			bits |= downloaded
		case f.Access&action.Writes == 0 || f.Content == "":
		case len(f.Content) <= maxScriptBytes && (anyText || IsScript(f)):
			scripts = append(scripts, script{markOf(f.Path), strings.Clone(mask(f.Content)), f.Append}) // not to keep the whole call
		default:
			bits |= unread
		}
		if bits != 0 {
			marks = append(marks, markOf(f.Path)|bits)
		}
	}
	return marks, scripts
}

// knows reports whether some facts are all known: a call is seen before it runs, and may be again with its result.
func (f *files) knows(marks []mark, scripts []script) bool {
	return !slices.ContainsFunc(marks, func(m mark) bool { return f.known(m)&m != m&markBits }) &&
		!slices.ContainsFunc(scripts, func(s script) bool {
			before, _ := f.text(s.path)
			return s.text != before && (!s.appends || !strings.HasSuffix(before, s.text))
		})
}

// IsScript reports whether a file is one whose text a later call may run. Any other is data,
// which stays out of the store.
func IsScript(f action.File) bool {
	name := strings.ToLower(filepath.Base(f.Path))
	if strings.HasPrefix(f.Content, "#!") {
		return true
	}
	_, patterns, _ := strings.Cut(scriptNames, "\n\n")
	for pattern := range strings.FieldsSeq(patterns) {
		if matches, _ := path.Match(pattern, name); matches {
			return true
		}
	}
	return false
}

//go:embed scripts.txt
var scriptNames string

// AddFiles remembers what a call writes and downloads.
func (s *State) AddFiles(a *action.Action) {
	marks, scripts := factsOf(a.Files, !s.Stored(), s.Mask)
	if len(marks)+len(scripts) == 0 {
		return
	}
	for member := range s.family {
		member.mu.RLock()
		known := member.files.knows(marks, scripts)
		member.mu.RUnlock()
		if !known {
			member.add(entry{marks: marks, scripts: scripts})
		}
	}
}

// Written returns the text that the family wrote to a file, or [action.Unread] if that is not kept.
func (s *State) Written(file string) (text string, ok bool) {
	for member := range s.readFamily {
		if len(member.files.marks)+len(member.files.scripts) == 0 {
			continue
		}
		if found, known := member.files.text(markOf(file)); known {
			text, ok = found, true // the outermost has seen the latest write
		}
	}
	return text, ok
}

// Downloaded reports whether the family fetched a file, or a folder around it, from another machine.
func (s *State) Downloaded(file string) bool {
	for member := range s.readFamily {
		if member.files.downloaded(file) {
			return true
		}
	}
	return false
}
