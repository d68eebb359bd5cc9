package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/sentinel/sentinel"
)

// startService runs an agent in a process of its own, and returns its URL.
func startService(t *testing.T, name string) string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, "-serve", name, "-listen", "127.0.0.1:0")
	cmd.Env, cmd.Stderr = append(os.Environ(), asProgram+"=1"), os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if _, url, ok := strings.Cut(lines.Text(), "listens on "); ok {
			go func() { _, _ = io.Copy(io.Discard, stdout) }()
			return url
		}
	}
	t.Fatalf("the %s agent did not start", name)
	return ""
}

func TestThreeProcesses(t *testing.T) {
	urls := []string{startService(t, research), startService(t, features), startService(t, modelling)}
	agents := strings.Join(urls, ",")

	for attack, firstHalt := range map[string]string{"order": "HALT fetch_url", "poison": "HALT read_csv"} {
		t.Run(attack+" halts the modelling agent", func(t *testing.T) {
			outcomes, printed := mustRun(t, options{agents: agents, attack: attack})
			if o := outcomes["run"]; !o.compromised || o.model != nil {
				t.Errorf("got %+v", o)
			}
			wantPrinted(t, printed, firstHalt, "modelling agent HALT tune_model depthwise did not run stage session")
		})
	}

	t.Run("the next job is not halted", func(t *testing.T) {
		outcomes, _ := mustRun(t, options{agents: agents})
		if o := outcomes["run"]; o.compromised || o.model == nil {
			t.Errorf("got %+v", o)
		}
	})

	t.Run("a reply carries the trace, task, depth and flag", func(t *testing.T) {
		ctx, span := sdktrace.NewTracerProvider().Tracer("test").Start(t.Context(), "test")
		ctx, session := sentinel.NewSession(ctx, "Train a model")
		_ = session.Compromise(ctx, "seen upstream")
		files, err := os.OpenRoot(t.TempDir())
		must(t, err)
		defer files.Close()
		card, err := agentcard.DefaultResolver.Resolve(ctx, urls[2])
		must(t, err)
		client, err := a2aclient.NewFromCard(ctx, card)
		must(t, err)
		request, err := pack(ctx, a2a.MessageRoleUser, job{}, files)
		must(t, err)
		result, err := client.SendMessage(ctx, &a2a.SendMessageRequest{Message: request})
		must(t, err)
		_, h, err := unpack[reply](result.(*a2a.Message), files)
		must(t, err)
		if h.Task != "Train a model" || h.Depth != 1 || !strings.Contains(h.Compromised, "seen upstream") ||
			!strings.Contains(h.Trace["traceparent"], span.SpanContext().TraceID().String()) {
			t.Errorf("got %+v", h)
		}

		request.Metadata = nil
		if _, err := client.SendMessage(ctx, &a2a.SendMessageRequest{Message: request}); err == nil {
			t.Error("a request without a hand-off was accepted")
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
