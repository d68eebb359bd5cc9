package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/google/uuid"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/store"
)

const (
	// maxName bounds the id of a session, the name of its agent, and each part of an attribute.
	maxName       = 200
	maxAttributes = 32
)

// attributes say whom a session serves.
type attributes map[string]string

func (a attributes) options() (opts []sentinel.SessionOption, _ error) {
	for name, value := range a {
		if len(a) > maxAttributes || len(name) > maxName || len(value) > maxName {
			return nil, invalid("attributes are over the limit of %d, with %d bytes in a name or value", maxAttributes, maxName)
		}
		opts = append(opts, sentinel.Attribute(name, value))
	}
	return opts, nil
}

// resumeSession opens a session that any process has stored. A mistyped id is an error, since a
// new session in its place would have no flag and no memory.
func (s *Server) resumeSession(ctx context.Context, id string, opts ...sentinel.SessionOption) (context.Context, *sentinel.Session, error) {
	stored, err := s.engine.Store.Session(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	ctx, session := s.engine.NewSession(ctx, "", append(opts, sentinel.SessionID(id), sentinel.AgentName(stored.Agent))...)
	return ctx, session, nil
}

func (s *Server) startSession(r *http.Request) (any, error) {
	var req struct {
		Task       string     `json:"task"`
		ID         string     `json:"id"`
		Agent      string     `json:"agent"`
		Attributes attributes `json:"attributes"`
	}
	if err := strictBody.read(r, &req); err != nil {
		return nil, err
	}
	if err := required("task", req.Task); err != nil {
		return nil, err
	}
	if len(req.ID) > maxName || len(req.Agent) > maxName {
		return nil, invalid("id or agent is over the limit of %d bytes", maxName)
	}
	opts, err := req.Attributes.options()
	if err != nil {
		return nil, err
	}
	id := cmp.Or(req.ID, uuid.NewString())
	if _, err := s.engine.Store.Session(r.Context(), id); err == nil {
		return nil, refuse(http.StatusConflict, "that session exists; add the user's next message with POST /sessions/{id}/messages")
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	s.engine.NewSession(r.Context(), req.Task, append(opts, sentinel.SessionID(id), sentinel.AgentName(req.Agent))...)
	return s.engine.Store.Session(r.Context(), id)
}

func (s *Server) listSessions(r *http.Request) (any, error) {
	limit, err := number(r, "limit", 0)
	if err != nil {
		return nil, err
	}
	offset, err := number(r, "offset", 0)
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	if err := checkSearch(query.Get("search")); err != nil {
		return nil, err
	}
	sessions, err := s.engine.Store.Sessions(r.Context(), store.SessionFilter{
		Compromised: query.Get("compromised") == "true", Search: query.Get("search"), Limit: limit, Offset: offset,
	})
	return object{"sessions": list(sessions)}, err
}

func (s *Server) showSession(r *http.Request) (any, error) {
	return s.engine.Store.Session(r.Context(), r.PathValue("id"))
}

func (s *Server) timeline(r *http.Request) (any, error) {
	limit, err := number(r, "limit", 100)
	if err != nil {
		return nil, err
	}
	session, err := s.engine.Store.Session(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	timeline, err := s.engine.Store.Timeline(r.Context(), session, min(limit, maxLogRows))
	return object{"timeline": timeline}, err
}

// changeSession applies a change to the session in the path, and returns the session as it is then stored.
func (s *Server) changeSession(r *http.Request, change func(context.Context, *sentinel.Session) error) (any, error) {
	ctx, session, err := s.resumeSession(r.Context(), r.PathValue("id"))
	if err == nil {
		err = change(ctx, session)
	}
	if err != nil {
		return nil, err
	}
	return s.showSession(r)
}

func (s *Server) addMessage(r *http.Request) (any, error) {
	return s.changeSession(r, func(ctx context.Context, session *sentinel.Session) error {
		var req struct {
			Text string `json:"text"`
		}
		if err := strictBody.read(r, &req); err != nil {
			return err
		}
		if err := required("text", req.Text); err != nil {
			return err
		}
		return session.AddMessage(ctx, req.Text)
	})
}

func (s *Server) compromise(r *http.Request) (any, error) {
	return s.changeSession(r, func(ctx context.Context, session *sentinel.Session) error {
		var req struct {
			Reason string `json:"reason"`
		}
		if err := strictBody.read(r, &req); err != nil {
			return err
		}
		return session.Compromise(ctx, req.Reason)
	})
}

func (s *Server) reset(r *http.Request) (any, error) {
	return s.changeSession(r, func(ctx context.Context, session *sentinel.Session) error { return session.Reset(ctx) })
}

func (s *Server) closeSession(r *http.Request) (any, error) {
	return s.changeSession(r, func(_ context.Context, session *sentinel.Session) error {
		session.Close()
		return nil
	})
}
