package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkHookInRepository reports the median time of a hook that looks at a clean repository of
// 50,000 files, over that of git status and a hook that does not look.
func BenchmarkHookInRepository(b *testing.B) {
	if _, err := exec.LookPath("git"); err != nil {
		b.Skip("git is not installed")
	}
	home, dir, binary := b.TempDir(), b.TempDir(), build(b, ".")
	past := time.Now().Add(-time.Hour) // git reads again a file that is as new as the index
	for i := range 50_000 {
		name := filepath.Join(dir, "src", fmt.Sprint(i/1000), fmt.Sprint(i/20), fmt.Sprint(i, ".txt"))
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte("text\n"), 0o600), os.Chtimes(name, past, past)); err != nil {
			b.Fatal(err)
		}
	}
	git := func(args ...string) *exec.Cmd {
		return exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"}, args...)...)
	}
	hook := func(command string) *exec.Cmd {
		cmd := exec.Command(binary, "hook", "claude")
		cmd.Env = append(os.Environ(), "SENTINEL_HOME="+home, "SENTINEL_STORE=")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"%d","cwd":%q,"tool_name":"Bash","tool_input":{"command":%q}}`,
			time.Now().UnixNano(), dir, command))
		return cmd
	}
	for _, cmd := range []*exec.Cmd{git("init"), git("add", "."), git("commit", "-qm", "First")} {
		timed(b, cmd)
	}
	for _, command := range []string{"git reset --hard", "git clean -fd", "git restore src/7", "rm -rf src"} {
		b.Run(command, func(b *testing.B) {
			var looking, budget []time.Duration
			for b.Loop() {
				looking, budget = append(looking, timed(b, hook(command))), append(budget, timed(b, git("status"))+timed(b, hook("ls")))
			}
			b.ReportMetric(median(looking), "ns/op")
			b.ReportMetric(median(looking)/median(budget), "x-status-and-hook")
		})
	}
}
