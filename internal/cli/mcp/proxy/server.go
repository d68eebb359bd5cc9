package proxy

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel/internal/cli/mcp/registry"
	"github.com/sentinel/sentinel/internal/cli/mcp/spans"
	"github.com/sentinel/sentinel/internal/secrets"
)

// MaxMessage is above the 32 MiB that can be scanned, so that a large result is withheld before it ends the connection.
const MaxMessage = 48 << 20

// A Server is an MCP server to guard.
type Server struct {
	// Name is for people, and among several servers it comes before each tool's name.
	Name string
	// Identity stays the same for as long as this is the same server. Its tools are pinned under it.
	Identity  string
	Transport mcp.Transport
}

// Command returns the server that a program is. It inherits the environment, without Sentinel's own variables.
func Command(argv []string, stderr io.Writer) Server {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr, cmd.WaitDelay = stderr, time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SENTINEL_") })

	// "node server.js" is another server in each folder.
	words := slices.Clone(argv)
	for i, word := range words {
		if info, err := os.Stat(word); err == nil && !info.IsDir() {
			words[i], _ = filepath.Abs(word) // Stat has just found the folder
		}
	}
	return Server{
		Name: filepath.Base(argv[0]), Identity: identity(words...),
		Transport: program{cmd},
	}
}

// Endpoint returns the server at a URL, or the one that a command line starts. header goes with each HTTP request.
func Endpoint(entry registry.Server, header http.Header, stderr io.Writer) (s Server, _ error) {
	if entry.Transport() == registry.Stdio {
		argv, err := entry.Command()
		if err != nil {
			return s, err
		}
		s = Command(argv, stderr)
	} else {
		u, err := url.Parse(entry.Endpoint)
		if err != nil {
			return s, withoutURL(err)
		}
		s = Server{Name: u.Host, Identity: identity(entry.Endpoint)}
		site := &site{origin: u, header: header}
		if client := (&http.Client{Transport: site}); entry.Transport() == registry.SSE {
			s.Transport = &mcp.SSEClientTransport{Endpoint: entry.Endpoint, HTTPClient: client, MaxEventSize: MaxMessage}
		} else {
			s.Transport = streamable{&mcp.StreamableClientTransport{Endpoint: entry.Endpoint, HTTPClient: client, MaxEventSize: MaxMessage}, site}
		}
	}
	if entry.Name != "" {
		s.Name = entry.Name
	}
	return s, nil
}

func (s Server) connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := s.Transport.Connect(ctx)
	return conn, withoutURL(err)
}

func (s Server) network() spans.Transport {
	if _, ok := s.Transport.(program); ok {
		return spans.Pipe
	}
	return spans.TCP
}

// identity masks credentials first, so that a new token does not make a new server.
func identity(words ...string) string { return digest(secrets.Mask(strings.Join(words, " "))) }

func digest(parts ...string) string {
	sum := sha256.Sum256(encode(parts))
	return hex.EncodeToString(sum[:16])
}
