package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel"
)

// Erased counts what an erasure removed.
type Erased struct {
	Sessions  int   `json:"sessions"`
	Decisions int64 `json:"decisions"`
}

// EraseUser erases every session whose attribute "user" is or was user. See [Store.EraseSessions].
func (s *Store) EraseUser(ctx context.Context, user string) (Erased, error) {
	if user == "" {
		return Erased{}, errors.New("store: give the user whose data is to be erased")
	}
	_, _ = s.drain() // to find the sessions that are only spooled; erasing answers for an error
	// The sessions are found by their text, and confirmed by their fields.
	ids := map[string]bool{}
	for d, err := range s.Decisions(ctx, Filter{Attributes: map[string]string{"user": user}}, 0) {
		if err != nil {
			return Erased{}, err
		}
		if d.Attributes["user"] == user && d.Session != "" {
			ids[d.Session] = true
		}
	}
	var w where
	w.holds(s.dialect.find, "attributes", "user", user)
	idle, err := query(ctx, s, scanValue[string], "SELECT id FROM sentinel_sessions"+w.String(), w.args...)
	if err != nil {
		return Erased{}, err
	}
	for _, id := range idle {
		ids[id] = true
	}
	return s.EraseSessions(ctx, slices.Sorted(maps.Keys(ids))...)
}

// EraseSessions removes all that the store holds of some sessions: their memory, tasks, entries
// and the text of their decisions. Of each decision the time, verdict, stage, rule, agent and tool
// stay, and the log still verifies. A compromised session stays compromised.
//
// It stops with a [*ChainError] rather than erase the traces of an edit. An SQLite file is
// rewritten to leave no copy in its free space, and other writers wait meanwhile.
func (s *Store) EraseSessions(ctx context.Context, ids ...string) (erased Erased, err error) {
	if _, err := s.drain(ids...); err != nil {
		return erased, err
	}
	for _, id := range ids {
		if id == "" {
			continue
		}
		decisions, err := s.inSteps(ctx, func(t *transaction) (int64, error) { return t.eraseRows(key(id)) })
		if erased.Decisions += decisions; err != nil {
			return erased, err
		}
		sessions, err := s.inSteps(ctx, func(t *transaction) (int64, error) { return t.eraseSession(key(id)) })
		if err != nil {
			return erased, err
		}
		if decisions+sessions > 0 {
			erased.Sessions++
		}
	}
	return erased, s.failure(s.retry(ctx, func() error { return s.dialect.scrub(ctx, s.db) }))
}

// eraseRows blanks some of a session's rows, and logs a receipt that vouches for what is left of them.
func (t *transaction) eraseRows(session string) (int64, error) {
	rows, err := queryIn(t, scanRow, selectRows+" WHERE session = ? AND session <> '' ORDER BY id LIMIT ?", session, stepSize)
	if err != nil || len(rows) == 0 {
		return 0, err
	}
	var receipt []string
	for _, r := range rows {
		previous, err := queryIn(t, scanValue[string], "SELECT hash FROM sentinel_decisions WHERE id = ?", r.id-1)
		if err != nil {
			return 0, err
		}
		before := append(previous, t.ends.base.Hash)[0]
		if err := (&Link{r.id - 1, before}).follow(r); err != nil {
			return 0, err
		}
		r.erase()
		receipt = append(receipt, r.receipt(before))
	}
	for _, r := range rows {
		if err := t.exec(`UPDATE sentinel_decisions SET session = '', trace_id = '', reason = '', action = '', task = '',
			detail = '', seal = ? WHERE id = ?`, r.seal, r.id); err != nil {
			return 0, err
		}
	}
	return int64(len(rows)), t.logEvent(ruleErased, fmt.Sprintf("the text of %d decisions was erased", len(rows)), strings.Join(receipt, " "))
}

func (t *transaction) eraseSession(id string) (int64, error) {
	if err := t.changeEntries("DELETE FROM sentinel_entries WHERE session = ?", id); err != nil {
		return 0, err
	}
	for _, table := range []string{"sentinel_notes", "sentinel_approvals"} {
		if err := t.exec("DELETE FROM "+table+" WHERE session = ?", id); err != nil {
			return 0, err
		}
	}
	if n, err := t.count("DELETE FROM sentinel_sessions WHERE id = ? AND flag IS NULL", id); err != nil || n > 0 {
		return n, err
	}
	// The gap in Seq makes running processes forget it too.
	flag := fmt.Sprintf(`{"reason":"it was compromised before it was erased","time":%q}`, time.Now().UTC().Format(time.RFC3339))
	return t.count("UPDATE sentinel_sessions SET task = '', attributes = '', flag = ?, notes = 0, last_seq = last_seq + 1 WHERE id = ?", flag, id)
}

func (t *transaction) logEvent(rule, reason, action string) error {
	r, err := newRow(&Decision{Finding: sentinel.Finding{Stage: sentinel.StageEvent, Rule: rule, Reason: reason}, Action: action})
	if err != nil {
		return err
	}
	return t.appendToLog([]*row{r})
}
