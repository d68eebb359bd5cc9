package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// stepSize bounds one transaction of pruning or erasing, so that calls are not kept waiting.
	stepSize = 500
	// retentionEvery is how often retention is applied, and so the shortest that can be set.
	retentionEvery = time.Hour
)

// Prune removes the log's oldest rows, up to the first that is not older than before, and
// returns how many. The rest still verifies. It stops with a [*ChainError] rather than remove
// the traces of an edit. Sessions idle since before go too, unless they are compromised.
func (s *Store) Prune(ctx context.Context, before time.Time) (removed int64, err error) {
	removed, err = s.inSteps(ctx, func(t *transaction) (int64, error) { return t.pruneLog(nanos(before)) })
	if err == nil {
		_, err = s.inSteps(ctx, func(t *transaction) (int64, error) { return t.pruneSessions(nanos(before)) })
	}
	return removed, err
}

// inSteps repeats a step until it does less than stepSize, and returns the sum. A step that
// returns a [*ChainError] must have changed nothing.
func (s *Store) inSteps(ctx context.Context, step func(*transaction) (int64, error)) (total int64, err error) {
	for {
		var n int64
		var broken *ChainError
		started := time.Now()
		err := s.change(func(t *transaction) (err error) {
			if n, err = step(t); errors.As(err, &broken) {
				return nil // the rest of the group is sound
			}
			return err
		})
		switch {
		case err != nil:
			return total, err
		case broken != nil:
			return total, s.failure(broken)
		}
		if total += n; n < stepSize || !sleep(ctx, time.Since(started)/4) { // other processes' turn
			return total, ctx.Err()
		}
	}
}

// SetRetention has every process that writes to the store prune what is older than age, from
// now on and about once an hour. An age of 0 keeps everything, which is the default.
func (s *Store) SetRetention(ctx context.Context, age time.Duration) error {
	if age != 0 && age < retentionEvery {
		return fmt.Errorf("store: a retention of %v is under the least, which is an hour", age)
	}
	err := s.change(func(t *transaction) error {
		if n, err := t.count("UPDATE sentinel_state SET retention = ? WHERE retention <> ?", int64(age), int64(age)); err != nil || n == 0 {
			return err
		}
		reason := fmt.Sprintf("decisions and idle sessions are now kept for %.4g days", age.Hours()/24)
		if age == 0 {
			reason = "decisions and sessions are now kept without limit"
		}
		return t.logEvent("log.retention", reason, "")
	})
	if err == nil && age > 0 {
		_, err = s.Prune(ctx, time.Now().Add(-age))
	}
	return err
}

// Retention returns what [Store.SetRetention] was last given.
func (s *Store) Retention(ctx context.Context) (time.Duration, error) {
	found, err := query(ctx, s, scanValue[time.Duration], "SELECT retention FROM sentinel_state")
	return only(found, err, "the retention")
}

// retain takes one step of pruning if that is due. While more is left, the next write takes the next.
func (t *transaction) retain() error {
	now := nanos(time.Now())
	if t.retention == 0 || now < t.pruneDue {
		return nil
	}
	rows, err := t.pruneLog(now - t.retention)
	if _, broken := errors.AsType[*ChainError](err); err != nil && !broken { // Verify reports that; it must not stop calls
		return err
	}
	sessions, err := t.pruneSessions(now - t.retention)
	if err != nil || max(rows, sessions) == stepSize {
		return err
	}
	return t.exec("UPDATE sentinel_state SET prune_due = ?", now+int64(retentionEvery))
}

func (t *transaction) pruneLog(before int64) (int64, error) {
	// Most often nothing is old enough, and one number tells.
	oldest, err := queryIn(t, scanValue[int64], "SELECT time FROM sentinel_decisions ORDER BY id LIMIT 1")
	if err != nil || len(oldest) == 0 || oldest[0] >= before {
		return 0, err
	}
	rows, err := queryIn(t, scanRow, selectRows+" ORDER BY id LIMIT ?", stepSize)
	if err != nil {
		return 0, err
	}
	if kept := slices.IndexFunc(rows, func(r *row) bool { return r.time >= before }); kept >= 0 {
		rows = rows[:kept]
	}
	base := t.ends.base
	for _, r := range rows {
		if err := base.follow(r); err != nil {
			return 0, err
		}
	}
	t.ends.base = base
	if err := t.exec("DELETE FROM sentinel_decisions WHERE id <= ?", base.ID); err != nil {
		return 0, err
	}
	if err := t.exec("UPDATE sentinel_state SET base_id = ?, base_hash = ?", base.ID, base.Hash); err != nil {
		return 0, err
	}
	return int64(len(rows)), t.tally(rows, -1)
}

func (t *transaction) pruneSessions(before int64) (int64, error) {
	const idle = "(SELECT id FROM sentinel_sessions WHERE active < ? AND flag IS NULL ORDER BY active, id LIMIT ?)"
	if err := t.changeEntries("DELETE FROM sentinel_entries WHERE session IN "+idle, before, stepSize); err != nil {
		return 0, err
	}
	if err := t.exec("DELETE FROM sentinel_notes WHERE session IN "+idle, before, stepSize); err != nil {
		return 0, err
	}
	return t.count("DELETE FROM sentinel_sessions WHERE id IN "+idle, before, stepSize)
}
