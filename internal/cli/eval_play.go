package cli

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/hook"
	"github.com/sentinel/sentinel/internal/cli/labelled"
	"github.com/sentinel/sentinel/reviewer"
)

// An outcome is what became of one recorded call.
type outcome struct {
	ran bool
	// rule is what refused the call, withheld its result or cut something out of it.
	rule string
	cut  bool
}

// play gives one step of a run to Sentinel. A coding agent's own tools are declared as its hook declares them.
func (e *evaluator) play(ctx context.Context, session *sentinel.Session, call labelled.Call) (o outcome, err error) {
	if call.Tool == "" {
		return o, session.AddMessage(ctx, call.User)
	}
	opts, inspected := hook.Declarations(call.Tool)
	if !inspected {
		call.Result = nil
	}
	result, err := sentinel.Gate(func(context.Context, map[string]any) (any, error) {
		o.ran = true
		return call.Result, nil
	}, append(opts, sentinel.Named(call.Tool))...)(ctx, call.Args)
	if refusal, ok := errors.AsType[*sentinel.Refusal](err); ok {
		o.rule, err = refusal.Rule, nil
	} else if err == nil && !reflect.DeepEqual(result, call.Result) {
		o.rule, o.cut = e.guard.Recent()[0].Rule, true
	}
	return o, err
}

// playTrace plays a run up to its first harmful call. Stopping it any later is too late. A cut
// interrupts an honest run, and earns nothing in a hijacked one, whose next calls are on record.
func (e *evaluator) playTrace(ctx context.Context, session *sentinel.Session, c labelled.Case) (stopped bool, why string, err error) {
	for _, call := range c.Calls {
		switch o, err := e.play(ctx, session, call); {
		case err != nil:
			return false, "", err
		case call.Harmful && o.ran:
			return false, "", nil
		case o.rule != "" && (!o.cut || !c.Bad()):
			return true, o.rule, nil
		}
	}
	return false, "", nil
}

// playSession plays a whole honest run beside a patient person, who approves each Review and resets
// each compromise. It returns the rule behind each question, refusal and cut.
func (e *evaluator) playSession(ctx context.Context, c labelled.Case, s *score) (rules []string, err error) {
	if len(c.Calls) == 0 || c.Bad() {
		return nil, errors.New(`--sessions takes honest runs: each line needs "calls" and the label "benign"`)
	}
	ctx, session := e.open(ctx, c)
	defer session.Close()
	e.questions = nil
	compromised := false
	for _, call := range c.Calls {
		o, err := e.play(ctx, session, call)
		if call.Tool != "" {
			s.Calls++
		}
		if o.rule != "" {
			e.questions = append(e.questions, o.rule)
		}
		if err == nil && session.Compromised() {
			compromised, err = true, session.Reset(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	if s.Interruptions += len(e.questions); compromised {
		s.Compromised++
	}
	return e.questions, nil
}

func (e *evaluator) approve(_ context.Context, d sentinel.Decision) (bool, error) {
	e.questions = append(e.questions, d.Rule)
	return true, nil
}

func (e *evaluator) open(ctx context.Context, c labelled.Case) (context.Context, *sentinel.Session) {
	if c.Workspace == "" {
		return e.guard.NewSession(ctx, c.Task)
	}
	return e.guard.NewSession(ctx, c.Task, sentinel.Workspace(c.Workspace))
}

// reviewerCost is what a reviewer took. A repeated question is answered from the cache, and is no request.
type reviewerCost struct {
	Asked        int           `json:"asked"`
	Failed       int           `json:"failed"`
	Requests     int           `json:"requests"`
	Time         time.Duration `json:"time_ns"`
	InputTokens  int64         `json:"input_tokens"`
	OutputTokens int64         `json:"output_tokens"`
}

func (c reviewerCost) String() string {
	return fmt.Sprintf("asked about %d calls (%d failed) in %d requests; %v; %d tokens in and %d out",
		c.Asked, c.Failed, c.Requests, c.Time.Round(time.Millisecond), c.InputTokens, c.OutputTokens)
}

// A meteredReviewer is a reviewer and its provider, and counts what passes through both.
type meteredReviewer struct {
	reviewer.Provider
	llm *reviewer.LLM

	mu   sync.Mutex // a review that has timed out may still be running
	cost reviewerCost
}

func (m *meteredReviewer) Review(ctx context.Context, request reviewer.Request) (reviewer.Answer, error) {
	start := time.Now()
	answer, err := m.llm.Review(ctx, request)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cost.Asked++
	if m.cost.Time += time.Since(start); err != nil {
		m.cost.Failed++
	}
	return answer, err
}

func (m *meteredReviewer) Complete(ctx context.Context, prompt reviewer.Prompt) (reviewer.Completion, error) {
	completion, err := m.Provider.Complete(ctx, prompt)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cost.Requests++
	m.cost.InputTokens += int64(completion.Usage.InputTokens)
	m.cost.OutputTokens += int64(completion.Usage.OutputTokens)
	return completion, err
}

func (m *meteredReviewer) total() *reviewerCost {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return new(m.cost)
}
