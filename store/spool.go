package store

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel"
)

const (
	// spoolAfter is how long Save waits for the database, so that a hook spools before its host ends it.
	spoolAfter = 2 * time.Second
	briefWait  = spoolAfter / 8
	maxSpooled = 4096
)

// A spool is a folder with a file for each change that the database could not take. A file's
// name is its format's version, its time and a random part, and its content the change as JSON.
//
// A full disk mostly still has room for an empty file. One stands for a flag, and its name
// ends in the session's id.
type spool string

const spoolPrefix = "v1-"

// writeChange writes a session's change. Waits that were in vain count against this one, as
// one call often makes several changes, and must end before its host gives up on it.
func (s *Store) writeChange(wait time.Duration, join func(*group)) error {
	wait = max(wait-time.Duration(s.wasted.Load()), briefWait)
	err := s.writeWithin(wait, join)
	if err != nil {
		s.wasted.Add(int64(wait))
	}
	return err
}

// names lists the changes, the oldest first.
func (dir spool) names() ([]string, error) {
	if dir == "" {
		return nil, nil
	}
	files, err := os.ReadDir(string(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, file := range files {
		if strings.HasPrefix(file.Name(), spoolPrefix) {
			names = append(names, file.Name())
		}
	}
	return names, err
}

func (dir spool) path(name string) string { return filepath.Join(string(dir), name) }

// put returns an error unless all of c is kept.
func (dir spool) put(c sentinel.Change) error {
	name := fmt.Sprintf("%s%019d-%.8s", spoolPrefix, time.Now().UnixNano(), rand.Text())
	err := dir.write(name, c)
	if err != nil && c.Flag != nil {
		_ = os.WriteFile(dir.path(name+"."+base64.RawURLEncoding.EncodeToString([]byte(c.Session))), nil, 0o600) // err tells
	}
	return err
}

func (dir spool) write(name string, c sentinel.Change) error {
	if names, err := dir.names(); err != nil || len(names) >= maxSpooled {
		return errors.Join(err, errors.New("the spool is full"))
	}
	f, err := os.CreateTemp(string(dir), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(json.NewEncoder(f).Encode(c), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), dir.path(name))
}

func (dir spool) read(name string) (c sentinel.Change, err error) {
	if _, encoded, onlyFlag := strings.Cut(name, "."); onlyFlag {
		id, err := base64.RawURLEncoding.DecodeString(encoded)
		flag := &Flag{Reason: "it was compromised while the disk was full, so the cause is not known", Time: time.Now()}
		return sentinel.Change{Session: string(id), Flag: flag}, err
	}
	text, err := os.ReadFile(dir.path(name))
	if err == nil {
		err = json.Unmarshal(text, &c)
	}
	return c, err
}

// drain moves what is spooled into the database. If it can't, it returns the flags that wait, by
// session. That is an error only where some change is for one of sessions, so that the others go on.
func (s *Store) drain(sessions ...string) (waiting map[string]*Flag, err error) {
	names, err := s.spool.names()
	if err != nil || len(names) == 0 {
		return nil, s.failure(err)
	}
	changes := map[string]sentinel.Change{}
	waiting = map[string]*Flag{}
	for _, name := range names {
		c, readErr := s.spool.read(name)
		if readErr == nil {
			changes[name] = c
		} else if !errors.Is(readErr, fs.ErrNotExist) { // another process was quicker
			err = s.failure(fmt.Errorf("%s can't be read: %w", s.spool.path(name), readErr))
		}
		if waiting[c.Session] == nil {
			waiting[c.Session] = c.Flag
		}
	}
	if err != nil {
		return waiting, err
	}
	take := func(g *group) {
		g.changes = append(g.changes, func(t *transaction) error { return t.takeSpooled(names, changes) })
	}
	if needed := slices.ContainsFunc(sessions, func(id string) bool { _, waits := waiting[key(id)]; return waits && id != "" }); needed {
		if err := s.writeChange(patience, take); err != nil {
			return waiting, err
		}
	} else if s.writeWithin(briefWait, take) != nil {
		return waiting, nil
	}
	for _, name := range names {
		_ = os.Remove(s.spool.path(name)) // one that stays is not taken again
	}
	return nil, nil
}

// takeSpooled applies each change once, though many processes find it, and any may die before it removes the file.
func (t *transaction) takeSpooled(names []string, changes map[string]sentinel.Change) error {
	taken, err := queryIn(t, scanValue[string], "SELECT name FROM sentinel_spooled")
	if err != nil {
		return err
	}
	now := time.Now()
	for _, name := range names {
		if c, read := changes[name]; read && !slices.Contains(taken, name) {
			if err := t.save(&save{Change: c}); err != nil {
				return err
			}
			if err := t.exec("INSERT INTO sentinel_spooled VALUES (?, ?)", name, nanos(now)); err != nil {
				return err
			}
		}
	}
	return t.exec("DELETE FROM sentinel_spooled WHERE taken < ?", nanos(now.Add(-24*time.Hour)))
}
