package proxy

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/sentinel/sentinel/internal/cli/atomicfile"
)

const pinVersion = 1

// Pins is the folder that keeps each tool's definition as it was first seen, or last accepted.
// Each tool has its own file, so that proxies can share the folder without a lock.
type Pins string

// PinsIn returns the pins in the binary's folder.
func PinsIn(dir string) Pins { return Pins(filepath.Join(dir, "mcp_tools")) }

// A Change is a tool whose server now defines it otherwise.
type Change struct {
	// ID stands for this new definition of this tool.
	ID     string `json:"id,omitempty"`
	Server string `json:"server"`
	Tool   string `json:"tool"`
	Before object `json:"pinned"`
	After  object `json:"offered,omitempty"`

	path string
}

// A pin is a file. Its Change has no ID while the tool is as it was.
type pin struct {
	Version int `json:"version"`
	Change
}

// Fields returns the names of the definition's fields that differ, in order.
func (c *Change) Fields() []string {
	both := maps.Clone(c.Before)
	maps.Copy(both, c.After)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(key string) bool {
		// _meta is for the client, and may differ each time.
		return key == "_meta" || reflect.DeepEqual(decode(c.Before[key]), decode(c.After[key]))
	})
}

// reason is read by the model, so it quotes nothing of the new definition.
func (c *Change) reason() string {
	return "the tool's definition has changed since it was first seen (a person can review change " + c.ID + ` with "sentinel mcp changes")`
}

// compare pins a tool that is new, and returns the change of one that differs from its pin.
func (dir Pins) compare(server Server, tool string, definition object) (*Change, error) {
	path := filepath.Join(string(dir), digest(server.identity, tool)+".json")
	c, err := readPin(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, writePin(Change{Server: server.name, Tool: tool, Before: definition, path: path})
	} else if err != nil {
		return nil, err
	}
	recorded := c.ID
	if c.After = definition; len(c.Fields()) == 0 {
		c.ID, c.After = "", nil
	} else {
		c.ID = digest(path, string(encode(decode(encode(definition.with("_meta", nil))))))[:12]
	}
	if c.ID != recorded {
		err = writePin(*c)
	}
	if c.ID == "" {
		return nil, err
	}
	return c, err
}

func (c *Change) accept() error {
	return writePin(Change{Server: c.Server, Tool: c.Tool, Before: c.After, path: c.path})
}

// Changes returns those that no person has accepted.
func (dir Pins) Changes() ([]*Change, error) {
	files, err := os.ReadDir(string(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	changes := []*Change{}
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		c, err := readPin(filepath.Join(string(dir), file.Name()))
		if err != nil {
			return nil, err
		} else if c.ID != "" {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

// Accept pins the new definitions of some changes. If an id is unknown, it pins none.
func (dir Pins) Accept(ids ...string) error {
	changes, err := dir.Changes()
	if err != nil {
		return err
	}
	var chosen []*Change
	for _, id := range ids {
		i := slices.IndexFunc(changes, func(c *Change) bool { return c.ID == id })
		if i < 0 {
			return fmt.Errorf("no change has the id %.64q", id)
		}
		chosen = append(chosen, changes[i])
	}
	for _, c := range chosen {
		err = errors.Join(err, c.accept())
	}
	return err
}

func readPin(path string) (*Change, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var p pin
	if err := json.Unmarshal(data, &p); err != nil || p.Version != pinVersion || p.Before == nil {
		return nil, fmt.Errorf("%s is not a pinned tool of version %d; delete it to pin the tool anew", path, pinVersion)
	}
	p.path = path
	return &p.Change, nil
}

func writePin(c Change) error { return atomicfile.Write(c.path, encode(pin{pinVersion, c}), 0o600) }
