// Package home is the binary's folder, SENTINEL_HOME, and the Sentinel that its files describe.
package home

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Dir is the folder that holds the binary's state. It need not exist yet.
type Dir string

// Locate returns SENTINEL_HOME, or else "sentinel" in the user's configuration folder.
func Locate() (Dir, error) {
	dir := os.Getenv("SENTINEL_HOME")
	if dir == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return "", fmt.Errorf("%w; set SENTINEL_HOME", err)
		}
		dir = filepath.Join(config, "sentinel")
	}
	dir, err := filepath.Abs(dir)
	return Dir(dir), err
}

// Create makes the folder, private to the user, if it is not there.
func (d Dir) Create() error { return os.MkdirAll(string(d), 0o700) }

// File returns the path of a file in the folder.
func (d Dir) File(name string) string { return filepath.Join(string(d), name) }

// Policy returns the file or HTTPS URL of the user's policy: SENTINEL_POLICY, or else rules.yaml.
func (d Dir) Policy() string { return cmp.Or(os.Getenv("SENTINEL_POLICY"), d.File("rules.yaml")) }

// Model returns the file of the user's own classifier, which takes the embedded one's place if it exists.
func (d Dir) Model() string { return d.File("classifier.model") }

// Packs returns the folder of the user's own packs, or nil if there is none.
func (d Dir) Packs() fs.FS {
	if _, err := os.Lstat(d.File("packs")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.DirFS(d.File("packs"))
}

// Store returns the path or PostgreSQL URL of the store: SENTINEL_STORE, or else sentinel.db.
func (d Dir) Store() string { return cmp.Or(os.Getenv("SENTINEL_STORE"), d.File("sentinel.db")) }

// Protected returns the paths that an agent may not touch: the folder, and what the environment keeps elsewhere.
func (d Dir) Protected() []string {
	paths := []string{string(d)}
	if policy := d.Policy(); !strings.Contains(policy, "://") {
		paths = append(paths, policy)
	}
	if db := d.Store(); !strings.Contains(db, "://") {
		paths = append(paths, db, db+"-wal", db+"-shm")
	}
	return paths
}
