package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/sentinel/sentinel"
)

// waitKey holds how long a request's call may wait for a person.
type waitKey struct{}

// askInbox is the engine's approver.
func (s *Server) askInbox(ctx context.Context, d sentinel.Decision) (bool, error) {
	wait, _ := ctx.Value(waitKey{}).(time.Duration)
	if wait == 0 {
		return false, errors.New("the caller chose not to wait")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.stopping, func() { cancel(errors.New("the server is stopping")) })()
	return s.engine.Store.Approver(wait)(ctx, d)
}

func (s *Server) listApprovals(r *http.Request) (any, error) {
	approvals, err := s.engine.Store.Approvals(r.Context())
	return object{"approvals": list(approvals)}, err
}

func (s *Server) answer(r *http.Request) (any, error) {
	var req struct {
		Approve  *bool  `json:"approve"`
		ArgsHash string `json:"args_hash"`
	}
	if err := strictBody.read(r, &req); err != nil {
		return nil, err
	}
	if req.Approve == nil || req.ArgsHash == "" {
		return nil, invalid("approve and args_hash are required")
	}
	return object{"ok": true}, s.engine.Store.Answer(r.Context(), r.PathValue("id"), req.ArgsHash, *req.Approve)
}

func (s *Server) listQuarantine(r *http.Request) (any, error) {
	items, err := s.engine.Quarantine(r.Context())
	return object{"quarantine": list(items)}, err
}

func (s *Server) release(r *http.Request) (any, error) {
	items, err := s.engine.Quarantine(r.Context())
	if err != nil {
		return nil, err
	}
	checksum := r.PathValue("checksum")
	if !slices.ContainsFunc(items, func(item sentinel.Quarantined) bool { return item.Checksum == checksum }) {
		return nil, refuse(http.StatusNotFound, "nothing in quarantine has that checksum")
	}
	return object{"ok": true}, s.engine.Release(r.Context(), checksum)
}
