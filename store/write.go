package store

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"
)

// A writeQueue gathers the writes that arrive during one commit into the next, so that they
// share a transaction and a sync. It has no goroutine: a group's first writer commits it.
type writeQueue struct {
	turn sync.Mutex // held during a commit

	mu   sync.Mutex
	open *group
}

type group struct {
	rows     []*row
	saves    []*save
	changes  []func(*transaction) error
	deadline time.Time // of the most patient writer
	done     chan struct{}
	err      error
}

// write returns once what join added to a group is committed. A cancelled caller still waits,
// since it could not know otherwise whether its write happened.
func (s *Store) write(join func(*group)) error { return s.writeWithin(patience, join) }

func (s *Store) writeWithin(wait time.Duration, join func(*group)) error {
	q := &s.writes
	q.mu.Lock()
	g, leads := q.open, q.open == nil
	if leads {
		g = &group{done: make(chan struct{}), err: errors.New("the write was abandoned")}
		q.open = g
	}
	join(g)
	if deadline := time.Now().Add(wait); deadline.After(g.deadline) {
		g.deadline = deadline
	}
	q.mu.Unlock()
	if !leads {
		<-g.done
		return g.err
	}

	defer close(g.done)
	q.turn.Lock()
	defer q.turn.Unlock()
	q.mu.Lock()
	q.open = nil
	q.mu.Unlock()
	if g.err = s.failure(s.commit(g)); g.err == nil {
		s.wasted.Store(0)
	}
	return g.err
}

// change runs fn in a write transaction. Its error fails the whole group, so it must be the database's own.
func (s *Store) change(fn func(*transaction) error) error {
	return s.write(func(g *group) { g.changes = append(g.changes, fn) })
}

func (s *Store) commit(g *group) error {
	waiting, cancel := context.WithDeadline(context.Background(), g.deadline)
	defer cancel()
	ctx, cancel := s.bounded(waiting)
	defer cancel()

	t := &transaction{ctx: ctx, bind: s.dialect.bind}
	err := s.retry(waiting, func() (err error) {
		t.tx, err = s.db.BeginTx(ctx, nil)
		return err
	})
	if err != nil {
		return err
	}
	defer t.tx.Rollback() //nolint:errcheck // it fails only after the commit
	// One writer at a time, in all processes: ids have no gaps, and become visible in order.
	const selectState = "SELECT " + endsColumns + ", retention, prune_due FROM sentinel_state"
	if err := t.tx.QueryRowContext(ctx, selectState+s.dialect.lockLog).Scan(append(t.ends.fields(), &t.retention, &t.pruneDue)...); err != nil {
		return err
	}
	if err := t.appendToLog(g.rows); err != nil {
		return err
	}
	if err := t.updateSessions(g.rows, g.saves); err != nil {
		return err
	}
	for _, change := range g.changes {
		if err := change(t); err != nil {
			return err
		}
	}
	if len(g.rows) > 0 {
		if err := t.retain(); err != nil {
			return err
		}
	}
	return t.tx.Commit()
}

// A transaction holds the lock on the log.
type transaction struct {
	ctx  context.Context
	tx   *sql.Tx
	bind func(string) string
	ends ends

	retention, pruneDue int64
}

// count runs a statement, and returns how many rows it changed.
func (t *transaction) count(statement string, args ...any) (int64, error) {
	result, err := t.tx.ExecContext(t.ctx, t.bind(statement), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (t *transaction) exec(statement string, args ...any) error {
	_, err := t.count(statement, args...)
	return err
}

// insert adds rows of width values each, many to a statement.
func (t *transaction) insert(into string, width int, values []any, onConflict string) error {
	for statement, args := range inserts(into, width, values) {
		if err := t.exec(statement+onConflict, args...); err != nil {
			return err
		}
	}
	return nil
}

func inserts(into string, width int, values []any) iter.Seq2[string, []any] {
	const rowsAtOnce = 128
	return func(yield func(string, []any) bool) {
		for chunk := range slices.Chunk(values, width*rowsAtOnce) {
			more := strings.Repeat(","+marks(width), len(chunk)/width-1)
			if !yield("INSERT INTO "+into+" VALUES "+marks(width)+more+" ", chunk) {
				return
			}
		}
	}
}
