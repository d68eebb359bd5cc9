package server

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/sentinel/sentinel"

	"github.com/sentinel/sentinel/internal/cli/access"
)

func TestWhoNeedsTheKey(t *testing.T) {
	for _, exposed := range []bool{false, true} {
		f := start(t, func(cfg *Config) { cfg.Guard.Exposed = exposed })
		open := []string{"/openapi.json"}
		if !exposed {
			open = append(open, "/health", "/status", "/review")
		}
		routes := f.routes()
		if exposed {
			routes = append(routes, route{method: "POST", path: "/mcp"}, route{method: "GET", path: "/sse"})
		}
		for _, rt := range routes {
			for _, header := range []http.Header{{}, {access.KeyHeader: {"wrong"}}, {access.KeyHeader: {f.signInCode}}} {
				r := f.send(rt.method+" "+strings.NewReplacer("{", "", "}", "").Replace(rt.path), header, nil)
				if refused := r.status == http.StatusUnauthorized; refused == slices.Contains(open, rt.path) {
					t.Errorf("exposed %v: %s %s with %v gave %d", exposed, rt.method, rt.path, header, r.status)
				}
			}
		}
	}
}

func TestTheAgentKeyLiftsNothing(t *testing.T) {
	f := start(t, func(cfg *Config) { cfg.Guard.Exposed = true })
	key, err := os.ReadFile(f.AgentKeySource())
	must(t, err)
	var open []string
	for _, rt := range f.routes() {
		request := rt.method + " " + strings.NewReplacer("{", "", "}", "").Replace(rt.path)
		if f.send(request, http.Header{access.KeyHeader: {strings.TrimSpace(string(key))}}, nil).status != http.StatusForbidden {
			open = append(open, request)
		}
	}
	want := "GET /openapi.json, POST /sign-in, GET /health, GET /status, POST /review, POST /check, POST /inspect, POST /sessions, " +
		"POST /sessions/id/messages, POST /sessions/id/compromise, POST /sessions/id/close, GET /approvals/id"
	if got := strings.Join(open, ", "); got != want {
		t.Errorf("the agent key opens %s", got)
	}
	f.send("GET /health", http.Header{access.KeyHeader: {f.cfg.Guard.AgentKey()}}, nil).want("status", "ok", "project_root", "")
}

func TestLargeBodiesTakeTurns(t *testing.T) {
	f := start(t)
	large := object{"tool": "read", "result": strings.Repeat("plain words ", largeBody/4)}
	must(t, f.largeBodies.Acquire(t.Context(), maxLargeBodies))
	var answered atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() { answered.Store(f.do("POST /inspect", large).at("allowed") == true) })
	eventually(t, "the large body queues", func() bool { return !f.largeBodies.TryAcquire(0) })
	f.review("ls").want("verdict", "ALLOW")
	if answered.Load() {
		t.Error("it was read without room")
	}
	f.largeBodies.Release(maxLargeBodies)
	if wg.Wait(); !answered.Load() {
		t.Error("it was refused")
	}
	eventually(t, "its room is given back", func() bool { return f.largeBodies.TryAcquire(maxLargeBodies) })
}

func TestForeignRequestsAreRefusedEvenWithTheKey(t *testing.T) {
	f := start(t)
	for _, request := range []string{"GET /", "GET /health", "POST /pause", "POST /mcp"} {
		f.send(request, http.Header{access.KeyHeader: {testKey}, "Host": {"rebound.example"}}, nil).wantText(403, "--allow-host")
		f.send(request, http.Header{access.KeyHeader: {testKey}, "Origin": {"https://page.example"}}, nil).wantText(403, "origin")
	}
	f.send("GET /status", http.Header{"Origin": {f.url}}, nil).want("paused", false)
}

func TestSignIn(t *testing.T) {
	f := start(t)
	link := f.SignInLink(f.url)
	if strings.Contains(link, testKey) {
		t.Errorf("the link %s holds the key", link)
	}
	_, code, _ := strings.Cut(link, "#code=")
	f.send("POST /sign-in", http.Header{}, object{"code": code}).want("key", testKey)
	start(t).send("POST /sign-in", http.Header{}, object{"code": code}).wantText(401, "printed last")
}

func TestBadRequestsGetOneErrorFormat(t *testing.T) {
	f := start(t)
	for _, tc := range []struct {
		request, body string
		status        int
		detail        string
	}{
		{"GET /nowhere", "", 404, "/docs"},
		{"GET /review", "", 405, "takes POST"},
		{"POST /review", "", 422, "action_text is required"},
		{"POST /review", `{"action_text": " "}`, 422, "action_text is required"},
		{"POST /review", `{"action_text": 7}`, 422, "action_text can't be a JSON number"},
		{"POST /review", `["ls"]`, 422, "must be an object"},
		{"POST /review", `action_text=ls`, 422, "not the JSON"},
		{"POST /review", `{"action_text": "ls"} {"action_text": "id"}`, 422, "goes on"},
		{"POST /review", `{"action_text": "` + strings.Repeat("a", maxBody) + `"}`, 413, "4 MiB"},
		{"POST /check", `{"tool": "t", "args": {}}`, 422, "unknown field"},
		{"POST /check", `{"tool": "t", "arguments": ` + strings.Repeat("[", 100_000), 422, "depth"},
		{"POST /check", `{"tool": "t", "action": "ls"}`, 422, "not both"},
		{"POST /check", `{"tool": "t", "wait_seconds": 1e9}`, 422, "wait_seconds"},
		{"POST /check", `{"tool": "t", "workspace": "/srv"}`, 422, "need a session"},
		{"POST /check", `{"tool": "t", "session": "typo"}`, 404, "typo"},
		{"POST /inspect", `{"tool": "t"}`, 422, "its result"},
		{"POST /sessions", `{}`, 422, "task is required"},
		{"POST /sessions/typo/reset", "", 404, "typo"},
		{"POST /approvals/x", `{"args_hash": "h"}`, 422, "approve"},
		{"POST /pause", `{"agents": "a"}`, 422, "unknown field"},
		{"POST /grants", `{}`, 422, "decision is required"},
		{"POST /check", `{"tool": "t", "attributes": {"user": "ana"}}`, 422, "need a session"},
		{"GET /decisions?search=" + strings.Repeat("a+", 40), "", 422, "32 words"},
		{"GET /log?limit=-1", "", 422, "limit"},
		{"GET /decisions?verdict=fine", "", 422, "unknown verdict"},
		{"GET /decisions?since=today", "", 422, "since"},
		{"GET /decisions/9", "", 404, "not found"},
		{"GET /stats?period=2h", "", 422, "period"},
		{"POST /models/config", `{"active_provider": "cloud"}`, 422, "active_provider"},
	} {
		f.try(tc.request, tc.body).wantText(tc.status, tc.detail)
	}
	f.do("GET /log", nil).want("#", 0)
}

func TestHealthAndPause(t *testing.T) {
	f := start(t)
	f.send("GET /health", http.Header{}, nil).want("status", "ok", "stats.total_decisions", 0, "project_root", "", "model_info.is_online", false)
	f.review("rm -rf /")
	f.do("GET /health", nil).want("stats.total_decisions", 1, "stats.recent_blocks", 1, "stats.stage1_detections", 1, "project_root", string(f.cfg.Home))

	f.do("POST /pause", nil).want("ok", true, "paused", true)
	f.do("GET /status", nil).want("paused", true, "auth_required", true, "active_review.is_active", false)
	f.review("ls").want("verdict", "REVIEW", "decided_by_stage", "paused")
	f.do("GET /overview", nil).want("paused", true, "last_id", 3)
	f.do("POST /resume", nil).want("paused", false)
	f.review("ls").want("verdict", "ALLOW")

	must(t, f.engine.Store.Close())
	f.try("GET /health", nil).wantText(503, "store")
	f.review("touch notes.txt").want("verdict", "BLOCK")
}

func TestShutdownRefusesWaitingCallsAndEndsStreams(t *testing.T) {
	f := start(t)
	stream, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.SSEClientTransport{Endpoint: f.url + "/sse"}, nil)
	must(t, err)
	defer stream.Close()
	var wg sync.WaitGroup
	wg.Go(func() {
		f.do("POST /check", shell("git reset --hard")).want("allowed", false).wantText(200, "the server is stopping")
	})
	f.waiting()
	f.do("POST /shutdown", nil).want("shutdown", true)
	wg.Wait()
	must(t, f.halt())
}

func TestMCPIsMounted(t *testing.T) {
	f := start(t)
	for _, transport := range []mcp.Transport{&mcp.StreamableClientTransport{Endpoint: f.url + "/mcp"}, &mcp.SSEClientTransport{Endpoint: f.url + "/sse"}} {
		client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		must(t, err)
		result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "review_action", Arguments: object{"action_text": "rm -rf /"}})
		must(t, err)
		reply{t: t, json: result.StructuredContent}.want("verdict", "BLOCK")
		client.Close()
	}
	f.do("GET /log", nil).want("#", 2)
}

func TestRegistryAndExport(t *testing.T) {
	f := start(t)
	password := "hunter2" + "Zq9xw41k"
	wiki := start(t)
	endpoint := strings.Replace(wiki.url, "//", "//me:"+password+"@", 1) + "/sse"
	f.do("POST /mcp/servers", object{"name": "wiki", "endpoint": endpoint}).want("status", "ok", "servers.0.type", "sse")
	f.try("POST /mcp/servers", object{"name": "wiki", "endpoint": endpoint}).wantText(400, "taken")
	listed := f.do("GET /mcp/servers", nil).want("servers.0.health.status", "online")
	export := f.do("GET /export", nil).want("sentinel_export_version", 1, "mcp_servers.0.name", "wiki", "rules.block_patterns.#", 0)
	if strings.Contains(listed.text+export.text, password) {
		t.Errorf("the endpoint's password shows in %s%s", listed.text, export.text)
	}
	must(t, wiki.halt())
	f.do("GET /mcp/servers", nil).want("servers.0.health.status", "offline")
	f.do("DELETE /mcp/servers/wiki", nil).want("servers.#", 0)
	f.try("DELETE /mcp/servers/wiki", nil).wantText(404, "wiki")
}

func TestOnlyAnMCPServerIsOnline(t *testing.T) {
	f, missing := start(t), httptest.NewServer(http.NotFoundHandler())
	defer missing.Close()
	for i, endpoint := range []string{start(t).url + "/mcp", missing.URL, missing.URL + "/sse", "go run missing.go"} {
		f.do("POST /mcp/servers", object{"name": fmt.Sprint(i), "endpoint": endpoint})
	}
	f.do("GET /mcp/servers?health=false", nil).want("servers.3.health", nil)
	f.do("GET /mcp/servers", nil).want("servers.0.health.status", "online", "servers.1.health.status", "offline",
		"servers.2.health.status", "offline", "servers.3.health.status", "offline")
}

func TestQuarantine(t *testing.T) {
	f := start(t)
	sum := strings.Repeat("ab", 32)
	_, err := f.engine.Store.Swap(t.Context(), sentinel.Entry{Key: "dataset/" + sum, Value: `{"size":9,"path":"/data/train.csv"}`}, "")
	must(t, err)
	f.do("GET /quarantine", nil).want("quarantine.0.path", "/data/train.csv")
	f.do("DELETE /quarantine/"+sum, nil)
	f.do("GET /quarantine", nil).want("quarantine.#", 0)
	f.try("DELETE /quarantine/"+sum, nil).wantText(404, "checksum")
}

func TestPreflightAndSetup(t *testing.T) {
	start(t).do("GET /preflight", nil).want("sources.#", 0)
	alerts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `[{"labels":{"alertname":"DiskFull","severity":"critical"},"fingerprint":"f1","status":{"state":"active"}}]`)
	}))
	defer alerts.Close()
	t.Setenv("SENTINEL_ALERTMANAGER_URL", alerts.URL)
	f := start(t)
	f.do("GET /preflight", nil).want("sources.0.up", true, "sources.0.problems.#", 1).wantText(200, `"halting"`)
	f.review("touch notes.txt").want("verdict", "BLOCK", "decided_by_stage", "kill_switch")
	f.do("GET /setup", nil).want("setups.#", 7, "setups.6.title", "Claude Desktop")
}
