package store

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/pgtest"
)

// playRole is all that a child process of these tests does.
func playRole(role, at string) error {
	s, err := Open(ctx, at)
	if err != nil {
		return err
	}
	defer s.Close()
	switch role {
	case "flag":
		return raise(s, "shared")
	case "learn until killed":
		for i := 0; ; i++ {
			password := fmt.Sprintf("orchid-Tram-%d-%d-velvet", os.Getpid(), i)
			guard, err := sentinel.New(sentinel.WithStore(s))
			if err != nil {
				return err
			}
			ctx, _ := guard.NewSession(ctx, "", sentinel.SessionID("chat"))
			if _, err := sentinel.Inspect(ctx, "get_config", i, "DB_PASSWORD="+password, nil); err != nil {
				return err
			}
			fmt.Println(password)
		}
	case "take each yes":
		guard, err := sentinel.New(sentinel.WithStore(s), sentinel.WithApprover(s.Approver(0, KeepPending(time.Hour))), quiet)
		if err != nil {
			return err
		}
		ctx, _ := guard.NewSession(ctx, "", sentinel.SessionID("chat"))
		for i := range yeses {
			if verdictOf(ctx, forcePush(i)).Allowed() {
				fmt.Println(i)
			}
		}
		return nil
	case "wait":
		approved, err := s.Approver(time.Minute)(ctx, *numbered(1))
		fmt.Print(approved)
		return err
	}
	for i := 0; role == "write until killed" || i < 5; i++ {
		d := numbered(i)
		d.Action = fmt.Sprint(os.Getpid(), "/", i)
		if err := s.Record(ctx, d); err != nil {
			return err
		}
		fmt.Printf("%d %s\n", d.ID, d.Action)
	}
	return nil
}

func child(role, at string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "STORE_TEST_ROLE="+role, "STORE_TEST_AT="+at)
	cmd.Stderr = os.Stderr
	return cmd
}

// The processes also race to create the schema.
func TestKilledWritersLoseNoAnsweredDecision(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		var wg sync.WaitGroup
		answered := make([][]string, 12)
		for i := range answered {
			cmd := child([]string{"write", "write until killed"}[i%2], at)
			lines := bufio.NewScanner(must(cmd.StdoutPipe())(t))
			check(t, cmd.Start())
			wg.Go(func() {
				for lines.Scan() {
					if answered[i] = append(answered[i], lines.Text()); len(answered[i]) == 5+i && i%2 == 1 {
						_ = cmd.Process.Kill() // Wait tells
					}
				}
				if err := cmd.Wait(); (err != nil) != (i%2 == 1) || len(answered[i]) < 5 {
					t.Errorf("writer %d ended after %d decisions: %v", i, len(answered[i]), err)
				}
			})
		}
		wg.Wait()
		s := open(t, at)
		must(s.Verify(ctx))(t)
		logged := map[string]bool{}
		for _, d := range must(all(s, Filter{}, 0))(t) {
			logged[fmt.Sprintf("%d %s", d.ID, d.Action)] = true
		}
		for _, lines := range answered {
			for _, line := range lines {
				if !logged[line] {
					t.Errorf("%q was answered, and is not in the log", line)
				}
			}
		}
	})
}

func TestApprovalReachesAnotherProcess(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		var out strings.Builder
		cmd := child("wait", at)
		cmd.Stdout = &out
		check(t, cmd.Start())
		s := open(t, at)
		call := waitingCalls(t, s, 1)[0]
		check(t, s.Answer(ctx, call.ID, call.Decision.ArgsHash, true))
		if err := cmd.Wait(); err != nil || out.String() != "true" {
			t.Errorf("the waiting process said %q: %v", &out, err)
		}
	})
}

// They are killed while they append to the journal, or put a summary in its place.
func TestKilledProcessesLoseNothingThatTheModelSaw(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		var wg sync.WaitGroup
		seen := make([][]string, 4)
		for i := range seen {
			cmd := child("learn until killed", at)
			lines := bufio.NewScanner(must(cmd.StdoutPipe())(t))
			check(t, cmd.Start())
			wg.Go(func() {
				for lines.Scan() {
					if seen[i] = append(seen[i], lines.Text()); len(seen[i]) == 12+3*i {
						_ = cmd.Process.Kill() // Wait tells
					}
				}
				if err := cmd.Wait(); len(seen[i]) < 12 {
					t.Errorf("process %d ended early: %v", i, err)
				}
			})
		}
		wg.Wait()
		ctx, _ := resume(t, open(t, at))
		if d := verdictOf(ctx, "echo "+strings.Join(slices.Concat(seen...), " ")); strings.Contains(d.Action, "orchid") {
			t.Errorf("forgotten: %s", d.Action)
		}
	})
}

func TestReplicasRecoverFromARestart(t *testing.T) {
	server := pgtest.Start(t)
	at := server.NewDatabase(t)
	s := open(t, at)
	check(t, child("flag", at).Run())
	round := func() {
		t.Helper()
		if load(t, s, "shared").Flag == nil {
			t.Error("the other process's flag is not seen")
		}
		check(t, s.Record(ctx, numbered(1)))
		check(t, child("write", at).Run())
	}
	// Each pooled connection will be dead, and none of them may fail a call.
	fillPool := func() {
		for range maxConnections - 1 {
			defer must(s.db.Conn(ctx))(t).Close()
		}
	}
	round()
	fillPool()
	check(t, server.Control("restart", "fast"))
	round()

	fillPool()
	check(t, server.Control("stop", "immediate"))
	_, loadErr := s.Load(ctx, "shared", sentinel.Position{})
	recordErr := s.Record(ctx, numbered(1))
	check(t, server.Control("start", "fast"))
	if loadErr == nil || recordErr == nil {
		t.Errorf("with the server down, Load gave %v and Record %v", loadErr, recordErr)
	}
	round()
	if v := must(s.Verify(ctx))(t); v.Decisions != 18 {
		t.Errorf("the log is %+v", v)
	}
}

const yeses = 16

func forcePush(i int) string { return fmt.Sprint("git push --force origin topic-", i) }

// Half are grants for once, and half are answers to pending requests.
func TestKilledProcessesRunNoYesTwice(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		s := open(t, at)
		guard := must(sentinel.New(sentinel.WithStore(s), sentinel.WithApprover(s.Approver(0, KeepPending(time.Hour))), quiet))(t)
		chat, _ := guard.NewSession(ctx, "", sentinel.SessionID("chat"))
		for i := range yeses {
			if d := verdictOf(chat, forcePush(i)); i%2 == 0 {
				must(guard.Allow(ctx, d, sentinel.Once))(t)
			} else {
				check(t, s.Answer(ctx, d.Request, d.ArgsHash, true))
			}
		}
		const killed = 3
		var wg sync.WaitGroup
		ran := make([][]string, killed+2)
		for i := range ran {
			cmd := child("take each yes", at)
			lines := bufio.NewScanner(must(cmd.StdoutPipe())(t))
			check(t, cmd.Start())
			wg.Go(func() {
				for lines.Scan() {
					if ran[i] = append(ran[i], lines.Text()); i < killed {
						_ = cmd.Process.Kill() // it may have ended
					}
				}
				if err := cmd.Wait(); err != nil && i >= killed {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		// A process that dies may take with it the one yes that it has just used up.
		all := slices.Sorted(slices.Values(slices.Concat(ran...)))
		if len(all) < yeses-killed || len(slices.Compact(slices.Clone(all))) != len(all) {
			t.Errorf("these ran: %v", all)
		}
		if left := must(guard.Grants(ctx))(t); len(left) > 0 {
			t.Errorf("left: %v", left)
		}
	})
}
