package server

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"

	"github.com/sentinel/sentinel"
)

// maxExamples bounds the decisions that a grant's preview lists. It counts all.
const maxExamples = 5

func (s *Server) listGrants(r *http.Request) (any, error) {
	grants, err := s.engine.Grants(r.Context())
	return object{"grants": list(grants)}, err
}

func (s *Server) allow(r *http.Request) (any, error) {
	ctx := r.Context()
	req := struct {
		Decision int64               `json:"decision"`
		Scope    sentinel.GrantScope `json:"scope"`
	}{Scope: sentinel.Once}
	if err := strictBody.read(r, &req); err != nil {
		return nil, err
	} else if req.Decision == 0 {
		return nil, invalid("decision is required")
	}
	d, err := s.engine.Store.Decision(ctx, req.Decision)
	if err != nil {
		return nil, err
	}
	if _, err := sentinel.NewGrant(d, req.Scope); err != nil {
		return nil, invalid("%v", describe(err))
	}
	was := s.isCompromised(ctx, d.Session)
	grant, err := s.engine.Allow(ctx, d, req.Scope)
	reply := object{"session_reset": was && !s.isCompromised(ctx, d.Session)}
	if grant.Keys != nil {
		reply["grant"] = grant
	}
	return reply, err
}

func (s *Server) isCompromised(ctx context.Context, id string) bool {
	session, err := s.engine.Store.Session(ctx, id)
	return err == nil && session.Flag != nil
}

func (s *Server) revoke(r *http.Request) (any, error) {
	err := s.engine.Revoke(r.Context(), r.PathValue("id"))
	if errors.Is(err, fs.ErrNotExist) {
		err = refuse(http.StatusNotFound, "no grant has that id: it was revoked already, or used up")
	}
	return object{"ok": true}, err
}

// An offer is what allowing a decision in one scope would do.
type offer struct {
	Scope sentinel.GrantScope `json:"scope"`
	// Refusal says why it can't be done. With neither that nor a Grant, it would only reset the session.
	Refusal string         `json:"refusal,omitempty"`
	Grant   sentinel.Grant `json:"grant,omitzero"`
	InForce bool           `json:"in_force"`
	// Others counts the other recent stops that the grant would have lifted. Examples has the latest that differ.
	Others   int                 `json:"others"`
	Examples []sentinel.Decision `json:"examples,omitempty"`
}

func (s *Server) previewGrants(r *http.Request) (any, error) {
	d, err := s.decisionInPath(r)
	if err != nil {
		return nil, err
	}
	inForce, err := s.engine.Grants(r.Context())
	if err != nil {
		return nil, err
	}
	offers := []offer{{Scope: sentinel.Once}, {Scope: sentinel.ForSession}, {Scope: sentinel.ForProject}, {Scope: sentinel.Always}}
	for i, o := range offers {
		if grant, err := sentinel.NewGrant(d, o.Scope); err != nil {
			offers[i].Refusal = describe(err)
		} else if grant.Keys != nil {
			offers[i].Grant = grant
			offers[i].InForce = slices.ContainsFunc(inForce, func(g sentinel.Grant) bool { return g.ID == grant.ID })
		}
	}
	for other, err := range s.recent(r.Context()) {
		if err != nil {
			return nil, err
		}
		for i, o := range offers {
			if o.Scope != sentinel.Once && other.ID != d.ID && other.Stage != sentinel.StageGrant && o.Grant.Covers(other) {
				offers[i].add(other)
			}
		}
	}
	return object{"offers": offers, "session_compromised": s.isCompromised(r.Context(), d.Session)}, nil
}

func (o *offer) add(d sentinel.Decision) {
	o.Others++
	others := slices.DeleteFunc(o.Examples, func(e sentinel.Decision) bool { return e.ArgsHash == d.ArgsHash && e.Workspace == d.Workspace })
	o.Examples = slices.Insert(others[:min(len(others), maxExamples-1)], 0, d)
}
