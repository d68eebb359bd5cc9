package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sentinel/sentinel/store"
)

// hookProcess returns a command that is given Claude Code's event for a shell command.
func hookProcess(home, session, command string, argv ...string) *exec.Cmd {
	cmd := inHome(home, argv...)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(
		`{"hook_event_name":"PreToolUse","session_id":%q,"cwd":"/srv/app","tool_name":"Bash","tool_input":{"command":%q}}`, session, command))
	return cmd
}

func inHome(home string, argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), "SENTINEL_HOME="+home, "SENTINEL_STORE=")
	return cmd
}

func storeIn(t testing.TB, home string) *store.Store {
	s, err := store.Open(context.Background(), filepath.Join(home, "sentinel.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestFiftyHooksAtOnce(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	var answered sync.Map
	round := func(name string, kill func(i int) bool) {
		var wg sync.WaitGroup
		for i := range 50 {
			wg.Go(func() {
				command := fmt.Sprintf("mkdir %s-%d.d", name, i)
				cmd := hookProcess(home, fmt.Sprint("s", i%5), command, "sentinel", "hook", "claude")
				var out strings.Builder
				cmd.Stdout = &out
				err := cmd.Start()
				if err == nil && kill(i) {
					// The others are writing by then, and so may this one be.
					for _, done := answered.Load(fmt.Sprintf("mkdir %s-%d.d", name, i-1)); !done && !t.Failed(); {
						time.Sleep(time.Millisecond)
						_, done = answered.Load(fmt.Sprintf("mkdir %s-%d.d", name, i-1))
					}
					_ = cmd.Process.Kill() // it may have ended
				}
				if err == nil {
					err = cmd.Wait()
				}
				if err == nil && out.Len() == 0 {
					answered.Store(command, true)
				} else if !kill(i) {
					t.Errorf("%s: %v %s", command, err, &out)
				}
			})
		}
		wg.Wait()
	}
	round("first", func(int) bool { return false })
	round("second", func(i int) bool { return i%2 == 1 })

	s := storeIn(t, home)
	for command := range answered.Range {
		if found, err := s.Latest(context.Background(), store.Filter{Search: command.(string)}, 2); len(found) != 1 {
			t.Errorf("%q was answered, and is in the log %d times: %v", command, len(found), err)
		}
	}
	if out, err := inHome(home, "sentinel", "audit", "verify").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}

	db, err := sql.Open("sqlite", s.String())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec("UPDATE sentinel_decisions SET action = 'ls' WHERE id = 30"); err != nil {
		t.Fatal(err)
	}
	verify := inHome(home, "sentinel", "audit", "verify")
	if out, _ := verify.Output(); verify.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "decision 30 was changed") {
		t.Errorf("after an edit: %s", out)
	}
}

// Each hook reads the whole write-ahead log, and most leave the store open when they end.
func TestHooksKeepTheWriteAheadLogShort(t *testing.T) {
	home := t.TempDir()
	for i := range 30 {
		if out, err := hookProcess(home, "s", fmt.Sprint("mkdir d", i), "sentinel", "hook", "claude").Output(); err != nil || len(out) > 0 {
			t.Fatalf("%v: %s", err, out)
		}
		if wal, err := os.Stat(filepath.Join(home, "sentinel.db-wal")); err == nil && wal.Size() > 256<<10 {
			t.Fatalf("hook %d left %d bytes", i, wal.Size())
		}
	}
	if v, err := storeIn(t, home).Verify(context.Background()); err != nil || v.Decisions != 30 {
		t.Errorf("the log is %+v: %v", v, err)
	}
}

// A limit on the size of files stands in for the disk.
func TestHookRefusesOnAFullDisk(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no limit on the size of files")
	}
	home := t.TempDir()
	for _, limit := range []string{"0", "unlimited", "0", "64", "unlimited"} {
		out, err := hookProcess(home, "s", "mkdir out", "sh", "-c", "trap '' XFSZ; ulimit -f "+limit+"; exec sentinel hook claude").Output()
		refused := strings.Contains(string(out), `"deny"`) && strings.Contains(string(out), "disk is full")
		if err != nil || refused != (limit != "unlimited") || !refused && len(out) > 0 {
			t.Errorf("with the limit %s: %v %s", limit, err, out)
		}
	}
	if v, err := storeIn(t, home).Verify(context.Background()); err != nil || v.Decisions != 2 {
		t.Errorf("the log is %+v: %v", v, err)
	}
}

// Each call goes to two hooks at once, as with a user's and a project's.
func TestAGrantForOnceOutlastsAFullDiskAndServesOneCall(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no limit on the size of files")
	}
	home := t.TempDir()
	passes := func(call int, limit string) bool {
		cmd := inHome(home, "sh", "-c", "trap '' XFSZ; ulimit -f "+limit+"; exec sentinel hook claude")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":"/srv/app",
			"tool_use_id":"call-%d","tool_name":"Bash","tool_input":{"command":"terraform destroy"}}`, call))
		out, err := cmd.Output()
		return err == nil && len(out) == 0
	}
	passes(0, "unlimited")
	allow := func() {
		if out, err := inHome(home, "sentinel", "allow", "1").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	for round := range 2 { // a used grant must not stand in the way of the next
		// A disk that fills between taking the grant and logging the call costs the grant.
		if allow(); passes(0, "64") {
			t.Error("the call ran, though it could not be logged")
		}
		if allow(); passes(0, "0") {
			t.Error("the call ran, though the grant could not be used up")
		}
		var wg sync.WaitGroup
		passed := make([]bool, 8)
		for i := range passed {
			wg.Go(func() { passed[i] = passes(1+round*10+i/2, "unlimited") })
		}
		wg.Wait()
		if first := slices.Index(passed, true); first%2 != 0 || !passed[first+1] || slices.Contains(passed[first+2:], true) {
			t.Errorf("want both hooks to pass one call, got %v", passed)
		}
	}
	if out, _ := inHome(home, "sentinel", "grants").Output(); !strings.Contains(string(out), "no grant") {
		t.Errorf("left: %s", out)
	}
}
