package server

import (
	"cmp"
	"net/http"

	"github.com/sentinel/sentinel/internal/cli/access"
	"github.com/sentinel/sentinel/internal/cli/hook"
	"github.com/sentinel/sentinel/preflight"
	"github.com/sentinel/sentinel/store"
)

// signIn trades the code in the printed link for the key. The browser keeps the key itself, and
// not in a cookie, which it would also send to any server that the agent starts on another port.
func (s *Server) signIn(r *http.Request) (any, error) {
	var req struct {
		Code string `json:"code"`
	}
	if err := (bodyRule{limit: 1 << 20}).read(r, &req); err != nil {
		return nil, err
	}
	if !access.Matches(req.Code, s.signInCode) {
		return nil, refuse(http.StatusUnauthorized, `this link is not from the server that runs now; use the one that "sentinel serve" printed last`)
	}
	return object{"key": s.cfg.Guard.Key}, nil
}

// overview is what the dashboard asks for each second, to learn what else to fetch.
func (s *Server) overview(r *http.Request) (any, error) {
	ctx, log := r.Context(), s.engine.Store
	paused, pausedErr := s.engine.Paused(ctx)
	quarantined, quarantineErr := s.engine.Quarantine(ctx)
	lastID, lastErr := log.LastID(ctx)
	waiting, waitingErr := log.Approvals(ctx)
	compromised, err := log.Sessions(ctx, store.SessionFilter{Compromised: true, Limit: 100})
	ids := make([]string, len(waiting))
	for i, approval := range waiting {
		ids[i] = approval.ID
	}
	reply := object{
		"paused": paused, "last_id": lastID, "approvals": ids,
		"compromised": len(compromised), "quarantined": len(quarantined),
	}
	if err := s.engine.Rules.Err(); err != nil {
		reply["policy_error"] = describe(err)
	}
	return reply, cmp.Or(pausedErr, quarantineErr, lastErr, waitingErr, err)
}

func (s *Server) preflightHealth(r *http.Request) (any, error) {
	var sources []preflight.Health
	if checker := s.engine.Preflight; checker != nil {
		checker.Check(r.Context(), preflight.Query{})
		sources = checker.Health()
	}
	return object{"sources": list(sources)}, nil
}

func setups(*http.Request) (any, error) {
	program, err := hook.ThisProgram()
	return object{"setups": hook.Setups(program)}, err
}

func (s *Server) export(*http.Request) (any, error) {
	servers, err := s.registered()
	policy := s.engine.Rules.Policy()
	return object{
		"sentinel_export_version": 1, "rules": policy.Patterns(), "policy": string(policy.YAML()),
		"model_config": s.engine.Reviewer.Config(), "mcp_servers": servers,
	}, err
}

func (s *Server) pause(r *http.Request) (any, error) {
	return object{"ok": true, "paused": true, "message": "Sentinel is paused: every call needs a person."}, s.engine.Pause(r.Context())
}

func (s *Server) resume(r *http.Request) (any, error) {
	return object{"ok": true, "paused": false, "message": "Sentinel judges calls again."}, s.engine.Resume(r.Context())
}

func (s *Server) shutdown(*http.Request) (any, error) {
	s.stop()
	return object{"ok": true, "shutdown": true, "message": "The server is stopping."}, nil
}
