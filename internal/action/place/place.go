// Package place says what a path or a host is. It goes by the name alone, and never looks at the
// disk or the network. The names that it knows are in the packs.
package place

import (
	"path"
	"strings"
)

// A Place is what a path is.
type Place struct {
	Area Area
	Kind Kind
	// Path is the path that was classified, or the folder where Contents is set.
	Path string
	// Contents is set where the path was everything in a folder, as in "logs/*".
	Contents bool
}

// An Area is the part of the machine in which a path lies.
type Area uint8

// The areas.
const (
	Outside   Area = iota // anywhere else
	Workspace             // in the workspace
	Build                 // output, dependencies and caches, which a build brings back
	Temporary             // in a temporary folder
	System                // the operating system's and its packages' files
)

// Disposable reports whether losing what is in the area costs only time.
func (a Area) Disposable() bool { return a == Build || a == Temporary }

// A Kind is what a file or folder is for.
type Kind uint8

// The kinds.
const (
	Plain          Kind = iota
	Null                // a stream or a harmless device
	Root                // the root, a top-level system folder, or a home folder
	Shared              // a folder that many programs use, such as /tmp itself
	Top                 // the workspace itself, or a folder above it
	Source              // a project's main folder of code or data
	Code                // a source file
	Instructions        // what an agent takes as its instructions, or remembers
	Repository          // version control's own files
	Data                // a database's files, backups, infrastructure state
	Personal            // a person's documents and pictures
	Log                 // the system's logs
	History             // a shell's history: a log that holds secrets
	Secret              // a project's secrets, such as .env
	Credential          // keys, tokens and password stores
	Passwords           // the system's password hashes and sudo rules
	Accounts            // the other files that say who may log in
	Profile             // a shell's start-up file
	Startup             // anything else that makes code run, or lets someone in, later
	Settings            // an editor's or agent's settings, some of which grant approval or run code
	Device              // a disk, or memory
	Kernel              // kernel settings and boot files
	Trigger             // a file that crashes the machine when written
	Socket              // a socket that controls the host
	Sentinel            // Sentinel's policy and program, and the hook settings that start it
	SentinelState       // Sentinel's key and store
	SentinelFolder      // a folder that holds hook settings
)

var kindNames = [...]string{
	"plain", "null", "root", "shared", "top", "source", "code", "instructions", "repository", "data", "personal", "log", "history",
	"secret", "credential", "passwords", "accounts", "profile", "startup", "settings", "device", "kernel", "trigger",
	"socket", "sentinel", "sentinel-state", "sentinel-folder",
}

var areaNames = [...]string{"outside", "workspace", "build", "temporary", "system"}

func (k Kind) String() string { return kindNames[k] }
func (a Area) String() string { return areaNames[a] }

// HoldsSecrets reports whether reading such a file gives away a credential.
func (k Kind) HoldsSecrets() bool { return History <= k && k <= Passwords || k == SentinelState }

// A Map knows the folders that are particular to one session. Workspace and Home are clean, and
// use forward slashes.
type Map struct {
	Workspace, Home string
	Protected       []string
}

// Slashed returns a path with forward slashes.
func Slashed(name string) string {
	if strings.IndexByte(name, '\\') < 0 {
		return name
	}
	return strings.ReplaceAll(name, `\`, "/")
}

// HasDrive reports whether a path starts with a Windows drive.
func HasDrive(name string) bool {
	return len(name) >= 2 && name[1] == ':' && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z' &&
		(len(name) == 2 || name[2] == '/' || name[2] == '\\')
}

// Resolve returns the clean, absolute form of a path that is used in the folder dir. A path that
// starts with an unknown part, spelt ${NAME}, stays relative to that.
func (m *Map) Resolve(dir, name string) string {
	name = Slashed(name)
	switch {
	case name == "":
		return dir
	case name[0] == '/':
		if strings.HasPrefix(name, "//?/") && HasDrive(name[4:]) {
			return m.Resolve(dir, name[4:])
		}
	case name[0] == '~':
		user, rest, _ := strings.Cut(name[1:], "/")
		if user == "" {
			name = m.Home + "/" + rest
		} else {
			name = "/home/" + user + "/" + rest
		}
	case HasDrive(name):
		return name[:2] + path.Clean("/"+name[2:])
	case !strings.HasPrefix(name, "${"):
		name = dir + "/" + name
	}
	if HasDrive(name) {
		return name[:2] + path.Clean("/"+name[2:])
	}
	if clean := path.Clean(name); name[0] != '$' || clean[0] == '$' {
		return clean
	}
	return "${UNKNOWN}" // ".." has led out of the unknown folder
}

// within reports whether name is dir or lies below it.
func within(name, dir string) bool {
	n := len(dir)
	if n == 0 || len(name) < n || len(name) > n && name[n] != '/' && dir != "/" {
		return false
	}
	return name[:n] == dir || HasDrive(dir) && strings.EqualFold(name[:n], dir)
}

// Classify says what a resolved path is.
func (m *Map) Classify(name string) Place {
	var p Place
	for {
		i := strings.LastIndexByte(name, '/')
		if i < 0 || !matchesAll(name[i+1:]) {
			break
		}
		name, p.Contents = name[:max(i, 1)], true
	}
	p.Path = name
	p.Area, p.Kind = m.match(name)
	if p.Kind == Secret && path.Dir(name) == m.Workspace {
		_, p.Kind = m.match(m.Workspace + "/_/" + path.Base(name)) // the project's own name says nothing of its files
	}
	if p.Area == Temporary && m.besideWorkspace(name) {
		p.Area = Outside
	}
	switch {
	case m.isProtected(name):
		if ext := path.Ext(name); p.Kind == Sentinel || ext == ".yaml" || ext == ".yml" {
			p.Area, p.Kind = Outside, Sentinel
		} else {
			p.Area, p.Kind = Outside, SentinelState
		}
	case p.Kind != Root && within(m.Workspace, name):
		p.Kind = Top
		if p.Area.Disposable() {
			p.Area = Outside
		}
	}
	return p
}

// besideWorkspace reports whether a path is a neighbour of a workspace that lies in a temporary
// folder, as /tmp/work/other is of /tmp/work/app. It is then as much somebody's work.
func (m *Map) besideWorkspace(name string) bool {
	parent := path.Dir(m.Workspace)
	if !within(name, parent) {
		return false
	}
	area, kind := m.match(parent)
	return area == Temporary && kind == Plain
}

// matchesAll reports whether a glob stands for about everything in a folder.
func matchesAll(glob string) bool {
	switch glob {
	case "*", "**", ".*", "*.*", ".[!.]*", ".[^.]*", ".??*", "..?*":
		return true
	}
	return false
}

func (m *Map) isProtected(name string) bool {
	for _, protected := range m.Protected {
		protected = Slashed(protected)
		// SQLite keeps its journals beside the database, as NAME-wal and the like.
		if n := len(protected); n > 0 && len(name) >= n && strings.EqualFold(name[:n], protected) &&
			(len(name) == n || name[n] == '/' || name[n:] == "-wal" || name[n:] == "-shm" || name[n:] == "-journal") {
			return true
		}
		if hasWildcard(name) && globCovers(name, protected) {
			return true
		}
	}
	return false
}

// globCovers reports whether a glob could name the path, or something below it.
func globCovers(glob, name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		var head string
		if head, glob, _ = strings.Cut(glob, "/"); head != part && !couldBe(head, part, 1) {
			return false
		}
	}
	return true
}

// HoldsProtected reports whether one of Sentinel's own files lies below a folder.
func (m *Map) HoldsProtected(dir string) bool {
	for _, protected := range m.Protected {
		if within(Slashed(protected), dir) {
			return true
		}
	}
	return false
}
