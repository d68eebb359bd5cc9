// Package disk looks at the files and repositories that a call would touch. It writes nothing,
// and runs nothing that a repository names. Paths are absolute, with forward slashes.
package disk

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// The limits of looking at one call.
const (
	maxTime = 3 * time.Second
	// maxFile is the size of the largest file that is read, and maxRead that of all together.
	maxFile = 1 << 20
	maxRead = 16 << 20
	// maxEntries bounds the names that are listed from folders.
	maxEntries = 200_000
)

var errLimit = errors.New("disk: past the limit of time or size")

// A View looks at the disk for one call. Once it is past a limit, it sees nothing more.
type View struct {
	workspace, home string
	deadline        time.Time
	read, listed    int
	// roots holds where the workspace and the home folder lead.
	roots        map[string]string
	repositories map[string]*Repository
	// types saves asking about the same folders for each path below them.
	types map[string]Type
}

// NewView returns a View for a call in a workspace. Either folder may be empty.
func NewView(workspace, home string) *View {
	return &View{
		workspace: workspace, home: home, deadline: time.Now().Add(maxTime),
		roots: map[string]string{}, repositories: map[string]*Repository{}, types: map[string]Type{},
	}
}

// Spent reports whether the View is past a limit.
func (v *View) Spent() bool {
	return v.read > maxRead || v.listed > maxEntries || time.Now().After(v.deadline)
}

// A Type is what stands at a path.
type Type uint8

// The types.
const (
	Unknown Type = iota // it can't be seen, or is a pipe or a device
	Missing
	File
	Folder
	Link
)

// TypeOf returns what stands at a path. It does not follow a link at the path's end.
func (v *View) TypeOf(name string) Type {
	if v.Spent() {
		return Unknown
	}
	if _, ok := v.types[name]; !ok {
		v.types[name] = typeOf(name)
	}
	return v.types[name]
}

func typeOf(name string) Type {
	switch info, err := os.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return Missing
	case err != nil:
	case info.Mode().IsRegular():
		return File
	case info.IsDir():
		return Folder
	case info.Mode()&fs.ModeSymlink != 0:
		return Link
	}
	return Unknown
}

// head returns up to n bytes of a regular file, and its size.
func (v *View) head(name string, n int64) (content []byte, size int64, ok bool) {
	// Opening a device may act on it, and opening a pipe waits for a writer.
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() || v.Spent() {
		return nil, 0, false
	}
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, false
	}
	defer f.Close()
	content = make([]byte, min(info.Size(), n))
	v.read += len(content)
	_, err = io.ReadFull(f, content)
	return content, info.Size(), err == nil
}

// Text returns the content of a text file of up to 1 MiB.
func (v *View) Text(name string) (string, bool) {
	// A shell, too, takes a file for a program only by its first line.
	start, size, ok := v.head(name, 80)
	if start, _, _ = bytes.Cut(start, []byte("\n")); !ok || size > maxFile || bytes.IndexByte(start, 0) >= 0 {
		return "", false
	}
	content, _, ok := v.head(name, maxFile)
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n"), ok
}

// Same reports whether two files are seen to hold the same.
func (v *View) Same(a, b string) bool {
	first, size, ok := v.head(a, maxFile)
	second, otherSize, otherOK := v.head(b, maxFile)
	return ok && otherOK && size <= maxFile && size == otherSize && bytes.Equal(first, second)
}

// list returns what is in a folder, in no order.
func (v *View) list(dir string) ([]fs.DirEntry, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, nil
	}
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var all []fs.DirEntry
	for !v.Spent() {
		entries, err := f.ReadDir(1024)
		all, v.listed = append(all, entries...), v.listed+len(entries)
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, errLimit
}

// Glob returns the paths that exist of those that a shell would expand a pattern to.
func (v *View) Glob(pattern string) ([]string, error) {
	if !strings.ContainsAny(pattern, "*?[") || v.TypeOf(pattern) > Missing {
		switch v.TypeOf(pattern) {
		case Missing:
			return nil, nil
		case Unknown:
			return nil, errLimit
		}
		return []string{pattern}, nil
	}
	dirs, err := v.Glob(path.Dir(pattern))
	if err != nil {
		return nil, err
	}
	var found []string
	want := strings.ReplaceAll(path.Base(pattern), "[!", "[^")
	for _, dir := range dirs {
		entries, err := v.list(dir)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if ok, err := path.Match(want, e.Name()); err != nil {
				return nil, err
			} else if ok && (e.Name()[0] != '.' || want[0] == '.') {
				found = append(found, path.Join(dir, e.Name()))
			}
		}
	}
	return found, nil
}

// maxLinks is how many links a system follows in one path.
const maxLinks = 40

// Follow returns where a path leads through symbolic links, whether or not its end exists.
// The path need not be clean. The workspace and the home folder keep the names they were given.
func (v *View) Follow(name string) string {
	if target := v.physical(name); target != path.Clean(name) {
		return v.respell(target)
	}
	return path.Clean(name)
}

func (v *View) physical(name string) string {
	volume := filepath.VolumeName(name)
	at, rest := volume+"/", name[len(volume):]
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(at, part)
		if next == at {
			continue
		}
		switch v.TypeOf(next) {
		case Folder:
			at = next
		case Link:
			target, err := os.Readlink(next)
			if links++; err != nil || links > maxLinks {
				return path.Clean(name)
			}
			if volume = filepath.VolumeName(target); filepath.IsAbs(target) {
				at = volume + "/"
			}
			rest = filepath.ToSlash(target[len(volume):]) + "/" + rest
		default:
			return path.Join(next, rest)
		}
	}
	return at
}

// respell returns a path without links under the name by which the caller knows its folder.
func (v *View) respell(name string) string {
	for _, dir := range [...]string{v.workspace, v.home} {
		if dir == "" {
			continue
		}
		if target := v.physicalRoot(dir); Within(name, target) {
			return path.Join(dir, name[len(target):])
		}
	}
	return name
}

func (v *View) physicalRoot(dir string) string {
	if _, ok := v.roots[dir]; !ok {
		v.roots[dir] = v.physical(dir)
	}
	return v.roots[dir]
}

// Within reports whether name is dir or lies below it.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}
