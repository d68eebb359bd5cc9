package action

import (
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
)

// isPatch reports whether text is in the format of the apply_patch tool.
func isPatch(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "*** Begin Patch") }

// patch judges the files that a patch changes. It takes apply_patch's format and unified diffs.
func (r *reader) patch(text string) {
	r.reach |= Write
	var (
		file    string
		isNew   bool
		content strings.Builder
	)
	flush := func() {
		switch {
		case file == "":
		case isNew:
			r.writeFile(word{text: file}, word{text: content.String()}, false)
		default:
			r.editWith(word{text: file}, content.String())
		}
		file = ""
		content.Reset()
	}
	previous := ""
	for line := range strings.Lines(text) {
		if r.err != nil {
			return
		}
		header, name, _ := strings.Cut(strings.TrimSpace(line), ": ")
		name = strings.TrimSpace(name)
		switch {
		case header == "*** Add File", header == "*** Update File":
			flush()
			file, isNew = name, header == "*** Add File"
		case header == "*** Delete File":
			flush()
			r.deleteFile(word{text: name}, false)
		case header == "*** Move to":
			r.moveAway(word{text: file}, word{text: name})
			file = name
		case strings.HasPrefix(line, "+++ ") && strings.HasPrefix(previous, "--- "):
			flush()
			if file, isNew = diffPath(line), diffPath(previous) == "/dev/null"; file == "/dev/null" {
				file = ""
				r.deleteFile(word{text: diffPath(previous)}, false)
			}
		case strings.HasPrefix(line, "+"):
			content.WriteString(line[1:])
		}
		previous = line
	}
	flush()
}

// diffPath returns the path in a "---" or "+++" line.
func diffPath(line string) string {
	name, _, _ := strings.Cut(strings.TrimSpace(line[4:]), "\t")
	if strings.HasPrefix(name, "a/") || strings.HasPrefix(name, "b/") {
		return name[2:]
	}
	return name
}

// editWith judges an edit that puts new text somewhere in a file. To what is known of the file,
// that text counts as added at the end.
func (r *reader) editWith(file word, text string) {
	r.writeFile(file, word{text: "\n" + text + "\n"}, true)
	name, p := r.locate(file)
	r.judgeWrite(name, p, opaque(0), false)
}

// A replacement is an edit that puts text in the place of old.
type replacement struct {
	old, text  string
	everywhere bool
}

// replace makes an edit as a host would, and reports whether it applies.
func (r *reader) replace(before string, e replacement) (string, bool) {
	n := strings.Count(before, e.old)
	if e.old == "" || n == 0 || n > 1 && !e.everywhere || !r.spend(len(before)+n*len(e.text)) {
		return "", false
	}
	return strings.ReplaceAll(before, e.old, e.text), true
}

// edit judges a replacement. In settings and shell scripts a piece says little alone, so there
// the whole new text is worked out, if the old one is known.
func (r *reader) edit(file word, e replacement) {
	name, p := r.locate(file)
	var before string
	switch {
	case holdsHook(p) && e.old != "":
		r.editHostSettings(name, e)
		return
	case p.Kind == place.Settings:
		before = r.textBefore(name)
	case p.Kind == place.Plain:
		if content, _ := r.contentOf(name); !isEdits(content.text) && (strings.HasPrefix(content.text, "#!") || strings.HasSuffix(name, ".sh")) {
			before = content.text
		}
	}
	after, ok := r.replace(before, e)
	if !ok {
		r.editWith(file, e.text)
		return
	}
	r.record(File{Path: name, Access: Reads | Writes, Content: after})
	r.judgeWrite(name, p, word{text: after}, false)
	r.remember(name, word{text: after})
}

// isEdits reports whether what is known of a file is only the pieces that editWith has added.
func isEdits(text string) bool { return strings.HasPrefix(text, "\n") }
