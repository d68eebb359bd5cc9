package action

import (
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/disk"
	"github.com/sentinel/sentinel/internal/action/place"
)

// The kinds of key in Action.Made. A path follows each, and after that a line or a branch.
const (
	madePath   = "path "
	madeLine   = "line "
	madeBranch = "branch "
	// madeChanges, alone, says that the session may have changed files without giving their text.
	madeChanges = "changes"
	// movedTo marks a path that got its content from elsewhere, and so is not the session's.
	movedTo = "moved "
)

// maxOwnLines is how many lines of one write are remembered.
const maxOwnLines = 1000

func (r *reader) note(key string) { r.a.Made = append(r.a.Made, key) }

func (r *reader) made(key string) bool { return r.env.Made != nil && r.env.Made(key) }

// noteOwn notes the lines that a call writes, or else that it makes a new file.
func (r *reader) noteOwn(f File) {
	if r.disk(f.Path) == nil || r.isOutput(f.Path, false) && r.classify(f.Path).Area != place.Temporary {
		return
	}
	if f.Content == "" || strings.Count(f.Content, "\n") > maxOwnLines {
		r.noteNew(f.Path)
		return
	}
	for line := range strings.Lines(f.Content) {
		if line = squeezed(line); line != "" && r.spend(len(f.Path)) {
			r.note(madeLine + f.Path + "\n" + line)
		}
	}
}

func (r *reader) noteNew(name string) {
	if r.typeOnDisk(name) == disk.Missing {
		r.note(madePath + name)
	}
}

// noteUnseenChange notes, where the disk can't be seen, a call that edits a file in place or runs a script.
func (r *reader) noteUnseenChange(f File) {
	if r.env.Made != nil && (f.Access&Runs != 0 || f.Access&Writes != 0 && f.Content == "") && !slices.Contains(r.a.Made, madeChanges) {
		r.note(madeChanges)
	}
}

// mayHaveChanged reports whether, where the disk can't be seen, a file's changes may be the session's own.
func (r *reader) mayHaveChanged(name string) bool {
	_, wrote := r.contentOf(name)
	return !r.env.Disk && (wrote || r.made(madeChanges))
}

// squeezed returns a line without its white space, which a formatter may change.
func squeezed(line string) string { return strings.Join(strings.Fields(line), "") }

// madeAround reports whether a key of a kind is known for a path, or for a folder around it.
func (r *reader) madeAround(kind, name string) bool {
	for ; len(name) > len("C:/"); name = path.Dir(name) {
		if r.made(kind + name) {
			return true
		}
	}
	return false
}

func (r *reader) madeFromNothing(name string) bool {
	return r.madeAround(madePath, name) && !r.madeAround(movedTo, name)
}

// isOwn reports whether all that a file holds beyond its last commit came from the session.
func (r *reader) isOwn(name string) bool {
	// People fill in the .env that an agent has made for them.
	if kind := r.classify(name).Kind; r.madeFromNothing(name) && !kind.HoldsSecrets() && kind != place.Data {
		return true
	}
	if r.env.Written == nil {
		return false
	}
	if _, wrote := r.sessionText(name); !wrote {
		return false
	}
	text, ok := r.textOnDisk(name)
	if !ok {
		return false
	}
	committed := map[string]bool{"": true}
	for line := range strings.Lines(r.look.view.Committed(name)) {
		committed[squeezed(line)] = true
	}
	for line := range strings.Lines(text) {
		if line = squeezed(line); !committed[line] && !r.made(madeLine+name+"\n"+line) && !r.editedWithin(name, line, committed) {
			return false
		}
	}
	return true
}

// maxEditedLine is the length of the longest line in which an edit of a part is looked for.
const maxEditedLine = 200

// editedWithin reports whether a line is a committed one in which the session replaced a part.
func (r *reader) editedWithin(name, line string, committed map[string]bool) bool {
	if len(line) > maxEditedLine || r.look.view.Spent() {
		return false
	}
	for start := range len(line) {
		for end := len(line); end > start; end-- {
			if !r.made(madeLine + name + "\n" + line[start:end]) {
				continue
			}
			for old := range committed {
				if len(old) >= len(line)-(end-start) && strings.HasPrefix(old, line[:start]) && strings.HasSuffix(old, line[end:]) {
					return true
				}
			}
		}
	}
	return false
}
