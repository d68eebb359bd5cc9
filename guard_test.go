package sentinel_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/sentinel/sentinel"
)

func guarding(check func(*sentinel.Call) ([]sentinel.Finding, error)) sentinel.Option {
	return sentinel.WithGuard(sentinel.GuardFunc(func(_ context.Context, c *sentinel.Call) ([]sentinel.Finding, error) { return check(c) }))
}

func inspecting(inspect func(*sentinel.Result) ([]sentinel.Finding, error)) sentinel.Option {
	return sentinel.WithResultGuard(sentinel.ResultGuardFunc(
		func(_ context.Context, _ *sentinel.Call, r *sentinel.Result) ([]sentinel.Finding, error) {
			return inspect(r)
		}))
}

func TestGuardSeesTheCall(t *testing.T) {
	var seen string
	s := newSentinel(t, guarding(func(c *sentinel.Call) ([]sentinel.Finding, error) {
		seen = fmt.Sprintf("%s %s %s %s %s", c.Tool(), c.Arguments(), c.Agent(), c.Attribute("role"), c.Session().ID())
		for _, op := range c.Operations() {
			if op.Verb == "delete" && c.Attribute("role") != "admin" {
				return []sentinel.Finding{{Verdict: sentinel.Block, Rule: "no-deletes", Reason: "only admins delete", Evidence: token}}, nil
			}
		}
		return nil, nil
	}))
	ctx, _ := s.NewSession(t.Context(), "", sentinel.SessionID("7"), sentinel.AgentName("helper"), sentinel.Attribute("role", "guest"))
	must(t, newProbe("").run(ctx, harmless))
	if want := `run_shell {"command":"ls -la"} helper guest 7`; seen != want {
		t.Errorf("it saw %s, want %s", seen, want)
	}
	refusal := wantRefusal(t, newProbe("").run(ctx, "rm notes.txt"), sentinel.Block, sentinel.StageGuard)
	if refusal.Rule != "no-deletes" || strings.Contains(refusal.Evidence, token) || refusal.Attributes["role"] != "guest" {
		t.Errorf("got %+v", refusal.Decision)
	}
}

func TestGuardLiftsNothing(t *testing.T) {
	ctx, _ := newSession(t, guarding(func(*sentinel.Call) ([]sentinel.Finding, error) {
		return []sentinel.Finding{{Verdict: sentinel.Allow, Stage: sentinel.StageApprover}}, nil
	}))
	wantRefusal(t, newProbe("").run(ctx, destructive), sentinel.Review, sentinel.StageRules)
}

func TestFailingGuardsFailClosed(t *testing.T) {
	down := errors.New("the detector is down")
	for name, opt := range map[string]sentinel.Option{
		"error":           guarding(func(*sentinel.Call) ([]sentinel.Finding, error) { return nil, down }),
		"panic":           guarding(func(*sentinel.Call) ([]sentinel.Finding, error) { panic(down) }),
		"error, a result": inspecting(func(*sentinel.Result) ([]sentinel.Finding, error) { return nil, down }),
		"panic, a result": inspecting(func(*sentinel.Result) ([]sentinel.Finding, error) { panic(down) }),
	} {
		ctx, _ := newSession(t, opt)
		out, err := newProbe("a file").call(ctx, shellArgs{harmless})
		refusal := wantRefusal(t, err, sentinel.Block, sentinel.StageGuard)
		if out != "" || refusal.ToolRan != strings.Contains(name, "result") || errors.Is(err, down) != strings.Contains(name, "error") {
			t.Errorf("%s: got %q, %v", name, out, err)
		}
	}
}

func TestTypedGuards(t *testing.T) {
	type refund struct{ Amount int }
	type receipt struct{ Card, Status string }
	limit := sentinel.GuardArgs(func(_ context.Context, r refund) (f sentinel.Finding, _ error) {
		if r.Amount > 500 {
			f = sentinel.Finding{Verdict: sentinel.Review, Reason: "it is over 500"}
		}
		return f, nil
	})
	issue := sentinel.Gate(func(context.Context, refund) (receipt, error) { return receipt{"ending 4242", "done"}, nil }, limit,
		sentinel.GuardResult(func(_ context.Context, r receipt) (receipt, sentinel.Finding, error) {
			return receipt{Status: r.Status}, sentinel.Finding{}, nil
		}))
	ctx, _ := newSession(t)
	if got, err := issue(ctx, refund{500}); got != (receipt{Status: "done"}) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err := issue(ctx, refund{501})
	wantRefusal(t, err, sentinel.Review, sentinel.StageGuard)
	_, err = sentinel.Check(ctx, "refund", map[string]any{"Amount": 900}, limit)
	wantRefusal(t, err, sentinel.Block, sentinel.StageGuard)
}

func TestResultGuardRedacts(t *testing.T) {
	phone := regexp.MustCompile(`\d{3}-\d{4}`)
	ctx, _ := newSession(t, inspecting(func(r *sentinel.Result) ([]sentinel.Finding, error) {
		return nil, r.Rewrite(func(text string) string { return phone.ReplaceAllString(text, "[phone]") })
	}))
	got, err := returning(map[string][]string{"calls": {"ring 555-0100"}}, fmt.Errorf("555-0101: %w", fs.ErrNotExist))(ctx, nil)
	if got["calls"][0] != "ring [phone]" || !strings.HasPrefix(err.Error(), "[phone]") || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, %v", got, err)
	}
	_, err = returning(struct{ hidden string }{"555-0100"}, nil)(ctx, nil)
	wantRefusal(t, err, sentinel.Block, sentinel.StageGuard)
}

func TestResultGuardCanCompromise(t *testing.T) {
	ctx, session := newSession(t, inspecting(func(r *sentinel.Result) ([]sentinel.Finding, error) {
		return []sentinel.Finding{{Verdict: sentinel.Halt, Reason: "our detector fired", Evidence: r.Text()}}, nil
	}))
	wantRefusal(t, newProbe("a page").run(ctx, harmless), sentinel.Halt, sentinel.StageGuard)
	if session.Reason() != "our detector fired" {
		t.Errorf("the flag says %q", session.Reason())
	}
}

func TestObservingKeepsApprovalsAndLeavesNoFlag(t *testing.T) {
	ctx, session := newSession(t, sentinel.InsecureObserveOnly())
	wantRefusal(t, newProbe("", sentinel.NeedsApproval("")).run(ctx, catastrophic), sentinel.Review, sentinel.StageTool)
	if must(t, newProbe(injected).run(ctx, harmless)); session.Compromised() {
		t.Error("the flag would halt the session once enforcing starts")
	}
}

func TestApproverSeesTheRealArguments(t *testing.T) {
	const args = `{"grant":{"role":"admin","until":null},"amount":900,"to":["a",{"b":true}]}`
	ctx, _ := newSession(t)
	if d, _ := sentinel.Check(ctx, "change", json.RawMessage(args), sentinel.NeedsApproval("")); d.Action != args {
		t.Errorf("shown as %s", d.Action)
	}
}

func TestApproverHearsOfEveryDanger(t *testing.T) {
	ctx, _ := newSession(t)
	script := "git reset --hard\n" + strings.Repeat("echo filler\n", 3000) + "git push --force origin main\nterraform destroy -auto-approve"
	refusal := wantRefusal(t, newProbe("").run(ctx, script), sentinel.Review, sentinel.StageRules)
	objections := refusal.Objections()
	if len(objections) != 3 {
		t.Fatalf("got %+v", objections)
	}
	for i, evidence := range []string{"git reset --hard", "git push --force origin main", "terraform destroy -auto-approve"} {
		if f := objections[i]; f.Evidence != evidence || !strings.Contains(refusal.Reason, strings.TrimSuffix(f.Reason, ".")) {
			t.Errorf("%+v is not %q, or not in %q", f, evidence, refusal.Reason)
		}
	}
}

// randomJSON draws from so few keys and values that near twins are common.
func randomJSON(r *rand.Rand, depth int) any {
	switch n := r.IntN(8); {
	case n < 3 && depth > 0:
		object := map[string]any{}
		for range r.IntN(3) {
			object[[]string{"from", "to", "", "TO"}[r.IntN(4)]] = randomJSON(r, depth-1)
		}
		return object
	case n < 5 && depth > 0:
		list := []any{}
		for range r.IntN(3) {
			list = append(list, randomJSON(r, depth-1))
		}
		return list
	}
	return []any{nil, "null", 900.0, "900", true, "true", "", "to"}[r.IntN(8)]
}

func TestDifferentArgumentsNeverShareAHash(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	ctx, _ := newSession(t)
	hashed := map[string]string{}
	for range 4000 {
		args := map[string]any{"value": randomJSON(r, 3)}
		text, err := json.Marshal(args)
		must(t, err)
		d, _ := sentinel.Check(ctx, "change", args, sentinel.NeedsApproval(""))
		raw, _ := sentinel.Check(ctx, "change", json.RawMessage(text), sentinel.NeedsApproval(""))
		if other, ok := hashed[d.ArgsHash]; ok && other != string(text) || raw.ArgsHash != d.ArgsHash || d.Action != string(text) {
			t.Fatalf("%s is shown as %s, and hashed like %q", text, d.Action, other)
		}
		hashed[d.ArgsHash] = string(text)
	}
}

func TestRewriteMayChangeEveryString(t *testing.T) {
	quoted := sentinel.ResultGuardFunc(func(_ context.Context, _ *sentinel.Call, r *sentinel.Result) ([]sentinel.Finding, error) {
		return nil, r.Rewrite(func(text string) string { return "> " + text })
	})
	ctx, _ := newSession(t, sentinel.WithResultGuard(quoted))
	got, err := returning([]string{"one", "", "> one"}, nil)(ctx, nil)
	if must(t, err); strings.Join(got, "|") != "> one||> > one" {
		t.Errorf("got %q", got)
	}
}
