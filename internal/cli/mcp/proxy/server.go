package proxy

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/mcp/registry"
	"github.com/sentinel/sentinel/internal/cli/mcp/spans"
	"github.com/sentinel/sentinel/internal/secrets"
)

// A Server is an MCP server to guard. If it can't be started, that shows when the proxy connects.
type Server struct {
	// name is for people, and among several servers it comes before each tool's name.
	name string
	// identity stays the same for as long as this is the same server. Its tools are pinned under it.
	identity string
	network  spans.Transport
	connect  func() (connection, error)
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
	return Server{filepath.Base(argv[0]), identity(words...), spans.Pipe, func() (connection, error) { return startProgram(cmd) }}
}

// Endpoint returns the server at a URL, or the one that a command line starts. header goes with each HTTP request.
func Endpoint(entry registry.Server, header http.Header, stderr io.Writer) (s Server) {
	if transport := entry.Transport(); transport != registry.Stdio {
		at, _ := url.Parse(entry.Endpoint) // Transport has parsed it
		s = Server{at.Host, identity(entry.Endpoint), spans.TCP, func() (connection, error) {
			if transport == registry.SSE {
				return newSSE(&site{at, header}), nil
			}
			return newStreamable(&site{at, header}), nil
		}}
	} else if argv, err := entry.Command(); err != nil {
		s.connect = func() (connection, error) { return nil, err }
	} else {
		s = Command(argv, stderr)
	}
	if entry.Name != "" {
		s.name = entry.Name
	}
	return s
}

// Probe starts or reaches the server, makes the handshake, and lets it go.
func (s Server) Probe(ctx context.Context) error {
	conn, err := s.connect()
	if err != nil {
		return err
	}
	defer conn.close()
	server := newPeer(conn)
	server.answer = func(context.Context, message) (json.RawMessage, error) {
		return nil, failure(jsonrpc.CodeMethodNotFound, "this is only a probe")
	}
	server.notice, server.noise = func(context.Context, message) {}, func([]byte) {}
	server.contextOf = func(message) context.Context { return ctx }
	go func() { _ = server.read() }() // the call reports how it ended
	_, err = server.call(ctx, message{method: "initialize", body: encode(map[string]any{
		"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": mcp.Implementation{Name: "sentinel", Version: home.Version()},
	})})
	return err
}

// identity masks credentials first, so that a new token does not make a new server.
func identity(words ...string) string { return digest(secrets.Mask(strings.Join(words, " "))) }

func digest(parts ...string) string {
	sum := sha256.Sum256(encode(parts))
	return hex.EncodeToString(sum[:16])
}
