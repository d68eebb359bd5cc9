package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/sentinel/sentinel/internal/cli/atomicfile"
)

// A userFolder is ~/parent/name. The variable env replaces all of it, and parentEnv all but the name.
type userFolder struct{ parent, name, env, parentEnv string }

func (f userFolder) path() (string, error) {
	if folder := os.Getenv(f.env); folder != "" {
		return filepath.Abs(folder)
	}
	if parent := os.Getenv(f.parentEnv); parent != "" {
		return filepath.Abs(filepath.Join(parent, f.name))
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, f.parent, f.name), err
}

// A settingsFile is a file that installing writes.
type settingsFile struct {
	path   string
	format format
}

// A format is a [hookList] or an [ownFile]. The content of a missing file is nil.
type format interface {
	// install returns the content with the hook on each of the host's events, in place of any that it had.
	install(h *Host, content []byte, p Program) ([]byte, error)
	// uninstall returns the content without the hook, and nil if it held nothing else.
	uninstall(h *Host, content []byte, p Program) ([]byte, error)
	// find returns the hooks, or else ErrNotInstalled or what is wrong with them.
	find(h *Host, content []byte, p Program) ([]wiredHook, error)
}

// IsPresent reports whether the user has the host: its settings folder, or its program.
func (h *Host) IsPresent() bool {
	folder, err := h.folder.path()
	if err == nil {
		_, err = os.Stat(folder)
	}
	if err != nil {
		_, err = exec.LookPath(h.Name)
	}
	return err == nil
}

// files returns the host's files for a project, or for the user if project is empty, and the folder that holds them.
func (h *Host) files(project string) (folder string, files []settingsFile, err error) {
	if project == "" {
		folder, err = h.folder.path()
		return folder, h.userFiles, err
	}
	folder, err = filepath.Abs(project)
	return folder, h.projectFiles, err
}

// An Edit is a planned change to one file.
type Edit struct {
	Path string
	// Adds is what installing merges into the file. The file itself is not for showing, since settings often hold keys.
	Adds string

	folder        string
	before, after []byte
	perm          fs.FileMode // of a new file
}

// Install plans the edits that add the hook for a project, or for the user if project is empty.
// A project's files are for a whole team, so they find the program on PATH and name no folder.
func (h *Host) Install(project string, p Program) ([]Edit, error) {
	if project != "" {
		p = Program{Path: "sentinel"}
	}
	return h.plan(project, p, format.install)
}

// Uninstall plans the edits that undo Install.
func (h *Host) Uninstall(project string, p Program) ([]Edit, error) {
	return h.plan(project, p, format.uninstall)
}

func (h *Host) plan(project string, p Program, change func(format, *Host, []byte, Program) ([]byte, error)) ([]Edit, error) {
	folder, files, err := h.files(project)
	if err != nil {
		return nil, err
	}
	edits := make([]Edit, len(files))
	for i, file := range files {
		e := Edit{Path: filepath.Join(folder, file.path), folder: folder, perm: 0o600}
		if project != "" {
			e.perm = 0o644
		}
		if e.before, err = readSettings(e.Path); err != nil {
			return nil, err
		}
		if e.after, err = change(file.format, h, e.before, p); err != nil {
			return nil, fmt.Errorf("%s was left as it is: %w", e.Path, err)
		}
		adds, _ := change(file.format, h, nil, p) // empty settings are valid
		e.Adds = string(adds)
		edits[i] = e
	}
	return edits, nil
}

// Changes reports whether the file is not yet as it should be.
func (e Edit) Changes() bool { return !bytes.Equal(e.before, e.after) }

// Apply writes the file. It removes one with nothing left in it, unless that is a link to one kept elsewhere.
func (e Edit) Apply() error {
	if !e.Changes() {
		return nil
	}
	if _, err := os.Readlink(e.Path); e.after == nil && err != nil {
		if err := os.Remove(e.Path); err != nil {
			return err
		}
		for dir := filepath.Dir(e.Path); dir != e.folder && isEmptyFolder(dir); dir = filepath.Dir(dir) {
			_ = os.Remove(dir) // an empty folder does no harm
		}
		return nil
	}
	if info, err := os.Stat(e.Path); err == nil {
		e.perm = info.Mode().Perm()
	}
	return atomicfile.Write(e.Path, []byte(cmp.Or(string(e.after), "{}\n")), e.perm)
}

func isEmptyFolder(path string) bool {
	info, statErr := os.Lstat(path)
	entries, err := os.ReadDir(path)
	return statErr == nil && info.IsDir() && err == nil && len(entries) == 0
}

// readSettings returns nil for a file that is not there.
func readSettings(path string) ([]byte, error) {
	const limit = 4 << 20
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > limit:
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", path, limit>>20)
	}
	return os.ReadFile(path)
}
