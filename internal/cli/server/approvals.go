package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/store"
)

// pendingLasts is how long a request stays open for a call that does not wait for it.
const pendingLasts = 24 * time.Hour

// patience is how a request's call deals with a Review.
type patience struct {
	wait time.Duration
	// pending keeps the request open after the wait.
	pending bool
}

type patienceKey struct{}

// askInbox is the engine's approver.
func (s *Server) askInbox(ctx context.Context, d sentinel.Decision) (bool, error) {
	p, _ := ctx.Value(patienceKey{}).(patience)
	if p == (patience{}) {
		return false, errors.New("the caller chose not to wait")
	}
	var opts []store.ApproverOption
	stopped := errors.New("the server is stopping")
	if p.pending {
		opts, stopped = append(opts, store.KeepPending(pendingLasts)), sentinel.ErrPending
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.stopping, func() { cancel(stopped) })()
	return s.engine.Inbox(p.wait, opts...)(ctx, d)
}

// inbox returns the requests that need an answer, or those of them with some ids.
func (s *Server) inbox(ctx context.Context, ids ...string) ([]store.Approval, error) {
	pauses, pausesErr := s.engine.Pauses(ctx)
	approvals, err := s.engine.Store.Approvals(ctx, ids...)
	return slices.DeleteFunc(approvals, func(a store.Approval) bool { return isFreed(a.Decision, pauses) }), cmp.Or(pausesErr, err)
}

// isFreed reports whether only a pause held a call, and none of pauses does.
func isFreed(d sentinel.Decision, pauses []sentinel.PauseScope) bool {
	held := d.Step(sentinel.StagePause)
	holds := func(p sentinel.PauseScope) bool {
		// Only the reason tells that a pause names an agent around the call's own.
		return (p.Agent == "" || p.Agent == d.Agent) && (p.Tenant == "" || p.Tenant == d.Attributes["tenant"]) || strings.HasSuffix(held.Reason, p.String())
	}
	other := func(f sentinel.Finding) bool { return f.Stage != sentinel.StagePause && !f.Observed }
	return held.Verdict == sentinel.Review && !slices.ContainsFunc(d.Objections(), other) && !slices.ContainsFunc(pauses, holds)
}

func (s *Server) listApprovals(r *http.Request) (any, error) {
	approvals, err := s.inbox(r.Context())
	return object{"approvals": list(approvals)}, err
}

// showApproval says what has become of a request. An answer is not the outcome: its call may
// be gone, or be stopped by something that came while it waited.
func (s *Server) showApproval(r *http.Request) (any, error) {
	id := r.PathValue("id")
	open, err := s.inbox(r.Context(), id)
	if err != nil || len(open) > 0 {
		return object{"waiting": true}, err
	}
	reply := object{"waiting": false}
	page, err := s.engine.Store.Page(r.Context(), store.Filter{Request: id}, 0, 0)
	for _, d := range slices.Backward(page.Decisions) {
		if d.Stage == sentinel.StageEvent {
			reply["approved"] = d.Rule == "request.approved"
		} else if d.Step(sentinel.StageApprover).Rule != "approver.pending" && !d.ToolRan {
			reply["decision"] = d
		}
	}
	return reply, err
}

func (s *Server) answer(r *http.Request) (any, error) {
	var req struct {
		Approve  *bool  `json:"approve"`
		ArgsHash string `json:"args_hash"`
		Reason   string `json:"reason"`
	}
	err := strictBody.read(r, &req)
	switch {
	case err != nil:
	case req.Approve == nil || req.ArgsHash == "":
		err = invalid("approve and args_hash are required")
	case *req.Approve && req.Reason != "":
		err = invalid("a reason goes only with a denial")
	case *req.Approve:
		err = s.engine.Store.Answer(r.Context(), r.PathValue("id"), req.ArgsHash, true)
	default:
		err = s.engine.Store.Deny(r.Context(), r.PathValue("id"), req.ArgsHash, req.Reason)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = refuse(http.StatusNotFound, "no call with these arguments waits under that id: it was answered already, or ran out of time")
	}
	return object{"ok": true}, err
}
