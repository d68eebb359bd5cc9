// Package registry keeps the user's list of MCP servers, which the proxy can serve by name.
package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/shell"

	"github.com/sentinel/sentinel/internal/cli/atomicfile"
)

// File is the registry's name in SENTINEL_HOME.
const File = "mcp_servers.json"

const (
	version    = 1
	maxServers = 256
	maxText    = 4096
)

// The errors that a caller's own mistake matches.
var (
	ErrInvalid  = errors.New("the server can't be added")
	ErrNotFound = errors.New("no such MCP server is registered")
)

// A Transport is the way to reach a server.
type Transport string

// The transports.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http"
	SSE   Transport = "sse"
)

// A Server is one entry.
type Server struct {
	// Name is up to 64 letters, digits, spaces and the characters "-_.".
	Name string `json:"name"`
	// Endpoint is an http(s) URL, or a command line. It may hold a credential.
	Endpoint    string `json:"endpoint"`
	Description string `json:"description"`
}

// Transport is SSE for a URL whose path ends in /sse, HTTP for any other URL, and else Stdio.
func (s Server) Transport() Transport {
	u, err := url.Parse(s.Endpoint)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return Stdio
	case strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), "/sse"):
		return SSE
	}
	return HTTP
}

// Command returns the program and arguments of a Stdio server, with quotes and variables read as
// a shell would. It runs nothing, and fails if the program is not installed.
func (s Server) Command() ([]string, error) {
	words, err := shell.Fields(s.Endpoint, nil)
	if err != nil {
		return nil, err
	} else if len(words) == 0 {
		return nil, errors.New("it is empty")
	}
	_, err = exec.LookPath(words[0])
	return words, err
}

func (s Server) validate() error {
	plain := func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(" -_.", r)
	}
	if strings.Trim(s.Name, ".") == "" || len(s.Name) > 64 || strings.TrimFunc(s.Name, plain) != "" {
		return errors.New(`a name is 1 to 64 letters, digits, spaces and the characters "-_."`)
	}
	if len(s.Endpoint) > maxText || len(s.Description) > maxText {
		return fmt.Errorf("the endpoint or the description is over the limit of %d bytes", maxText)
	}
	if s.Transport() == Stdio {
		if _, err := s.Command(); err != nil {
			return fmt.Errorf("the endpoint is neither an http(s) URL nor a command that can run here: %w", err)
		}
	}
	return nil
}

// A Registry is the list in one folder. It is safe for concurrent use.
type Registry struct {
	path string
	mu   sync.Mutex
}

type document struct {
	Version int      `json:"version"`
	Servers []Server `json:"servers"`
}

// In returns the registry in a folder. Its file need not exist.
func In(dir string) *Registry { return &Registry{path: filepath.Join(dir, File)} }

// List returns the servers in the order in which they were added.
func (r *Registry) List() ([]Server, error) {
	data, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var doc document
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, fmt.Errorf("%s: %w", r.path, err)
	}
	if doc.Version != version {
		return nil, fmt.Errorf("%s has version %d, and this Sentinel reads version %d", r.path, doc.Version, version)
	}
	return doc.Servers, nil
}

// Add registers a server under a name that is not taken.
func (r *Registry) Add(s Server) error {
	s.Name, s.Endpoint = strings.TrimSpace(s.Name), strings.TrimSpace(s.Endpoint)
	if err := s.validate(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return r.change(func(servers []Server) ([]Server, error) {
		switch {
		case index(servers, s.Name) >= 0:
			return nil, fmt.Errorf("%w: the name %q is taken", ErrInvalid, s.Name)
		case len(servers) >= maxServers:
			return nil, fmt.Errorf("%w: the registry is at its limit of %d", ErrInvalid, maxServers)
		}
		return append(servers, s), nil
	})
}

// Remove takes a server off the list.
func (r *Registry) Remove(name string) error {
	return r.change(func(servers []Server) ([]Server, error) {
		i := index(servers, name)
		if i < 0 {
			return nil, fmt.Errorf("%w: %.64q", ErrNotFound, name)
		}
		return slices.Delete(servers, i, i+1), nil
	})
}

func index(servers []Server, name string) int {
	return slices.IndexFunc(servers, func(s Server) bool { return s.Name == name })
}

func (r *Registry) change(edit func([]Server) ([]Server, error)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	servers, err := r.List()
	if err != nil {
		return err
	}
	if servers, err = edit(servers); err != nil {
		return err
	}
	data, err := json.MarshalIndent(document{version, servers}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(r.path, append(data, '\n'), 0o600)
}
