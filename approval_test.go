package sentinel_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/store"
)

func pending(opts ...store.ApproverOption) func(*store.Store) []sentinel.Option {
	return func(db *store.Store) []sentinel.Option {
		return []sentinel.Option{sentinel.WithApprover(db.Approver(0, append(opts, store.KeepPending(time.Hour))...))}
	}
}

func wantPending(t *testing.T, err error) sentinel.Decision {
	t.Helper()
	refusal, ok := errors.AsType[*sentinel.Refusal](err)
	if !ok || !errors.Is(err, sentinel.ErrPending) || refusal.Request == "" {
		t.Fatalf("got %v, want a pending request", err)
	}
	return refusal.Decision
}

func TestApprovedRequestRunsExactlyOnce(t *testing.T) {
	announced := make(chan store.Approval, 16)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request store.Approval
		_ = json.NewDecoder(r.Body).Decode(&request) // a bad one has no id
		announced <- request
	}))
	defer hook.Close()
	a, b, db := replicas(t, pending(store.Webhook(hook.URL)))
	p := newProbe("")
	d := wantPending(t, p.run(in(t, a, "1", ""), destructive))
	if again := wantPending(t, p.run(in(t, b, "1", ""), destructive)); again.Request != d.Request || len(announced) != 1 || (<-announced).ID != d.Request {
		t.Error("a retry made another request, or the webhook did not hear of the first")
	}
	must(t, db.Answer(t.Context(), d.Request, d.ArgsHash, true))
	wantPending(t, p.run(in(t, b, "another session", ""), destructive))
	wantPending(t, p.run(in(t, b, "1", ""), destructive+" HEAD~3"))

	var calls sync.WaitGroup
	for i := range 8 {
		ctx := in(t, []*sentinel.Sentinel{a, b}[i%2], "1", "")
		calls.Go(func() { _ = p.run(ctx, destructive) })
	}
	calls.Wait()
	if wantPending(t, p.run(in(t, a, "1", ""), destructive)); p.runs.Load() != 1 {
		t.Errorf("%d runs", p.runs.Load())
	}
}

func TestApprovalCoversOnlyWhatWasShown(t *testing.T) {
	s, _, db := replicas(t, pending())
	ctx, p := in(t, s, "1", ""), newProbe("")
	d := wantPending(t, p.run(ctx, destructive))
	must(t, db.Answer(ctx, d.Request, d.ArgsHash, true))
	must(t, s.Pause(ctx))
	wantPending(t, p.run(ctx, destructive))
	must(t, s.Resume(ctx))
	must(t, p.run(ctx, destructive))
}

func TestDenialTellsTheModelWhy(t *testing.T) {
	s, _, db := replicas(t, pending())
	ctx := in(t, s, "1", "")
	d := wantPending(t, newProbe("").run(ctx, destructive))
	must(t, db.Deny(ctx, d.Request, d.ArgsHash, "Stash it instead."))
	if err := newProbe("").run(ctx, destructive); err == nil || errors.Is(err, sentinel.ErrPending) || !strings.Contains(err.Error(), "Stash it instead.") {
		t.Errorf("got %v", err)
	}
}

func TestApproversErrorCanBeFound(t *testing.T) {
	away := errors.New("nobody is on call")
	ctx, _ := newSession(t, sentinel.WithApprover(func(context.Context, sentinel.Decision) (bool, error) { return true, away }))
	if err := newProbe("").run(ctx, destructive); !errors.Is(err, away) || !errors.Is(err, sentinel.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestResumeFreesWhatOnlyThePauseHeld(t *testing.T) {
	waiting := make(chan struct{})
	agent, person, _ := replicas(t, func(*store.Store) []sentinel.Option {
		return []sentinel.Option{sentinel.WithApprover(func(ctx context.Context, _ sentinel.Decision) (bool, error) {
			waiting <- struct{}{}
			<-ctx.Done()
			return false, ctx.Err()
		})}
	})
	must(t, person.Pause(t.Context()))
	ctx, cancel := context.WithCancel(in(t, agent, "1", ""))
	defer cancel()
	held, risky := make(chan error), make(chan error)
	go func() { held <- newProbe("").run(ctx, harmless) }()
	go func() { risky <- newProbe("").run(ctx, destructive) }()
	_, _ = <-waiting, <-waiting
	must(t, person.Resume(t.Context()))
	must(t, <-held)
	cancel()
	if err := <-risky; !errors.Is(err, context.Canceled) {
		t.Errorf("a call that a rule holds too got %v", err)
	}
}

func TestARequestClosesWhenItsCallRunsWithoutIt(t *testing.T) {
	s, _, db := replicas(t, pending())
	ctx, p := in(t, s, "1", ""), newProbe("")
	granted := wantPending(t, p.run(ctx, destructive))
	_, err := s.Allow(ctx, granted, sentinel.Once)
	must(t, err)
	must(t, p.run(ctx, destructive))

	must(t, s.Pause(ctx))
	paused := wantPending(t, p.run(ctx, harmless))
	must(t, s.Resume(ctx))
	must(t, p.run(ctx, harmless))
	for _, d := range []sentinel.Decision{granted, paused} {
		if err := db.Answer(ctx, d.Request, d.ArgsHash, true); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("approving %s after it ran gave %v", d.Action, err)
		}
	}
}

func TestAnAnswerIsForOneTenant(t *testing.T) {
	s, _, db := replicas(t, pending())
	run := func(tenant string) error {
		ctx, _ := s.NewSession(t.Context(), "", sentinel.SessionID("1"), sentinel.Attribute("tenant", tenant))
		return newProbe("").run(ctx, destructive)
	}
	d := wantPending(t, run("acme"))
	must(t, db.Answer(t.Context(), d.Request, d.ArgsHash, true))
	wantPending(t, run("other"))
	must(t, run("acme"))
}

func TestACallThatLosesARaceIsAskedAbout(t *testing.T) {
	var asked int
	ctx, _ := newSession(t, withPolicy(t, `rules: [{id: one, verdict: review, match: {when: 'calls("refund") >= 1'}}]`),
		sentinel.WithApprover(func(context.Context, sentinel.Decision) (bool, error) { asked++; return true, nil }))
	overtaken := sentinel.GuardArgs(func(context.Context, any) (sentinel.Finding, error) {
		_, err := sentinel.Check(ctx, "refund", 2)
		return sentinel.Finding{}, err
	})
	if _, err := sentinel.Check(ctx, "refund", 1, overtaken); err != nil || asked != 1 {
		t.Errorf("asked %d times: %v", asked, err)
	}
}

func TestAPersonsTimeIsNotTimeToDecide(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, _ := newSession(t, sentinel.WithApprover(func(context.Context, sentinel.Decision) (bool, error) {
			time.Sleep(time.Hour) // on the bubble's clock
			return true, nil
		}))
		if d, err := sentinel.Check(ctx, "run_shell", shellArgs{destructive}); err != nil || d.Duration != 0 {
			t.Errorf("took %v, %v", d.Duration, err)
		}
	})
}
