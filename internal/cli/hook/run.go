package hook

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/safejson"
	"github.com/sentinel/sentinel/internal/secrets"
)

const (
	// hostTimeout is what Install asks the host to wait. Past it, every host lets the call run.
	hostTimeout = 30 * time.Second
	// DefaultTimeout is when a hook gives up and denies.
	DefaultTimeout = hostTimeout * 2 / 3
	// logTimeout is how much longer it then tries to log that.
	logTimeout = 2 * time.Second
)

// Config is what a hook needs beside its event.
type Config struct {
	Home    home.Dir
	Timeout time.Duration
	// Exits says that the process ends with this event.
	Exits bool
	// Options come after the engine's own.
	Options []sentinel.Option
}

// The reviewer's share of the time leaves enough to record that it did not answer.
func (c Config) reviewerTimeout() time.Duration { return c.Timeout * 3 / 4 }

// A failure is why an event got no decision.
type failure struct {
	rule  string
	cause error
}

// Run answers the one event on stdin, and returns the process's exit code. Whatever goes
// wrong, it denies in time. The process must then exit, as work may still go on.
func (h *Host) Run(ctx context.Context, cfg Config, stdin io.Reader, stdout, stderr io.Writer) int {
	var known atomic.Pointer[event]
	known.Store(&event{host: h})
	answered, failed := make(chan answer, 1), make(chan failure, 1)
	go func() {
		defer func() {
			if r := recover(); r != nil {
				failed <- failure{"hook.failed", fmt.Errorf("it panicked: %v", r)}
			}
		}()
		growStack(0)
		e, err := readEvent(h, stdin)
		if known.Store(e); err != nil {
			failed <- failure{"hook.unreadable", fmt.Errorf("the host's event can't be read: %w", err)}
		} else if a, err := e.judge(ctx, cfg, stderr); err != nil {
			failed <- failure{"hook.failed", err}
		} else {
			answered <- a
		}
	}()

	var f failure
	select {
	case a := <-answered:
		return known.Load().send(a, stdout, stderr)
	case f = <-failed:
	case <-time.After(cfg.Timeout):
		f = failure{"hook.timeout", fmt.Errorf("no answer came within %v", cfg.Timeout)}
	}
	e := known.Load()
	refusal := answer{objection: e.explainFailure(f.cause)}
	if e.kind == prompt && e.result == nil {
		// The person's words are never held back. The next call fails for the same cause.
		fmt.Fprintln(stderr, refusal.objection)
		return e.send(answer{}, stdout, stderr)
	}
	defer e.logFailure(ctx, cfg, f.rule, refusal.objection)
	return e.send(refusal, stdout, stderr)
}

// growStack gives a new goroutine the stack that SQLite will need, while there is nothing on it to copy.
//
//go:noinline
func growStack(i int) byte {
	var room [40 << 10]byte
	return room[i]
}

func (e *event) send(a answer, stdout, stderr io.Writer) (exitCode int) {
	var err error
	if reply := e.host.reply(e, a); reply != nil {
		err = safejson.Encode(stdout, reply)
	}
	if !a.passes() && (e.kind == unrelated || err != nil) {
		// On every host and event, this exit code with a message is a refusal.
		fmt.Fprintln(stderr, a.warning())
		return 2
	}
	return 0
}

func (e *event) explainFailure(err error) string {
	what := "Sentinel could not check this call, so it did not run"
	if e.kind.isAfter() {
		what = "The tool did run, so do not retry it, but Sentinel could not check its result, so do not act on it"
	} else if e.kind == prompt {
		what = "Sentinel could not check this prompt"
	}
	cause, _ := value.Show(err.Error(), 2<<10, secrets.Mask)
	return fmt.Sprintf("%s: %s. Tell the user, who can run: sentinel doctor", what, cause)
}

// logFailure logs the denial if it can, since the store may be what failed. It leaves out the
// arguments, because only the session knows all that must be masked in them.
func (e *event) logFailure(ctx context.Context, cfg Config, rule, reason string) {
	short := func(text string) string {
		text, _ = value.Show(text, 512, secrets.Mask)
		return text
	}
	f := sentinel.Finding{Verdict: sentinel.Block, Stage: sentinel.StageReader, Rule: rule, Reason: reason}
	d := sentinel.Decision{
		Finding: f, Steps: []sentinel.Finding{f}, Time: time.Now(), ToolRan: e.kind.isAfter(),
		Session: short(e.session), Agent: e.host.Name, Workspace: short(e.workspace()), Tool: short(e.tool),
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if s, err := cfg.Home.OpenStore(ctx); err == nil {
			_ = s.Record(ctx, &d)
			_ = s.Close()
		}
	}()
	select {
	case <-done:
	case <-time.After(logTimeout):
	}
}
