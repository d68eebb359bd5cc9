package home

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sentinel/sentinel/internal/cli/atomicfile"
	"github.com/sentinel/sentinel/rules"
)

// RepositoryPolicy is the name of a project's own policy.
const RepositoryPolicy = ".sentinel.yaml"

// A Repository is a project's own policy. It only tightens the user's, until they trust its exact content.
type Repository struct {
	Path  string        `json:"path"`
	Rules *rules.Policy `json:"-"`
	// Trusted is set where all of it is in force, and Changed where the user trusted other content.
	Trusted bool `json:"trusted"`
	Changed bool `json:"changed,omitempty"`
}

// String says how much of the file is in force.
func (r Repository) String() string {
	switch {
	case r.Trusted:
		return r.Path + " is trusted, so all of it is in force"
	case r.Changed:
		return r.Path + ` has changed since you trusted it, so it only tightens: read it, and run "sentinel rules trust"`
	}
	return r.Path + ` only tightens: to let it allow things, read it, and run "sentinel rules trust"`
}

// PolicyFor returns the user's policy, with that of each repository at or above a workspace or a working folder.
func (d Dir) PolicyFor(ctx context.Context, workspace, workingDir string) (Policy, error) {
	p, err := d.LoadPolicy(ctx)
	if err != nil {
		return p, err
	}
	return d.WithRepositories(p, workspace, workingDir)
}

// WithRepositories is PolicyFor with p in place of the user's policy.
func (d Dir) WithRepositories(p Policy, workspace, workingDir string) (Policy, error) {
	own, err := FindRepositoryPolicies(workspace)
	if err != nil {
		return Policy{}, err
	}
	paths := own
	if workingDir != workspace {
		visited, err := FindRepositoryPolicies(workingDir)
		if err != nil {
			return Policy{}, err
		}
		paths = slices.Concat(own, slices.DeleteFunc(visited, func(path string) bool { return slices.Contains(own, path) }))
	}
	for i, path := range paths {
		r, err := d.ReadRepository(path)
		if err != nil {
			return Policy{}, err
		}
		// An agent chooses its working folder, and must not gain what another project allows by going there.
		if r.Trusted = r.Trusted && i < len(own); r.Trusted {
			p.Rules = p.Rules.Extend(r.Rules)
		} else {
			p.Rules = p.Rules.Tighten(r.Rules)
		}
		p.Repositories = append(p.Repositories, r)
	}
	return p, nil
}

// FindRepositoryPolicies returns the repositories' files at or above a folder, the outermost first.
func FindRepositoryPolicies(dir string) (paths []string, err error) {
	dir, err = filepath.Abs(dir)
	for last := ""; err == nil && dir != last; last, dir = dir, filepath.Dir(dir) {
		path := filepath.Join(dir, RepositoryPolicy)
		if _, err := os.Lstat(path); err == nil {
			paths = slices.Insert(paths, 0, path)
		}
	}
	return paths, err
}

// A trustRecord is the user's word for one content of one file.
type trustRecord struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
	SHA256  string `json:"sha256"`
}

func recordOf(r Repository) trustRecord {
	return trustRecord{1, realPath(r.Path), fmt.Sprintf("%x", sha256.Sum256(r.Rules.YAML()))}
}

// realPath gives a file one name, through whichever links its folder is reached.
func realPath(path string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

func (d Dir) trustFile(path string) string { return d.fileAbout("trusted", realPath(path)) + ".json" }

// ReadRepository reads a repository's file, given by its absolute path.
func (d Dir) ReadRepository(path string) (r Repository, err error) {
	// An error about a link's target could quote any file on the machine to the model.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return r, fmt.Errorf("%s is not a plain file", path)
	}
	r.Path = path
	if r.Rules, err = rules.Load(path); err != nil {
		return r, err
	}
	var record trustRecord
	if data, err := os.ReadFile(d.trustFile(path)); err == nil && json.Unmarshal(data, &record) == nil {
		r.Trusted = record == recordOf(r)
		r.Changed = !r.Trusted
	}
	return r, nil
}

// Trust lets a repository's file allow things, while it has the content that was read.
func (d Dir) Trust(r Repository) error {
	data, err := json.Marshal(recordOf(r))
	if err != nil {
		return err
	}
	return atomicfile.Write(d.trustFile(r.Path), data, 0o600)
}

// Untrust takes back the trust in a repository's file, given by its absolute path. The file need not exist.
func (d Dir) Untrust(path string) error {
	err := os.Remove(d.trustFile(path))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is not trusted", path)
	}
	return err
}
