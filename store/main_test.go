package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/pgtest"
	"github.com/sentinel/sentinel/internal/verdict"
)

var ctx = context.Background()

func TestMain(m *testing.M) {
	if role := os.Getenv("STORE_TEST_ROLE"); role != "" {
		if err := playRole(role, os.Getenv("STORE_TEST_AT")); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	defer pgtest.Stop()
	m.Run()
}

// onBoth runs a test on a new SQLite file and on a new PostgreSQL database.
func onBoth(t *testing.T, test func(t *testing.T, at string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, newFile(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, pgtest.Start(t).NewDatabase(t)) })
}

func newFile(t testing.TB) string { return filepath.Join(t.TempDir(), "sentinel.db") }

func open(t testing.TB, at string, opts ...Option) *Store {
	t.Helper()
	s := must(Open(ctx, at, opts...))(t)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return v
	}
}

var epoch = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

// numbered returns the decision that fill gives the id i. They are a second apart, and every tenth is blocked.
func numbered(i int) *Decision {
	f := sentinel.Finding{Verdict: verdict.Allow, Stage: verdict.StageRules, Rule: "known", Reason: "it only runs the project's tests"}
	if i%10 == 0 {
		f.Verdict, f.Stage, f.Rule = verdict.Block, verdict.StageClassifier, "harm"
	}
	return &Decision{
		Finding: f, Steps: []sentinel.Finding{f}, Time: epoch.Add(time.Duration(i) * time.Second), Duration: time.Duration(i%100+1) * time.Microsecond,
		Session: fmt.Sprint("s", i/100), Agent: fmt.Sprint("agent", i%2), Task: "Make the failing tests pass", Workspace: "/srv/app",
		Attributes: map[string]string{"tenant": fmt.Sprintf("t<%d>", i%50)},
		Tool:       fmt.Sprint("tool", i%3), Action: fmt.Sprintf(`{"command":"go test ./pkg%d/..."}`, i), ArgsHash: fmt.Sprintf("%064x", i),
	}
}

func fill(t testing.TB, s *Store, n int) {
	t.Helper()
	for first := 1; first <= n; first += 5000 {
		check(t, s.write(func(g *group) {
			for i := first; i <= min(n, first+4999); i++ {
				g.rows = append(g.rows, must(newRow(numbered(i)))(t))
			}
		}))
	}
}

func ids(decisions []Decision) (ids []int64) {
	for _, d := range decisions {
		ids = append(ids, d.ID)
	}
	return ids
}

func all(s *Store, f Filter, after int64) (found []Decision, _ error) {
	for d, err := range s.Decisions(ctx, f, after) {
		if err != nil {
			return nil, err
		}
		found = append(found, d)
	}
	return found, nil
}

func raise(s *Store, id string) error {
	_, err := s.Save(ctx, sentinel.Change{Session: id, Flag: &Flag{Reason: "injected"}})
	return err
}

func note(t testing.TB, s *Store, id, text string) (seq int64) {
	t.Helper()
	return must(s.Save(ctx, sentinel.Change{Session: id, Notes: [][]byte{[]byte(text)}}))(t)
}

func load(t testing.TB, s *Store, id string) sentinel.Snapshot {
	t.Helper()
	return must(s.Load(ctx, id, sentinel.Position{}))(t)
}

// eventually waits for something that another goroutine or process does.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for", what)
		}
	}
}
