package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sentinel/sentinel/internal/pgtest"
)

func TestMain(m *testing.M) {
	if os.Getenv("SUPPORT_EXAMPLE") != "" {
		main()
		return
	}
	defer pgtest.Stop()
	m.Run()
}

func TestApprovalSurvivesAKill(t *testing.T) {
	for name, place := range map[string]func(*testing.T) string{
		"SQLite":     func(t *testing.T) string { return filepath.Join(t.TempDir(), "support.db") },
		"PostgreSQL": func(t *testing.T) string { return pgtest.Start(t).NewDatabase(t) },
	} {
		t.Run(name, func(t *testing.T) {
			env := append(os.Environ(), "SUPPORT_EXAMPLE=1", "SENTINEL_STORE="+place(t))
			// lines runs the example until it has printed some, and kills it.
			lines := func(command string, n int) string {
				cmd := exec.CommandContext(t.Context(), os.Args[0], command)
				cmd.Env, cmd.Stderr = env, os.Stderr
				out, err := cmd.StdoutPipe()
				if err != nil || cmd.Start() != nil {
					t.Fatalf("%s did not start: %v", command, err)
				}
				defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }() // it may have ended by itself
				var printed []string
				for scanner := bufio.NewScanner(out); len(printed) < n && scanner.Scan(); {
					printed = append(printed, scanner.Text())
				}
				return strings.Join(printed, "\n")
			}
			waiting := lines("work", 1)
			if again := lines("work", 1); !strings.HasSuffix(waiting, "a refund over 500 needs approval") || again != waiting {
				t.Fatalf("it said %q, and after a kill %q", waiting, again)
			}
			if got := lines("approve", 2); got != `approved refund {"order":"A-1042","amount":900}` {
				t.Fatalf("it said %q", got)
			}
			got := lines("work", 3)
			if !strings.HasPrefix(got, "refunded 900 for A-1042\nmailed accounts@acme.example\n") || !strings.Contains(got, "[mail-stays-inside]") {
				t.Errorf("it said %q", got)
			}
			if got := lines("work", 1); !strings.HasPrefix(got, "request ") || got == waiting {
				t.Errorf("a second refund got %q, not a new request", got)
			}
		})
	}
}
