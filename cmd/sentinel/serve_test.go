package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel/internal/cli/hook"
	"github.com/sentinel/sentinel/store"
)

// A served is a running "sentinel serve".
type served struct {
	*testing.T
	cmd     *exec.Cmd
	printed map[string]string
	key     string
}

func serve(t *testing.T, env []string, flags ...string) *served {
	t.Helper()
	s := &served{T: t, cmd: exec.CommandContext(t.Context(), "sentinel", append([]string{"serve", "--listen", "127.0.0.1:0", "--json"}, flags...)...)}
	s.cmd.Env, s.cmd.Stderr = append(env, "SYSTEMROOT="+os.Getenv("SYSTEMROOT")), t.Output()
	stdout, err := s.cmd.StdoutPipe()
	s.must(err)
	s.must(s.cmd.Start())
	t.Cleanup(func() { _ = s.cmd.Wait() }) // the test's context has ended it
	s.must(json.NewDecoder(stdout).Decode(&s.printed))
	key, _ := os.ReadFile(s.printed["key_source"]) // it may be a variable
	s.key = strings.TrimSpace(string(key))
	return s
}

func (s *served) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// do makes a request with the key, and decodes the reply into reply.
func (s *served) do(method, path, body string, reply any) {
	s.Helper()
	req, _ := http.NewRequest(method, s.printed["url"]+path, strings.NewReader(body))
	req.Header.Set("X-Sentinel-Key", s.key)
	resp, err := http.DefaultClient.Do(req)
	s.must(err)
	defer resp.Body.Close()
	if s.must(json.NewDecoder(resp.Body).Decode(&reply)); resp.StatusCode != http.StatusOK {
		s.Fatalf("%s %s gave %s: %v", method, path, resp.Status, reply)
	}
}

// serveOnce starts the server, stops it over the API with the key that findKey gives, and returns what it printed.
func serveOnce(t *testing.T, home, variable string, findKey func(source string) string) map[string]string {
	t.Helper()
	s := serve(t, []string{"SENTINEL_HOME=" + home, "SENTINEL_API_KEY=" + variable})
	s.key = findKey(s.printed["key_source"])
	s.do("POST", "/shutdown", "", nil)
	s.must(s.cmd.Wait())
	return s.printed
}

func TestServeMakesAPrivateKeyOnce(t *testing.T) {
	home, key := t.TempDir(), ""
	printed := serveOnce(t, home, "", func(source string) string {
		data, _ := os.ReadFile(source)
		key = strings.TrimSpace(string(data))
		return key
	})
	if info, err := os.Stat(printed["key_source"]); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file is %v, %v", info, err)
	}
	if link := printed["sign_in_url"]; len(key) < 26 || !strings.HasPrefix(link, printed["url"]+"/#") || strings.Contains(link, key) {
		t.Errorf("the key is %q, and the link %q", key, link)
	}
	serveOnce(t, home, "", func(string) string { return key })
	if printed := serveOnce(t, home, "chosen", func(string) string { return "chosen" }); printed["key_source"] != "SENTINEL_API_KEY" {
		t.Errorf("it printed %v", printed)
	}
}

func TestServeBehindAReverseProxy(t *testing.T) {
	t.Parallel()
	s := serve(t, []string{"SENTINEL_HOME=" + t.TempDir()}, "--allow-host", "sentinel.test")
	target, err := url.Parse(s.printed["url"])
	s.must(err)
	front := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
	defer front.Close()
	for _, tc := range []struct {
		host, key string
		status    int
	}{{"sentinel.test", s.key, 200}, {"sentinel.test", "", 401}, {"localhost", "", 401}, {"other.test", s.key, 403}} {
		req, _ := http.NewRequest(http.MethodPost, front.URL+"/review", strings.NewReader(`{"action_text": "ls"}`))
		req.Host, req.Header = tc.host, http.Header{"X-Sentinel-Key": {tc.key}, "Origin": {"https://" + tc.host}}
		resp, err := front.Client().Do(req)
		s.must(err)
		if resp.Body.Close(); resp.StatusCode != tc.status {
			t.Errorf("%s with the key %v gave %s", tc.host, tc.key != "", resp.Status)
		}
	}
}

func TestEachSetUpReachesTheServerFromACleanShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it pastes into sh")
	}
	t.Parallel()
	state, elsewhere := filepath.Join(t.TempDir(), "my state"), t.TempDir()
	clean := []string{"HOME=" + t.TempDir(), "PATH=/usr/bin:/bin"}
	policy := filepath.Join(elsewhere, "team.yaml")
	const rules = "block_patterns: [{pattern: forbidden, reason: the team says no}]\nrules: [{id: ask, verdict: review, tools: ['*recent*']}]"
	if err := os.WriteFile(policy, []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	s := serve(t, append([]string{"SENTINEL_HOME=" + state, "SENTINEL_POLICY=" + policy, "SENTINEL_STORE=" + filepath.Join(elsewhere, "log.db")}, clean...))
	var connect struct{ Setups []hook.Setup }
	s.do("GET", "/setup", "", &connect)
	run := func(stdin string, argv ...string) string {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Env, cmd.Dir, cmd.Stdin = clean, elsewhere, strings.NewReader(stdin)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%q: %v\n%s", argv, err, out)
		}
		return string(out)
	}
	for _, setup := range connect.Setups {
		if setup.Install == "" {
			continue
		}
		run("", "sh", "-c", setup.Install)
		written, err := os.ReadFile(strings.Replace(setup.HookFile, "~", strings.TrimPrefix(clean[0], "HOME="), 1))
		if s.must(err); string(written) != setup.Hook || !strings.Contains(setup.Hook, policy) || !strings.Contains(setup.MCP+setup.Proxy, policy) {
			t.Errorf("%s wrote\n%s\nand Connect shows %+v", setup.Install, written, setup)
		}
	}

	claude := connect.Setups[0]
	var settings struct {
		Hooks map[string][]struct {
			Hooks []struct {
				Command string
				Args    []string
			}
		}
	}
	s.must(json.Unmarshal([]byte(claude.Hook), &settings))
	entry := settings.Hooks["PreToolUse"][0].Hooks[0]
	event := `{"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "touch forbidden"}}`
	argv := append([]string{entry.Command}, entry.Args...)
	if entry.Args == nil {
		argv = []string{"sh", "-c", entry.Command}
	}
	if out := run(event, argv...); !strings.Contains(out, "the team says no") {
		t.Errorf("the hook said %s", out)
	}

	// start runs an MCP entry as its application would.
	start := func(snippet, name string) (*mcp.ClientSession, string) {
		var file struct {
			MCPServers map[string]struct {
				Command string
				Args    []string
				Env     map[string]string
			}
		}
		s.must(json.Unmarshal([]byte(snippet), &file))
		server := file.MCPServers[name]
		cmd := exec.Command(server.Command, server.Args...)
		cmd.Env = append(cmd.Env, clean...)
		for name, value := range server.Env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
		s.must(err)
		t.Cleanup(func() { client.Close() })
		return client, server.Command
	}
	advisor, program := start(claude.MCP, "sentinel")
	_, err := advisor.CallTool(t.Context(), &mcp.CallToolParams{Name: "review_action", Arguments: map[string]string{"action_text": "touch forbidden"}})
	s.must(err)
	var log store.Page
	if s.do("GET", "/decisions?verdict=block", "", &log); len(log.Decisions) != 2 {
		t.Errorf("the server sees %+v, want the hook's block and the advisor's", log)
	}

	// A call through the proxy waits in the server's inbox.
	s.do("POST", "/mcp/servers", fmt.Sprintf(`{"name": "inner", "endpoint": "'%s' mcp"}`, program), nil)
	var registry struct {
		Servers []struct{ Health struct{ Status string } }
	}
	if s.do("GET", "/mcp/servers", "", &registry); registry.Servers[0].Health.Status != "online" {
		t.Errorf("the registry is %+v", registry)
	}
	proxy, _ := start(claude.Proxy, "guarded")
	tools, err := proxy.ListTools(t.Context(), nil)
	s.must(err)
	ran := make(chan bool, 1)
	go func() {
		result, err := proxy.CallTool(t.Context(), &mcp.CallToolParams{Name: tools.Tools[0].Name})
		ran <- err == nil && !result.IsError
	}()
	var inbox struct{ Approvals []store.Approval }
	for ; len(inbox.Approvals) == 0 && len(ran) == 0; time.Sleep(20 * time.Millisecond) {
		s.do("GET", "/approvals", "", &inbox)
	}
	for _, a := range inbox.Approvals {
		s.do("POST", "/approvals/"+a.ID, fmt.Sprintf(`{"approve": true, "args_hash": %q}`, a.Decision.ArgsHash), nil)
	}
	if !<-ran || len(inbox.Approvals) != 1 {
		t.Errorf("%s did not wait and then run: %+v", tools.Tools[0].Name, inbox)
	}
}

func TestCheckLeavesNoSession(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	s := serve(t, []string{"SENTINEL_HOME=" + home})
	s.must(inHome(home, "sentinel", "check", "--task", "Look around", "ls").Run())
	var list struct{ Sessions []store.Session }
	if s.do("GET", "/sessions", "", &list); len(list.Sessions) != 0 {
		t.Errorf("the sessions are %+v", list.Sessions)
	}
}

func TestCheckSaysHowToAllow(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	check := func(action string) string {
		out, _ := inHome(home, "sentinel", "check", action).Output() // a stop is exit code 1
		return string(out)
	}
	_, hint, _ := strings.Cut(check("terraform destroy"), "run: sentinel ")
	if out, err := inHome(home, strings.Fields("sentinel "+hint)...).CombinedOutput(); err != nil || !strings.HasPrefix(hint, "allow 1 ") {
		t.Fatalf("sentinel %s: %v\n%s", hint, err, out)
	}
	for action, verdict := range map[string]string{"terraform destroy": "allow", "rm -rf /": "block"} {
		if out := check(action); !strings.HasPrefix(out, "verdict:  "+verdict) || strings.Contains(out, "sentinel allow") {
			t.Errorf("%s:\n%s", action, out)
		}
	}
}
