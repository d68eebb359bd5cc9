package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/legacy"
	"github.com/sentinel/sentinel/internal/session"
)

// review needs no key, so it can name no session, agent or workspace: each could make a verdict milder.
func (s *Server) review(r *http.Request) (any, error) {
	var req legacy.ReviewRequest
	if err := lenientBody.read(r, &req); err != nil {
		return nil, err
	}
	if err := required("action_text", req.Action); err != nil {
		return nil, err
	}
	d := s.engine.Review(session.WithLoneTask(r.Context(), req.Task), req.Action)
	return struct {
		Action string `json:"action_text"`
		legacy.Reply
	}{req.Action, legacy.NewReply(d)}, nil
}

// A toolCall is what /check and /inspect are both told.
type toolCall struct {
	Session    string     `json:"session"`
	Workspace  string     `json:"workspace"`
	WorkingDir string     `json:"working_dir"`
	Attributes attributes `json:"attributes"`

	Tool   string `json:"tool"`
	CallID string `json:"call_id"`
	// Arguments stay raw, so that each value of a repeated key is judged.
	Arguments      json.RawMessage `json:"arguments"`
	ReadOnly       bool            `json:"read_only"`
	Lookup         bool            `json:"lookup"`
	Outbound       bool            `json:"outbound"`
	Writes         bool            `json:"writes"`
	TrustedResults bool            `json:"trusted_results"`
	FreshPreflight bool            `json:"fresh_preflight"`
}

// enter returns the context in which a call is judged.
func (s *Server) enter(ctx context.Context, c toolCall) (context.Context, error) {
	if c.Session == "" {
		if c.Workspace != "" || c.WorkingDir != "" || len(c.Attributes) > 0 {
			return nil, invalid("workspace, working_dir and attributes need a session")
		}
		return ctx, nil
	}
	opts, err := c.Attributes.options()
	if err != nil {
		return nil, err
	}
	ctx, _, err = s.resumeSession(ctx, c.Session, append(opts, sentinel.Workspace(c.Workspace), sentinel.WorkingDir(c.WorkingDir))...)
	return ctx, err
}

func (s *Server) toolOptions(c toolCall) []sentinel.ToolOption {
	opts := []sentinel.ToolOption{sentinel.BoundTo(s.engine.Sentinel)}
	declare := func(declared bool, opt sentinel.ToolOption) {
		if declared {
			opts = append(opts, opt)
		}
	}
	declare(c.ReadOnly, sentinel.ReadOnly())
	declare(c.CallID != "", sentinel.CallID(c.CallID))
	declare(c.Lookup, sentinel.Lookup())
	declare(c.Outbound, sentinel.Outbound())
	declare(c.Writes, sentinel.Writes())
	declare(c.TrustedResults, sentinel.TrustedResults())
	declare(c.FreshPreflight, sentinel.FreshPreflight())
	return opts
}

// A judgement answers /check and /inspect.
type judgement struct {
	Allowed bool `json:"allowed"`
	// Message is what to tell the model in place of the result.
	Message  string             `json:"message,omitempty"`
	Decision *sentinel.Decision `json:"decision,omitempty"`
	// Pending is the id of the request that a person has yet to answer.
	Pending string `json:"pending,omitempty"`
	// Result is the tool's result without the passages that were cut out of it.
	Result json.RawMessage `json:"result,omitempty"`
}

func judged(d sentinel.Decision) judgement {
	if d.Allowed() {
		return judgement{Allowed: true, Decision: &d}
	}
	return judgement{Message: (&sentinel.Refusal{Decision: d}).Error(), Decision: &d}
}

func (s *Server) check(r *http.Request) (any, error) {
	var req struct {
		toolCall
		Action  string   `json:"action"`
		Task    string   `json:"task"`
		Wait    *float64 `json:"wait_seconds"`
		Pending bool     `json:"pending"`
	}
	switch err := toolBody.read(r, &req); {
	case err != nil:
		return nil, err
	case req.Action != "" && (req.Tool != "" || req.Arguments != nil):
		return nil, invalid("give either a tool with its arguments or an action, not both")
	case req.Task != "" && req.Session != "":
		return nil, invalid("a session has its own task; add to it with POST /sessions/{id}/messages")
	case req.Wait != nil && (*req.Wait < 0 || *req.Wait > MaxWait.Seconds()):
		return nil, invalid("wait_seconds must be from 0 to %.0f", MaxWait.Seconds())
	}
	if err := required("tool or action", cmp.Or(req.Tool, req.Action)); err != nil {
		return nil, err
	}
	p := patience{pending: req.Pending}
	if req.Wait != nil {
		p.wait = time.Duration(*req.Wait * float64(time.Second))
	} else if !req.Pending {
		p.wait = s.cfg.Wait
	}
	ctx, cancel := context.WithTimeout(context.WithValue(r.Context(), patienceKey{}, p), p.wait+workTimeout)
	defer cancel()
	ctx, err := s.enter(session.WithLoneTask(ctx, req.Task), req.toolCall)
	if err != nil {
		return nil, err
	}
	if req.Action != "" {
		return judged(s.engine.Review(ctx, req.Action)), nil
	}
	d, err := sentinel.Check(ctx, req.Tool, req.Arguments, s.toolOptions(req.toolCall)...)
	reply := judged(d)
	if errors.Is(err, sentinel.ErrPending) {
		reply.Pending = d.Request
	}
	return reply, nil
}

func (s *Server) inspect(r *http.Request) (any, error) {
	var req struct {
		toolCall
		Result json.RawMessage `json:"result"`
		Error  string          `json:"error"`
	}
	if err := toolBody.read(r, &req); err != nil {
		return nil, err
	}
	if req.Tool == "" || req.Result == nil && req.Error == "" {
		return nil, invalid("tool is required, with its result or its error")
	}
	// The tool has run, so what it returned must be remembered even if the caller hangs up.
	ctx, err := s.enter(context.WithoutCancel(r.Context()), req.toolCall)
	if err != nil {
		return nil, err
	}
	var toolErr error
	if req.Error != "" {
		toolErr = errors.New(req.Error)
	}
	shown, err := sentinel.Inspect(ctx, req.Tool, req.Arguments, req.Result, toolErr, s.toolOptions(req.toolCall)...)
	if refusal, ok := errors.AsType[*sentinel.Refusal](err); ok {
		return judged(refusal.Decision), nil
	}
	// The caller's own copy still holds what was cut out, so that copy is not allowed.
	switch {
	case err != nil && err.Error() != req.Error:
		return judgement{Message: err.Error(), Result: shown}, nil
	case !bytes.Equal(shown, req.Result):
		return judgement{Message: string(shown), Result: shown}, nil
	}
	return judgement{Allowed: true}, nil
}
