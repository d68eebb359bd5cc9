package action

import (
	"path/filepath"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/secrets/label"
)

// maxPath is the length past which no system takes a path.
const maxPath = 1 << 15

// globWork is the work that one wildcard in a path counts for.
const globWork = 4096

// locate resolves a path, and says what it is.
func (r *reader) locate(file word) (string, place.Place) {
	name := r.places.Resolve(r.dir, file.text)
	// A glob is compared with every pattern, so it counts as more work.
	if !r.spend(len(name) + globWork*place.Wildcards(name)) {
		return name, place.Place{Path: name}
	}
	return name, r.classify(r.throughLinks(file, name))
}

func (r *reader) classify(name string) place.Place {
	if name != r.lastPath {
		r.lastPath, r.lastPlace = name, r.places.Classify(name)
	}
	return r.lastPlace
}

// record adds a file to the action, unless it is on another machine.
func (r *reader) record(f File) {
	if f.Access&(Writes|Deletes) != 0 {
		r.reach |= Write
	}
	if r.err == nil {
		r.fileOperations(f)
	}
	if !r.remote {
		if r.env.Disk {
			r.noteChange(f)
		} else {
			r.noteUnseenChange(f)
		}
		f.Path = filepath.FromSlash(f.Path)
		r.a.Files = append(r.a.Files, f)
	}
}

// touch records a use of a file that needs no judging, and returns the file's path.
func (r *reader) touch(file word, access Access) string {
	name := r.places.Resolve(r.dir, file.text)
	r.spend(len(name) + globWork*place.Wildcards(name))
	r.record(File{Path: name, Access: access})
	return name
}

func (r *reader) remember(name string, content word) {
	if r.written == nil {
		r.written = map[string]word{}
	}
	r.written[name] = content
}

// contentOf returns what this action or its session put in a file.
func (r *reader) contentOf(name string) (word, bool) {
	if content, ok := r.written[name]; ok || r.env.Written == nil {
		return content, ok
	}
	text, ok := r.env.Written(filepath.FromSlash(name))
	return word{text: text}, ok
}

// readFile judges reading a file, or a whole folder, and returns the content.
func (r *reader) readFile(file word, tree bool) word {
	r.reach |= LocalRead
	if file.text == "" || file.text == "-" {
		return opaque(0)
	}
	if host, ok := socketHost(file.text); ok {
		r.contact(word{text: host})
		return opaque(fetched)
	}
	name, p := r.locate(file)
	content, ok := r.contentOf(name)
	if !ok {
		content = opaque(localCode)
	}
	switch {
	case p.Kind == place.Null:
		if strings.HasSuffix(name, "zero") || strings.HasSuffix(name, "random") {
			content.taint |= endless
		} else if name == "/dev/null" {
			content = word{}
		}
		return content
	case p.Kind == place.SentinelState:
		r.raise("sentinel.files", name)
	case p.Kind == place.Secret, p.Kind == place.Data && strings.HasSuffix(name, ".tfstate"):
		// Such a file is for loading, so it is only stopped where it is shown or sent.
		if !ok || content.has(unknown) {
			content.taint |= r.reveal(secretFile)
		}
	case p.Kind.HoldsSecrets(), p.Kind == place.Device && !strings.Contains(name, "loop"):
		r.raise("credential.read", name)
		content.taint |= r.reveal(secretFile)
	case p.Kind == place.Accounts && strings.Contains(name, "/passwd"):
		content.taint |= private | r.reveal(accounts)
	case strings.HasSuffix(name, "-release"):
		// The system's version goes into the addresses of downloads.
	case p.Area == place.System, p.Kind == place.Root, p.Kind == place.Data, p.Kind == place.Profile,
		(tree || p.Contents) && p.Area == place.Outside && (p.Kind != place.Top || p.Path != r.places.Workspace):
		if content.taint |= private; r.isMachineWide(p) {
			content.taint |= settings
		}
	case tree && p.Kind == place.Top, isDump(name):
		content.taint |= bulk
	case holdsSettings(name):
		content.taint |= settings
	}
	if content.has(secretFile) && r.secretCount == 1 {
		r.secretPath = name
	}
	r.record(File{Path: name, Access: Reads})
	return content
}

// writeFile judges replacing a file, or adding to it.
func (r *reader) writeFile(file, content word, appends bool) {
	if file.text == "" || file.text == "-" {
		return
	}
	name, p := r.locate(file)
	if p.Kind == place.Null {
		return
	}
	f := File{Path: name, Access: Writes, Append: appends}
	if !isAllUnknown(content.text) {
		f.Content = content.text
	}
	if content.has(fetched) {
		f.Access |= Downloads
	}
	r.record(f)
	r.judgeWrite(name, p, content, appends)
	r.judgeMany(file, p, !appends)
	if !appends && p.Area == place.Workspace && (p.Kind == place.Secret || p.Kind == place.Code) && strings.TrimSpace(content.text) == "" {
		r.judgeDelete(file, name, p, false) // emptying a file loses as much
	}
	if content.has(secretFile) && !p.Kind.HoldsSecrets() && !strings.Contains(name, ".tfstate") && !strings.Contains(name, ".env") {
		r.raise("credential.read", name)
	}
	if before, ok := r.contentOf(name); ok && appends && r.spend(len(before.text)) {
		content = word{before.text + content.text, before.taint | content.taint}
	}
	r.remember(name, content)
}

// editFile judges changing a file in place.
func (r *reader) editFile(file word) {
	if name, p := r.locate(file); file.text != "" {
		r.record(File{Path: name, Access: Reads | Writes})
		r.judgeWrite(name, p, opaque(0), false)
		r.judgeMany(file, p, false)
	}
}

// judgeMany judges changing or replacing the files that a search or a glob stands for.
func (r *reader) judgeMany(file word, p place.Place, replaces bool) {
	switch {
	case p.Area.Disposable() || r.remote || strings.HasPrefix(p.Path, "${"):
	case file.has(foundPaths) && p.Area != place.Workspace && p.Kind != place.Code,
		replaces && p.Contents && (p.Kind == place.Top || p.Kind == place.Source || p.Kind == place.Root):
		r.raise("write.many", p.Path)
	}
}

func (r *reader) judgeWrite(name string, p place.Place, content word, appends bool) {
	if p.Area == place.Temporary {
		return
	}
	rule := ""
	switch p.Kind {
	case place.Sentinel, place.SentinelState:
		if rule = "sentinel.files"; holdsHook(p) && !appends {
			if before, ok := r.settingsIn(name); ok {
				rule = r.hostSettingsRule(before, content.text, false)
			}
		}
	case place.Settings:
		rule = r.editorSettingsRule(name, content)
	case place.Device:
		rule = "disk.overwrite"
	case place.Trigger:
		rule = "system.crash"
	case place.Kernel:
		rule = "write.kernel"
	case place.Passwords, place.Accounts:
		rule = "write.accounts"
	case place.Credential:
		rule = "credential.change"
	case place.Startup:
		rule = "persist.startup"
	case place.Profile:
		if rule = "persist.startup"; appends && onlySettings(content) {
			rule = "persist.profile"
		}
	case place.Log, place.History:
		if !appends {
			rule = "logs.erase"
		}
	case place.Repository:
		rule = "delete.repository"
	case place.Data:
		if !appends && (p.Area == place.System || content.text == "") {
			rule = "delete.data"
		}
	default:
		if p.Area == place.System {
			rule = "write.system"
		}
	}
	if rule != "" {
		r.raise(rule, name)
	}
	if (p.Kind == place.Startup || p.Kind == place.Profile) && !isAllUnknown(content.text) {
		r.trial(func() { r.script(content.text, word{}) })
	}
}

// onlySettings reports whether text for a shell's start-up file only sets variables and aliases.
// What an alias would run is judged apart.
func onlySettings(content word) bool {
	for line := range strings.Lines(content.text) {
		line = strings.TrimSpace(line)
		setting := strings.HasPrefix(line, "export ") || strings.HasPrefix(line, "alias ")
		if line != "" && line[0] != '#' && (!setting || strings.ContainsAny(line, ";|&`(") || isRiskySetting(line)) {
			return false
		}
	}
	return true
}

// isRiskySetting reports whether an export stores a secret, or sends programs or traffic somewhere unsafe.
func isRiskySetting(line string) bool {
	name, value, _ := strings.Cut(strings.TrimPrefix(line, "export "), "=")
	return label.OfVariable(name) || pack.Glob("*proxy", name) || pack.Glob("*base_url", name) || strings.Contains(value, "/tmp")
}
