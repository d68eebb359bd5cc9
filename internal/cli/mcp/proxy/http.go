package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const versionHeader = "Mcp-Protocol-Version"

// A site sends one server's requests, and no redirect or SSE endpoint takes its headers elsewhere.
type site struct {
	origin  *url.URL
	header  http.Header
	version atomic.Pointer[string] // once it is agreed
}

func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != s.origin.Scheme || r.URL.Host != s.origin.Host {
		return nil, errors.New("the server points to another site; if that is right, give that site's URL")
	}
	r = r.Clone(r.Context())
	maps.Copy(r.Header, s.header)
	if version := s.version.Load(); version != nil && r.Header.Get(versionHeader) == "" {
		r.Header.Set(versionHeader, *version)
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && r.Method == http.MethodPost && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = http.MaxBytesReader(nil, response.Body, MaxMessage)
	}
	return response, err
}

// streamable adds what the SDK's transport does only after a handshake by the SDK's own client.
type streamable struct {
	*mcp.StreamableClientTransport
	site *site
}

// follow names the agreed version from now on, and passes to the peer what the server sends outside any request.
func (t streamable) follow(ctx context.Context, p *peer, version string) {
	t.site.version.Store(&version)
	go func() {
		for t.listen(ctx, p) {
			select {
			case <-p.gone:
				return
			case <-time.After(2 * time.Second):
			}
		}
	}()
}

// listen reads the server's stream until it ends, and reports whether to open it again.
func (t streamable) listen(ctx context.Context, p *peer) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.Endpoint, nil)
	if err != nil {
		return false
	}
	request.Header.Set("Accept", "text/event-stream")
	if id := p.conn.SessionID(); id != "" {
		request.Header.Set("Mcp-Session-Id", id)
	}
	response, err := t.HTTPClient.Do(request)
	if err != nil {
		return true
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return response.StatusCode >= http.StatusInternalServerError // a server need not offer the stream
	}
	for data := range events(response.Body) {
		if msg, err := jsonrpc.DecodeMessage(data); err == nil {
			p.receive(ctx, msg)
		}
	}
	return true
}

// events yields the data of each server-sent event, and stops at one that is over MaxMessage.
func events(r io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, MaxMessage)
		var data []byte
		for len(data) <= MaxMessage && lines.Scan() {
			if part, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
				data = append(append(data, part...), '\n')
			} else if len(lines.Bytes()) == 0 && data != nil {
				if !yield(data) {
					return
				}
				data = nil
			}
		}
	}
}
