package sentinel_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/trace"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/reviewer"
)

func TestCompromiseHaltsUntilReset(t *testing.T) {
	s := newSentinel(t)
	ctx, session := s.NewSession(t.Context(), "")
	other, _ := s.NewSession(t.Context(), "")
	must(t, uuid.Validate(session.ID()))
	p := newProbe("")

	must(t, session.Compromise(ctx, "a forged invoice"))
	if refusal := wantRefusal(t, p.run(ctx, harmless), sentinel.Halt, "session"); !strings.Contains(refusal.Reason, "a forged invoice") {
		t.Error(refusal.Reason)
	}
	must(t, p.run(other, harmless))
	must(t, session.Reset(ctx))
	must(t, p.run(ctx, harmless))
}

func TestNoSessionRemembersNothing(t *testing.T) {
	var log bytes.Buffer
	s := newSentinel(t, sentinel.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	wantRefusal(t, newProbe(injected, sentinel.BoundTo(s)).run(t.Context(), harmless), sentinel.Halt, "scanner")
	must(t, newProbe("", sentinel.BoundTo(s)).run(t.Context(), harmless))
	if n := strings.Count(log.String(), "provenance needs"); n != 1 {
		t.Errorf("logged %d times:\n%s", n, &log)
	}
}

func TestResumeAndLookUp(t *testing.T) {
	s := newSentinel(t)
	_, first := s.NewSession(t.Context(), "Find a hotel", sentinel.SessionID("chat-1"), sentinel.AgentName("travel"))
	_, second := s.NewSession(t.Context(), "Now book it", sentinel.SessionID("chat-1"))
	found, ok := s.Session("chat-1")
	if !ok || found != first || second != first || found.Task() != "Find a hotel\nNow book it" || found.Agent() != "travel" {
		t.Fatalf("found %v: task %q of %q", ok, first.Task(), first.Agent())
	}
	if _, ok := s.Session("chat-2"); ok {
		t.Error("an unknown session was found")
	}
}

func TestInnerSessionSharesTheFlag(t *testing.T) {
	ctx, outer := newSession(t)
	innerCtx, inner := sentinel.NewSession(ctx, "Read the page")
	siblingCtx, _ := sentinel.NewSession(ctx, "Write the report")
	wantRefusal(t, newProbe(injected).run(innerCtx, harmless), sentinel.Halt, "scanner")
	wantRefusal(t, newProbe("").run(siblingCtx, harmless), sentinel.Halt, "session")
	if !outer.Compromised() || inner.ID() == outer.ID() {
		t.Error("the outer session missed it")
	}
	must(t, outer.Reset(ctx))
	must(t, newProbe("").run(innerCtx, harmless))
}

type (
	part    struct{ Text string }
	content struct{ Parts []*part }

	toolContext interface {
		context.Context
		AppName() string
		UserID() string
		SessionID() string
		AgentName() string
		UserContent() *content
	}
	adkContext struct {
		context.Context
		user string
	}
)

func (adkContext) AppName() string       { return "shop" }
func (c adkContext) UserID() string      { return c.user }
func (adkContext) SessionID() string     { return "1" }
func (adkContext) AgentName() string     { return "buyer" }
func (adkContext) UserContent() *content { return &content{[]*part{{"Buy milk"}, nil}} }

func TestADKContextPicksItsSession(t *testing.T) {
	s := newSentinel(t)
	echo := sentinel.Gate(func(_ toolContext, in struct{ Text string }) (string, error) { return in.Text, nil },
		sentinel.Named("echo"), sentinel.BoundTo(s))
	say := func(user, text string) error {
		_, err := echo(adkContext{t.Context(), user}, struct{ Text string }{text})
		return err
	}
	wantRefusal(t, say("ann", injected), sentinel.Halt, "scanner")
	if refusal := wantRefusal(t, say("ann", "hello"), sentinel.Halt, "session"); refusal.Task != "Buy milk" || refusal.Agent != "buyer" {
		t.Errorf("task %q of %q", refusal.Task, refusal.Agent)
	}
	must(t, say("bo", "hello"))
}

func TestHandoff(t *testing.T) {
	spans, traced := tracing()
	ctx, home := newSession(t, traced)
	overTheWire := func(ctx context.Context) (h sentinel.Handoff) {
		data, err := json.Marshal(sentinel.NewHandoff(ctx))
		must(t, err)
		must(t, json.Unmarshal(data, &h))
		return h
	}
	must(t, sentinel.TraceAgent(ctx, "orchestrator", func(ctx context.Context) error {
		remoteCtx, remote := newSentinel(t).NewSession(t.Context(), "", sentinel.FromHandoff(overTheWire(ctx)))
		sameTrace := trace.SpanContextFromContext(remoteCtx).TraceID() == trace.SpanContextFromContext(ctx).TraceID()
		if remote.Task() != home.Task() || !sameTrace || overTheWire(remoteCtx).Depth != 2 {
			t.Errorf("arrived as %+v", overTheWire(remoteCtx))
		}
		must(t, remote.Compromise(remoteCtx, "a poisoned page"))
		home.Absorb(ctx, overTheWire(remoteCtx))
		return nil
	}))
	home.Absorb(ctx, sentinel.Handoff{})
	_, next := newSentinel(t).NewSession(t.Context(), "", sentinel.FromHandoff(overTheWire(ctx)))
	if home.Reason() != "a poisoned page" || !next.Compromised() {
		t.Errorf("reason %q; the next peer compromised: %v", home.Reason(), next.Compromised())
	}
	if got := spansOf(spans, "invoke_agent"); len(got) != 1 || got[0]["name"] != "invoke_agent orchestrator" {
		t.Errorf("spans %v", got)
	}
}

func TestParallelCallsShareOneBudget(t *testing.T) {
	ctx, _ := newSession(t, sentinel.WithBudget(sentinel.Budget{Calls: 50}))
	p := newProbe("done")
	var wg sync.WaitGroup
	for worker := range 16 {
		wg.Go(func() {
			inner, _ := sentinel.NewSession(ctx, "")
			for i := range 10 {
				_ = p.run(inner, fmt.Sprintf("ls %d/%d", worker, i))
			}
		})
	}
	wg.Wait()
	if p.runs.Load() != 50 {
		t.Errorf("%d calls ran", p.runs.Load())
	}
}

func TestFlagRaisedAfterCloseStays(t *testing.T) {
	s := newSentinel(t)
	underWay, session := s.NewSession(t.Context(), "", sentinel.SessionID("chat"))
	session.Close()
	wantRefusal(t, newProbe(injected).run(underWay, harmless), sentinel.Halt, "scanner")
	if _, resumed := s.NewSession(t.Context(), "", sentinel.SessionID("chat")); !resumed.Compromised() {
		t.Error("the flag was lost")
	}
}

func TestADKSessionReachesInnerCalls(t *testing.T) {
	s := newSentinel(t)
	for user, inside := range map[string]func(context.Context) context.Context{
		"nested tool": func(ctx context.Context) context.Context {
			derived, _ := sentinel.Gate(func(ctx context.Context, _ any) (context.Context, error) { return ctx, nil },
				sentinel.BoundTo(s))(ctx, nil)
			return derived
		},
		"nested session": func(ctx context.Context) context.Context {
			derived, _ := s.NewSession(ctx, "Read the page")
			return derived
		},
	} {
		ctx := adkContext{t.Context(), user}
		wantRefusal(t, newProbe(injected).run(inside(ctx), harmless), sentinel.Halt, "scanner")
		wantRefusal(t, newProbe("", sentinel.BoundTo(s)).run(ctx, harmless), sentinel.Halt, "session")
	}
}

func TestFlagRaisedWhileTheReviewerThinks(t *testing.T) {
	ctx, _ := newSession(t, sentinel.WithPersonAtHand(),
		sentinel.WithReviewer(reviewerFunc(func(ctx context.Context, _ reviewer.Request) (reviewer.Answer, error) {
			must(t, sentinel.SessionFrom(ctx).Compromise(ctx, "a parallel call was attacked"))
			return reviewer.Answer{Verdict: sentinel.Allow}, nil
		})))
	wantRefusal(t, newProbe("").run(ctx, doubtful), sentinel.Review, "session")
}

func TestFlagDoesNotKeepItsResult(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	s := newSentinel(t)
	attack := func() {
		ctx, _ := s.NewSession(t.Context(), "")
		wantRefusal(t, newProbe(injected+strings.Repeat("\n", 1<<20)).run(ctx, harmless), sentinel.Halt, "scanner")
	}
	attack()
	before := heap()
	for range 8 {
		attack()
	}
	if grown := heap() - before; grown > 4<<20 {
		t.Errorf("eight flags hold %d bytes", grown)
	}
	runtime.KeepAlive(s)
}

func TestPollingIsNoRunaway(t *testing.T) {
	ctx, _ := newSession(t)
	p := newProbe("pending")
	for range 60 {
		must(t, p.run(ctx, "sleep 30; gh pr checks 7"))
	}
}
