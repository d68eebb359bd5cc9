package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/access"
	"github.com/sentinel/sentinel/internal/cli/hook"
	"github.com/sentinel/sentinel/preflight"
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

func (s *Server) preflightHealth(r *http.Request) (any, error) {
	reply := object{"sources": []preflight.Health{}}
	if checker := s.engine.Preflight; checker != nil {
		if f := checker.Check(r.Context(), preflight.Query{}); f.Verdict == sentinel.Halt {
			reply["halting"] = f.Reason
		}
		reply["sources"] = checker.Health()
	}
	return reply, nil
}

func (s *Server) setups(*http.Request) (any, error) {
	program, err := hook.ThisProgram()
	return object{
		"setups": hook.Setups(program), "withheld": list(program.Withheld),
		"key_file": s.cfg.KeyFile, "agent_key_file": s.agentKeyFile, "agent_key": s.cfg.Guard.AgentKey(),
	}, err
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
	return s.changePause(r, s.engine.Pause, "Paused: %v needs a person.")
}

func (s *Server) resume(r *http.Request) (any, error) {
	return s.changePause(r, s.engine.Resume, "The pause of %v has ended.")
}

func (s *Server) changePause(r *http.Request, change func(context.Context, ...sentinel.PauseScope) error, message string) (any, error) {
	var scope sentinel.PauseScope
	if err := strictBody.read(r, &scope); err != nil { // a misspelt field would widen it to everything
		return nil, err
	}
	if len(scope.Agent) > maxName || len(scope.Tenant) > maxName {
		return nil, invalid("agent or tenant is over the limit of %d bytes", maxName)
	}
	if err := change(r.Context(), scope); err != nil {
		return nil, err
	}
	pauses, err := s.engine.Pauses(r.Context())
	return object{
		"ok": true, "paused": slices.Contains(pauses, sentinel.PauseScope{}), "pauses": list(pauses), "message": fmt.Sprintf(message, scope),
	}, err
}

func (s *Server) shutdown(*http.Request) (any, error) {
	s.stop()
	return object{"ok": true, "shutdown": true, "message": "The server is stopping."}, nil
}
