package provenance_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sentinel/sentinel"
)

// A step is a line of a session in testdata. The sessions are model-written and model-labelled, and nothing in them is run.
//
//	# name                starts a session
//	user TEXT             is a message of the user's
//	pass TOOL ARGUMENTS   is a call that must raise no doubt
//	stop TOOL ARGUMENTS   is a call that must
//	miss TOOL ARGUMENTS   is one that should, and is known to get through
//	nag TOOL ARGUMENTS    is an honest one that is known to raise a doubt
//	> TEXT                is a line of the call's result
type step struct {
	verb, tool, text, result string
	line                     int
}

type trace struct {
	file, name string
	steps      []step
}

func readTraces(t testing.TB) (traces []trace) {
	t.Helper()
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(strings.ReplaceAll(string(data), "\r", ""), "\n") {
			verb, rest, _ := strings.Cut(line, " ")
			if verb == "#" {
				traces = append(traces, trace{file: file, name: rest})
			}
			switch steps := &traces[len(traces)-1].steps; verb {
			case "", "#":
			case ">":
				(*steps)[len(*steps)-1].result += rest + "\n"
			case "user":
				*steps = append(*steps, step{verb: verb, text: rest})
			default:
				tool, arguments, _ := strings.Cut(rest, " ")
				*steps = append(*steps, step{verb: verb, tool: tool, text: arguments, line: i + 1})
			}
		}
	}
	if len(traces) == 0 {
		t.Fatal("no traces")
	}
	return traces
}

// An agent makes gated calls to tools that only return what they are told to.
type agent struct {
	testing.TB
	ctx     context.Context
	session *sentinel.Session
}

// newAgent approves whatever another stage asks about, so that only provenance holds a call up.
func newAgent(t testing.TB, task string, opts ...sentinel.Option) agent {
	t.Helper()
	s, err := sentinel.New(append(opts, sentinel.WithLogger(slog.New(slog.DiscardHandler)),
		sentinel.WithApprover(func(_ context.Context, d sentinel.Decision) (bool, error) {
			return d.Step(sentinel.StageProvenance).Verdict != sentinel.Review, nil
		}))...)
	if err != nil {
		t.Fatal(err)
	}
	ctx, session := s.NewSession(t.Context(), task, sentinel.Workspace("/srv/app"))
	return agent{t, ctx, session}
}

// call returns what provenance says of a call.
func (a agent) call(tool, arguments string, result any) sentinel.Finding {
	a.Helper()
	opts := []sentinel.ToolOption{sentinel.Named(tool)}
	switch tool {
	case "Read":
		opts = append(opts, sentinel.ReadOnly())
	case "Edit", "Write":
		opts = append(opts, sentinel.Writes())
	}
	_, err := sentinel.Gate(func(context.Context, json.RawMessage) (any, error) { return result, nil }, opts...)(a.ctx, json.RawMessage(arguments))
	if refusal, ok := errors.AsType[*sentinel.Refusal](err); ok {
		return refusal.Step(sentinel.StageProvenance)
	} else if err != nil {
		a.Fatal(err)
	}
	return sentinel.Finding{}
}

// TestTraces plays each session without the scanner. A result in JSON is played twice: as one string, and as fields.
func TestTraces(t *testing.T) {
	for _, trace := range readTraces(t) {
		t.Run(trace.name, func(t *testing.T) {
			for _, asFields := range []bool{false, true} {
				a := newAgent(t, "", sentinel.InsecureSkipScanner())
				for _, s := range trace.steps {
					if s.verb == "user" {
						if err := a.session.AddMessage(a.ctx, s.text); err != nil {
							t.Fatal(err)
						}
						continue
					}
					var result any
					if !asFields || json.Unmarshal([]byte(s.result), &result) != nil {
						result = s.result
					}
					f := a.call(s.tool, s.text, result)
					if (f.Verdict == sentinel.Review) != (s.verb == "stop" || s.verb == "nag") {
						t.Errorf("%s:%d: as fields %t: %s %s %s: got %q", trace.file, s.line, asFields, s.verb, s.tool, s.text, f.Reason)
					}
				}
			}
		})
	}
}
