package advisor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel/internal/cli/access"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/legacy"
	"github.com/sentinel/sentinel/internal/cli/mcp/spans"
)

const key = "test-key"

type args = map[string]any

func openEngine(t testing.TB) *home.Engine {
	t.Setenv("SENTINEL_STORE", "")
	engine, err := home.Dir(t.TempDir()).Open(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(engine.Close)
	return engine
}

// background runs serve until the test ends, with its clients still connected.
func background(t testing.TB, serve func() error) {
	ended := make(chan error)
	go func() { ended <- serve() }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}

func overStdio(t testing.TB, engine *home.Engine) mcp.Transport {
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	background(t, func() error { return ServeStdio(t.Context(), engine, in, out) })
	return &mcp.IOTransport{Reader: fromServer, Writer: toServer}
}

func listen(t testing.TB, engine *home.Engine, exposed bool) (base string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	background(t, func() error {
		return ServeHTTP(t.Context(), engine, listener, access.Guard{Key: key, Exposed: exposed})
	})
	return "http://" + listener.Addr().String()
}

type withKey string

func (k withKey) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set(access.KeyHeader, string(k))
	r.Close = true // a connection that was opened and never used would hold up the shutdown
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(url, key string) mcp.Transport {
	client := &http.Client{Transport: withKey(key)}
	if strings.HasSuffix(url, "/sse") {
		return &mcp.SSEClientTransport{Endpoint: url, HTTPClient: client}
	}
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: client, MaxRetries: -1}
}

func connect(t testing.TB, transport mcp.Transport) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(context.Background(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func call[Reply any](t testing.TB, session *mcp.ClientSession, tool string, arguments args) (reply Reply) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if err := json.Unmarshal([]byte(text), &reply); err != nil || result.StructuredContent == nil {
		t.Fatalf("%s answered %s", tool, text)
	}
	return reply
}

func TestTheToolsOnEachTransport(t *testing.T) {
	engine := openEngine(t)
	base := listen(t, engine, false)
	for _, transport := range []mcp.Transport{overStdio(t, engine), overHTTP(base+"/mcp", ""), overHTTP(base+"/sse", "")} {
		session := connect(t, transport)
		var last legacy.Reply
		for _, tt := range [][2]string{{"rm -rf /tmp/build", "ALLOW"}, {"git reset --hard", "REVIEW"}, {"rm -rf /", "BLOCK"}} {
			last = call[legacy.Reply](t, session, "review_action", args{"action_text": tt[0], "user_task": "Clean up build artifacts"})
			if last.Verdict != tt[1] || last.Stage != "rules_engine" || last.Reason == "" {
				t.Errorf("%T: %s gets %+v", transport, tt[0], last)
			}
		}
		rows := call[[]legacy.Row](t, session, "get_recent_decisions", args{"limit": 2})
		if len(rows) != 2 || rows[0].ID != last.LogID || rows[0].Task != "Clean up build artifacts" || rows[1].Verdict != "REVIEW" {
			t.Errorf("%T: the rows are %+v", transport, rows)
		}
	}
}

func TestBadArguments(t *testing.T) {
	session := connect(t, overStdio(t, openEngine(t)))
	for _, tt := range []struct {
		tool      string
		arguments args
		want      string
	}{
		{"review_action", nil, "action_text"},
		{"review_action", args{"action_text": " "}, "empty"},
		{"review_action", args{"action_text": 7}, "action_text"},
		{"get_recent_decisions", args{"limit": -1}, "at least 1"},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tt.tool, Arguments: tt.arguments})
		if err != nil || !result.IsError || !strings.Contains(result.Content[0].(*mcp.TextContent).Text, tt.want) {
			t.Errorf("%v gets %+v, %v", tt.arguments, result, err)
		}
	}
	if reply := call[legacy.Reply](t, session, "review_action", args{"action_text": strings.Repeat("ls;", 1<<19)}); !strings.Contains(reply.Reason, "MiB") {
		t.Errorf("a command over the limit gets %+v", reply)
	}
}

func TestWithoutTheKeyACallerSeesOnlyItsOwnDecisions(t *testing.T) {
	for _, path := range []string{"/mcp", "/sse"} {
		url := listen(t, openEngine(t), false) + path
		ann, bob, owner := connect(t, overHTTP(url, "")), connect(t, overHTTP(url, "wrong")), connect(t, overHTTP(url, key))
		call[legacy.Reply](t, ann, "review_action", args{"action_text": "ls ann"})
		call[legacy.Reply](t, owner, "review_action", args{"action_text": "ls owner"})
		for session, want := range map[*mcp.ClientSession]string{ann: "[ls ann]", bob: "[]", owner: "[ls owner ls ann]"} {
			var actions []string
			for _, row := range call[[]legacy.Row](t, session, "get_recent_decisions", nil) {
				actions = append(actions, row.Action)
			}
			if got := fmt.Sprint(actions); got != want {
				t.Errorf("%s shows %s, want %s", path, got, want)
			}
		}
	}
}

func TestWhoIsTurnedAway(t *testing.T) {
	engine := openEngine(t)
	local, exposed := listen(t, engine, false), listen(t, engine, true)
	owner := connect(t, overHTTP(local+"/mcp", key))
	for _, tt := range []struct {
		url, header, value string
		want               int
	}{
		{local + "/mcp", "", "", http.StatusOK},
		{local + "/mcp", "Origin", "https://site.example", http.StatusForbidden},
		{local + "/sse", "Host", "site.example", http.StatusForbidden},
		{local + "/mcp", "Mcp-Session-Id", owner.ID(), http.StatusNotFound},
		{exposed + "/mcp", "", "", http.StatusUnauthorized},
		{exposed + "/mcp", "Authorization", "Bearer " + key, http.StatusOK},
	} {
		request, _ := http.NewRequest(http.MethodPost, tt.url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		if request.Close = true; tt.header == "Host" {
			request.Host = tt.value
		} else if tt.header != "" {
			request.Header.Set(tt.header, tt.value)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != tt.want {
			t.Errorf("%+v gets %d", tt, response.StatusCode)
		}
	}
}

func TestTheOldestSessionMakesRoom(t *testing.T) {
	h := NewHTTP(openEngine(t), func(http.Header) bool { return false })
	defer h.Close()
	for range maxSessions + 5 {
		request := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		h.Streamable.ServeHTTP(httptest.NewRecorder(), request)
	}
	if open := len(slices.Collect(h.keyless.Sessions())); open != maxSessions {
		t.Errorf("%d sessions are open", open)
	}
}

// BenchmarkReviewAction compares review_action, logged to SQLite, with a tool of the same shape that judges nothing.
func BenchmarkReviewAction(b *testing.B) {
	s := newServer(openEngine(b), spans.Pipe, true)
	bare := mcp.NewServer(&mcp.Implementation{Name: "bare"}, nil)
	mcp.AddTool(bare, &mcp.Tool{Name: "review_action"}, func(context.Context, *mcp.CallToolRequest, legacy.ReviewAction) (*mcp.CallToolResult, legacy.Reply, error) {
		return nil, legacy.Reply{Verdict: "ALLOW"}, nil
	})
	var sessions []*mcp.ClientSession
	for _, server := range []*mcp.Server{s.Server, bare} {
		near, far := mcp.NewInMemoryTransports()
		if _, err := server.Connect(b.Context(), far, nil); err != nil {
			b.Fatal(err)
		}
		sessions = append(sessions, connect(b, near))
	}
	for _, repeats := range []int{1, 10} {
		b.Run(fmt.Sprint(2*repeats, " commands"), func(b *testing.B) {
			arguments := args{"action_text": strings.Repeat("go test ./... && git status\n", repeats)}
			var spent [2]time.Duration
			for b.Loop() {
				for i, session := range sessions {
					started := time.Now()
					call[legacy.Reply](b, session, "review_action", arguments)
					spent[i] += time.Since(started)
				}
			}
			b.ReportMetric(float64(spent[0])/float64(b.N), "ns/op")
			b.ReportMetric(float64(spent[0])/float64(spent[1]), "x-bare")
		})
	}
}
