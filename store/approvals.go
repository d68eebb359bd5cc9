package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/secrets"
)

// An Approval is a request that waits for a person.
type Approval struct {
	// ID is random, and stands for this one request.
	ID       string    `json:"id"`
	Asked    time.Time `json:"asked"`
	Expires  time.Time `json:"expires"`
	Decision Decision  `json:"decision"`
}

// Approvals returns the calls that wait for an answer, the oldest first.
// With ids, it returns only those.
func (s *Store) Approvals(ctx context.Context, ids ...string) ([]Approval, error) {
	var w where
	if w.add("approved IS NULL AND expires > ?", nanos(time.Now())); len(ids) > 0 {
		w.add("id IN " + marks(len(ids)))
		for _, id := range ids {
			w.args = append(w.args, key(id))
		}
	}
	return query(ctx, s, func(rows *sql.Rows) (a Approval, err error) {
		var asked, expires int64
		var decision []byte
		if err = rows.Scan(&a.ID, &asked, &expires, &decision); err == nil {
			err = json.Unmarshal(decision, &a.Decision)
		}
		a.Asked, a.Expires = fromNanos(asked), fromNanos(expires)
		return a, err
	}, "SELECT id, asked, expires, decision FROM sentinel_approvals"+w.String()+" ORDER BY asked", w.args...)
}

// Answer approves or denies a request, and logs that. argsHash is the ArgsHash of the decision
// that the person saw. The error matches [ErrNotFound] if no such request is open: it has other
// arguments, was answered, or ran out of time.
func (s *Store) Answer(ctx context.Context, id, argsHash string, approve bool) error {
	return s.answer(ctx, id, argsHash, approve, "")
}

// Deny is [Store.Answer] with a no, and a reason that the model is told.
func (s *Store) Deny(ctx context.Context, id, argsHash, reason string) error {
	return s.answer(ctx, id, argsHash, false, reason)
}

func (s *Store) answer(ctx context.Context, id, argsHash string, approve bool, reason string) error {
	now := time.Now()
	reason, _ = value.Show(storable(reason), 2<<10, secrets.Mask)
	var answered [][]byte
	err := s.change(func(t *transaction) (err error) {
		answered, err = queryIn(t, scanValue[[]byte], `UPDATE sentinel_approvals SET approved = ?, reason = ?, expires = ?
			WHERE id = ? AND args_hash = ? AND approved IS NULL AND expires > ? RETURNING decision`,
			approve, reason, nanos(now.Add(answerLasts)), key(id), key(argsHash), nanos(now))
		return err
	})
	if err != nil {
		return err
	}
	if len(answered) == 0 {
		return fmt.Errorf("no open request has the id %q and these arguments: %w", key(id), ErrNotFound)
	}
	var d Decision
	_ = json.Unmarshal(answered[0], &d) // it only describes the event
	event := sentinel.Finding{Stage: sentinel.StageEvent, Rule: "request.denied", Reason: "a person denied a request for " + cmp.Or(d.Tool, "a command")}
	if approve {
		event.Rule, event.Reason = "request.approved", "a person approved a request for "+cmp.Or(d.Tool, "a command")
	}
	// The answer stands either way, and the call logs it when it takes it.
	_ = s.Record(ctx, &Decision{Finding: event, Time: now, Request: id, Session: d.Session, Agent: d.Agent, Workspace: d.Workspace, Attributes: d.Attributes})
	return nil
}
