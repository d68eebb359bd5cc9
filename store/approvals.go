package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"
)

// maxWaiting bounds the inbox.
const maxWaiting = 1000

// An Approval is a call that waits for a person.
type Approval struct {
	// ID is random, and stands for this one wait of this one call.
	ID       string    `json:"id"`
	Asked    time.Time `json:"asked"`
	Expires  time.Time `json:"expires"`
	Decision Decision  `json:"decision"`
}

// Approver returns an approver for sentinel.WithApprover. It puts the call in the inbox, and
// waits until any process gives an [Store.Answer]. Past the timeout the call is refused.
// An answer is used up by the call that waited for it: the same call made again asks again.
func (s *Store) Approver(timeout time.Duration) func(context.Context, Decision) (bool, error) {
	return func(ctx context.Context, d Decision) (bool, error) {
		expired := fmt.Errorf("nobody answered within %v", timeout)
		waiting, cancel := context.WithTimeoutCause(ctx, timeout, expired)
		defer cancel()
		expires, _ := waiting.Deadline()
		id, err := s.ask(d, expires)
		if err != nil {
			return false, err
		}
		for pause := 10 * time.Millisecond; sleep(waiting, pause); pause = min(2*pause, 200*time.Millisecond) {
			// An error is waited out, as the server may be back before the person is.
			open, err := query(waiting, s, scanValue[string], "SELECT id FROM sentinel_approvals WHERE id = ? AND approved IS NULL", id)
			if err == nil && len(open) == 0 {
				break
			}
		}
		answer, err := s.withdraw(id)
		switch {
		case err != nil:
			return false, err
		case ctx.Err() != nil:
			return false, context.Cause(ctx)
		case !answer.Valid:
			return false, expired
		}
		return answer.Bool, nil
	}
}

func (s *Store) ask(d Decision, expires time.Time) (id string, err error) {
	text, err := json.Marshal(d)
	if err != nil {
		return "", s.failure(err)
	}
	id = rand.Text()
	var added int64
	err = s.change(func(t *transaction) (err error) {
		// What a killed process left behind goes, with a margin for clocks that differ.
		now := time.Now()
		if err := t.exec("DELETE FROM sentinel_approvals WHERE expires < ?", nanos(now.Add(-time.Minute))); err != nil {
			return err
		}
		waiting, err := queryIn(t, scanValue[int], "SELECT count(*) FROM sentinel_approvals")
		if err != nil || waiting[0] >= maxWaiting {
			return err
		}
		added, err = t.count("INSERT INTO sentinel_approvals VALUES (?, ?, ?, ?, NULL, ?, ?, '')",
			id, nanos(now), nanos(expires), key(d.ArgsHash), string(text), key(d.Session))
		return err
	})
	if err == nil && added == 0 {
		err = fmt.Errorf("the inbox is at its limit of %d waiting calls", maxWaiting)
	}
	return id, err
}

// withdraw takes a call out of the inbox together with its answer, so that none can come in between.
func (s *Store) withdraw(id string) (answer sql.NullBool, err error) {
	err = s.change(func(t *transaction) error {
		answers, err := queryIn(t, scanValue[sql.NullBool], "DELETE FROM sentinel_approvals WHERE id = ? RETURNING approved", id)
		if len(answers) > 0 {
			answer = answers[0]
		}
		return err
	})
	return answer, err
}

// Approvals returns the calls that wait for an answer, the oldest first.
func (s *Store) Approvals(ctx context.Context) ([]Approval, error) {
	return query(ctx, s, func(rows *sql.Rows) (a Approval, err error) {
		var asked, expires int64
		var decision []byte
		if err = rows.Scan(&a.ID, &asked, &expires, &decision); err == nil {
			err = json.Unmarshal(decision, &a.Decision)
		}
		a.Asked, a.Expires = fromNanos(asked), fromNanos(expires)
		return a, err
	}, "SELECT id, asked, expires, decision FROM sentinel_approvals WHERE approved IS NULL AND expires > ? ORDER BY asked", nanos(time.Now()))
}

// Answer approves or denies a waiting call. argsHash is the ArgsHash of the decision that the
// person saw. The error matches [ErrNotFound] if no such call waits: it has other arguments,
// was answered, or ran out of time.
func (s *Store) Answer(_ context.Context, id, argsHash string, approve bool) error {
	var answered int64
	err := s.change(func(t *transaction) (err error) {
		answered, err = t.count("UPDATE sentinel_approvals SET approved = ? WHERE id = ? AND args_hash = ? AND approved IS NULL AND expires > ?",
			approve, key(id), key(argsHash), nanos(time.Now()))
		return err
	})
	if err == nil && answered == 0 {
		return fmt.Errorf("waiting call %q with these arguments: %w", key(id), ErrNotFound)
	}
	return err
}
