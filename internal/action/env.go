package action

import (
	"os"
	"path/filepath"

	"github.com/sentinel/sentinel/internal/pack"
)

// Env is where a call would run. Unless Disk is set, this is all that the reader knows of the machine.
type Env struct {
	// Workspace is the folder in which changing and deleting files is ordinary work.
	// It is empty where there is none.
	Workspace string
	// Dir is the folder that relative paths start from.
	Dir  string
	Home string
	// Protected holds Sentinel's own files and folders, as absolute paths.
	Protected []string
	// Packs holds the user's own packs, if any.
	Packs *pack.Set
	// InputUnseen is set where the host does not show what is typed into a running process.
	InputUnseen bool
	// Written returns the text of a file that the session wrote. It may be nil.
	Written func(path string) (content string, ok bool)
	// Made reports whether a key was in the Made of one of the session's actions. It may be nil.
	Made func(key string) bool
	// Downloaded reports whether the session fetched a file, or a folder around it. It may be nil.
	Downloaded func(path string) bool
	// Disk lets the reader look at files and at git's state, where a verdict depends on them.
	Disk bool
}

// Unread is what Env.Written returns for a file whose text was too large to keep. Running such
// a file is doubt.
const Unread = "${UNREAD}"

// NewEnv returns the Env of calls that run in a folder, or in the process's folder if that is
// empty. The folder is the workspace, unless it is a root, the home folder or above the home folder.
func NewEnv(workspace string) Env {
	// Where either is unknown, paths are judged as lying outside any workspace.
	dir, _ := filepath.Abs(workspace)
	home, _ := os.UserHomeDir()
	env := Env{Dir: dir, Home: home}
	if rel, err := filepath.Rel(dir, home); filepath.Dir(dir) != dir && (err != nil || !filepath.IsLocal(rel)) {
		env.Workspace = dir
	}
	return env
}
