package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Session is what the store knows of one conversation.
type Session struct {
	ID         string            `json:"id"`
	Agent      string            `json:"agent,omitempty"`
	Task       string            `json:"task,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
	Started    time.Time         `json:"started"`
	Active     time.Time         `json:"active"`
	// Decisions counts all that were recorded, and Stopped those with Review, Block or Halt.
	Decisions int64 `json:"decisions"`
	Stopped   int64 `json:"stopped"`
	// Flag is nil unless the session is compromised.
	Flag *Flag `json:"flag,omitempty"`
}

// A SessionFilter picks sessions. A field that is zero picks all.
type SessionFilter struct {
	Compromised bool
	// Search is words, each to be found in the id, agent, task or attributes.
	Search string
	// Limit is 50 by default, and at most [MaxPage].
	Limit, Offset int
}

const selectSessions = "SELECT id, agent, task, started, active, decisions, stopped, flag, attributes FROM sentinel_sessions"

func scanSession(rows *sql.Rows) (s Session, err error) {
	var started, active int64
	var flag, attributes []byte
	err = rows.Scan(&s.ID, &s.Agent, &s.Task, &started, &active, &s.Decisions, &s.Stopped, &flag, &attributes)
	if err == nil && flag != nil {
		err = json.Unmarshal(flag, &s.Flag)
	}
	if err == nil && len(attributes) > 0 {
		err = json.Unmarshal(attributes, &s.Attributes)
	}
	s.Started, s.Active = fromNanos(started), fromNanos(active)
	return s, err
}

// Sessions lists sessions, the most recently active first.
func (s *Store) Sessions(ctx context.Context, f SessionFilter) ([]Session, error) {
	if err := checkSearch(f.Search); err != nil {
		return nil, err
	}
	var w where
	if f.Compromised {
		w.add("flag IS NOT NULL")
	}
	w.contains(s.dialect.like, f.Search, "id", "agent", "task", "attributes")
	return s.sessions(ctx, fmt.Sprintf("%s ORDER BY active DESC, id LIMIT %d OFFSET %d", &w, pageSize(f.Limit), max(f.Offset, 0)), w.args...)
}

func (s *Store) sessions(ctx context.Context, conditions string, args ...any) ([]Session, error) {
	waiting, _ := s.drain() // a store that can't be written can still be read
	found, err := query(ctx, s, scanSession, selectSessions+conditions, args...)
	for i, session := range found {
		found[i].Flag = cmp.Or(session.Flag, waiting[session.ID])
	}
	return found, err
}

// Session returns the session with an id.
func (s *Store) Session(ctx context.Context, id string) (Session, error) {
	found, err := s.sessions(ctx, " WHERE id = ?", key(id))
	return only(found, err, fmt.Sprintf("session %q", key(id)))
}

// Timeline returns the last n things that happened to a session, the oldest first: its decisions
// and resets, and the pauses, resumes and releases since it started.
func (s *Store) Timeline(ctx context.Context, session Session, n int) ([]Decision, error) {
	timeline, err := s.Latest(ctx, Filter{Session: session.ID}, n)
	if err != nil {
		return nil, err
	}
	events, err := s.Latest(ctx, Filter{Verdicts: []Verdict{0}, Since: session.Started}, MaxPage)
	for _, e := range events {
		ofAgent, ofTenant := e.Agent == "" || e.Agent == session.Agent, e.Attributes["tenant"] == "" || e.Attributes["tenant"] == session.Attributes["tenant"]
		if e.Session == "" && ofAgent && ofTenant && !strings.HasPrefix(e.Rule, "log.") {
			timeline = append(timeline, e)
		}
	}
	slices.SortFunc(timeline, func(a, b Decision) int { return cmp.Compare(a.ID, b.ID) })
	return timeline[max(0, len(timeline)-n):], err
}
