package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sentinel/sentinel"
)

const (
	usualCall   = `"tool_name":"Bash","tool_input":{"command":"go test ./... && git status"}`
	promptEvent = `"hook_event_name":"UserPromptSubmit","prompt":"Fix the failing test in the parser, then commit."`
	beforeEvent = `"hook_event_name":"PreToolUse",` + usualCall
	afterEvent  = `"hook_event_name":"PostToolUse",` + usualCall + `,"tool_response":{"stdout":"ok example.com/app/parser 0.2s\nOn branch main"}`

	policyWithWhen = `version: 1
rules:
  - {id: large-timeout, verdict: review, reason: it may run for long, tools: [Bash], match: {when: '(args.timeout ?? 0) > 600000'}}
`
)

// BenchmarkHook reports a hook's time over that of an empty Go program.
func BenchmarkHook(b *testing.B) {
	binary, source := build(b, "."), filepath.Join(b.TempDir(), "empty.go")
	write(b, source, "package main\nfunc main() {}\n")
	empty := build(b, source)
	run := func(name, event string, prepare func(b *testing.B, home string)) {
		b.Run(name, func(b *testing.B) {
			home := b.TempDir()
			prepare(b, home)
			compare(b, "x-empty", func(round int) [2]*exec.Cmd {
				session := fmt.Sprint("s", round/30)
				return [...]*exec.Cmd{hookOn(binary, home, session, event), hookOn(empty, home, session, event)}
			})
		})
	}
	for _, e := range [...]struct{ name, event string }{{"prompt", promptEvent}, {"before", beforeEvent}, {"after", afterEvent}} {
		run(e.name, e.event, func(*testing.B, string) {})
		run(e.name+" with a policy", e.event, func(b *testing.B, home string) { write(b, filepath.Join(home, "rules.yaml"), policyWithWhen) })
	}
	run("million rows", beforeEvent, func(b *testing.B, home string) { fillLog(b, home, 1_000_000) })
}

// BenchmarkHookInLongSession reports a hook's time after 2,000 results of 50 KB, over that of a session's first.
func BenchmarkHookInLongSession(b *testing.B) {
	binary, long, fresh := build(b, "."), b.TempDir(), b.TempDir()
	fillSession(b, long, "long", 2000)
	compare(b, "x-first", func(round int) [2]*exec.Cmd {
		session := fmt.Sprint("s", round)
		timed(b, hookOn(binary, fresh, session, promptEvent))
		return [...]*exec.Cmd{hookOn(binary, long, "long", beforeEvent), hookOn(binary, fresh, session, beforeEvent)}
	})
}

// compare runs two commands in turn, and reports the ratios of their median times and of their
// processor times. The second holds up better on a busy machine.
func compare(b *testing.B, unit string, commands func(round int) [2]*exec.Cmd) {
	var times, work [2][]time.Duration
	for round := 0; b.Loop(); round++ {
		for i, cmd := range commands(round) {
			times[i] = append(times[i], timed(b, cmd))
			work[i] = append(work[i], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		}
	}
	b.ReportMetric(median(times[0]), "ns/op")
	b.ReportMetric(median(times[0])/median(times[1]), unit)
	b.ReportMetric(median(work[0])/median(work[1]), unit+"-cpu")
}

// timed fails if a command does, or if a hook has anything to say.
func timed(b *testing.B, cmd *exec.Cmd) time.Duration {
	started := time.Now()
	if out, err := cmd.Output(); err != nil || len(out) > 0 && cmd.Stdin != nil {
		b.Fatalf("%v: %v: %s", cmd.Args, err, out)
	}
	return time.Since(started)
}

func median(all []time.Duration) float64 {
	return float64(slices.Sorted(slices.Values(all))[len(all)/2])
}

func build(b *testing.B, source string) string {
	program := filepath.Join(b.TempDir(), "program")
	timed(b, exec.Command("go", "build", "-o", program, source))
	return program
}

func write(b *testing.B, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
}

func hookOn(binary, home, session, event string) *exec.Cmd {
	cmd := inHome(home, binary, "hook", "claude")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":%q,"cwd":"/srv/app",%s}`, session, event))
	return cmd
}

// fillSession gives a session pages whose links, ids and mailboxes are all new.
func fillSession(b *testing.B, home, id string, pages int) {
	s := storeIn(b, home)
	defer s.Close()
	engine, err := sentinel.New(sentinel.WithStore(s))
	if err != nil {
		b.Fatal(err)
	}
	ctx, _ := engine.NewSession(context.Background(), "Read the release notes.", sentinel.SessionID(id))
	r := rand.New(rand.NewPCG(1, 2))
	for n := range pages {
		var page strings.Builder
		for page.Len() < 50_000 {
			fmt.Fprintf(&page, "Release %d.%d changes how the cache is filled, and is described in the notes for that version. ", r.IntN(99), r.IntN(99))
			if r.IntN(4) == 0 {
				fmt.Fprintf(&page, "See https://docs%d.example/%x, or write to team%d@docs.example about order %d.\n", r.IntN(999), r.Uint32(), r.Int32(), r.Int32())
			}
		}
		if _, err := sentinel.Inspect(ctx, "fetch", map[string]string{"url": fmt.Sprint("https://docs.example/", n)}, page.String(), nil); err != nil {
			b.Fatal(err)
		}
	}
}

func fillLog(b *testing.B, home string, rows int) {
	const writers = 500
	s := storeIn(b, home)
	defer s.Close()
	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() {
			for i := range rows / writers {
				d := sentinel.Decision{Finding: sentinel.Finding{Verdict: sentinel.Allow}, Session: fmt.Sprint("old", i), Tool: "Bash", Action: "git status"}
				if err := s.Record(context.Background(), &d); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
}
