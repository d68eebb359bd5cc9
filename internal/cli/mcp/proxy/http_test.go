package proxy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel/internal/cli/mcp/registry"
)

func serveHTTP(t *testing.T, path string, handler http.HandlerFunc) Server {
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	return Endpoint(registry.Server{Endpoint: site.URL + path}, nil, nil)
}

func TestABadResponseFailsOnlyItsCall(t *testing.T) {
	const asJSON, asStream = "application/json", "text/event-stream"
	cases := []struct {
		status           int
		kind, body, want string
	}{
		{403, "text/html", "<h1>Forbidden</h1>", "HTTP 403"},
		{401, asJSON, `{"error":"invalid_token"}`, "HTTP 401"},
		{404, "text/plain", "not found", "HTTP 404"},
		{502, "", "", "HTTP 502"},
		{400, asJSON, `{"jsonrpc":"2.0","id":1,"error":{"code":-32022,"message":"old","data":{"supported":["x"]}}}`, `"code":-32022,"message":"old","data":{"supported":["x"]}`},
		{400, asJSON, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"no"}}`, `"code":-32000`},
		{429, asJSON, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32001,"message":"slow"}}`, `"code":-32001`},
		{202, "", "", "no answer"},
		{200, asJSON, `{"jsonrpc":"2.0","id":1,"result":{"mean":NaN}}`, "not valid JSON"},
		{200, asStream, "data: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":NaN}\n\n", "not valid JSON"},
		{200, asStream, ": ping\n\ndata: hello\n\n", "no answer"},
		{200, asJSON, "{\n \"jsonrpc\": \"2.0\", \"id\": 1,\n \"result\": {\n\"a\":1}}", `"result":{ "a":1}`},
		{200, asStream, "id: 5\nretry: 1\ndata:\n\n", `"result":{"after":"5"}`},
	}
	var next atomic.Int32
	server := serveHTTP(t, "", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.Header().Set("Content-Type", asStream)
			fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":1,\r\ndata: \"result\":{\"after\":%q}}\r\n\r\n", r.Header.Get("Last-Event-ID"))
			return
		}
		tt := cases[next.Add(1)-1]
		w.Header().Set("Content-Type", tt.kind)
		w.WriteHeader(tt.status)
		_, _ = io.WriteString(w, tt.body)
	})
	c, toClient := newWire(t)
	launch(t, Config{Servers: []Server{server}}, toClient)
	for i, tt := range cases {
		c.send(fmt.Sprintf(`"id":1,"method":"prompts/get","params":{"name":"p","arguments":{"n":"%d"}}`, i))
		if got := c.expect(tt.want); string(got["id"]) != "1" {
			t.Errorf("the client got %s", encode(got))
		}
	}
}

func TestAServerThatRestartsGetsANewHandshake(t *testing.T) {
	var current atomic.Pointer[mcp.StreamableHTTPHandler]
	start := func(f *fake) *fake {
		current.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return f.Server }, nil))
		return f
	}
	first, changed := start(newFake("box", nil)), make(chan bool, 9)
	server := serveHTTP(t, "/mcp", func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) })
	opts := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true }}
	c := connect(t, stateful, opts, Config{Servers: []Server{server}})
	c.want("run", nil, "done")

	second := start(newFake("box", nil))
	c.want("run", nil, "done")
	await(t, changed)
	c.want("run", nil, "done")
	first.wantCalls(t, "run")
	second.wantCalls(t, "run", "run")
	if err := server.Probe(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestAServerThatRefusesIsLeftOut(t *testing.T) {
	for _, path := range []string{"/mcp", "/sse"} {
		closed := serveHTTP(t, path, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
		connect(t, stateful, nil, Config{Servers: []Server{closed}}, newFake("box", nil)).want("box__run", nil, "done")
		if err := closed.Probe(t.Context()); err == nil || !strings.Contains(err.Error(), "HTTP 403") {
			t.Errorf("the probe of %s gives %v", path, err)
		}
	}
}

func TestAStatelessServerGetsItsHeaders(t *testing.T) {
	f := newFake("box", nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return f.Server }, &mcp.StreamableHTTPOptions{Stateless: true})
	c := connect(t, stateless, nil, Config{Servers: []Server{serveHTTP(t, "/mcp", handler.ServeHTTP)}})
	if c.want("run", nil, "done"); c.InitializeResult().ProtocolVersion != stateless {
		t.Errorf("the protocol is %s", c.InitializeResult().ProtocolVersion)
	}
}
