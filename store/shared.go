package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/sentinel/sentinel"
)

const selectSnapshot = "SELECT revision, flag, " + selectSeq + " FROM sentinel_state LEFT JOIN sentinel_sessions ON id = ?"

// Load returns what the next call of a session must know, as [sentinel.Store] describes.
// Where nothing has changed, that takes one prepared statement.
func (s *Store) Load(ctx context.Context, session string, known sentinel.Position) (snapshot sentinel.Snapshot, err error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	session = key(session)
	waiting, drainErr := s.drain(session)
	var flag []byte
	err = s.failure(s.retry(ctx, func() error {
		stmt, err := s.snapshotStatement(ctx)
		if err != nil {
			return err
		}
		return stmt.QueryRowContext(ctx, session).Scan(&snapshot.Revision, &flag, &snapshot.Seq)
	}))
	if snapshot.Flag = waiting[session]; err == nil && flag != nil {
		snapshot.Flag = new(Flag)
		err = s.failure(json.Unmarshal(flag, snapshot.Flag))
	}
	if err == nil && snapshot.Revision != known.Revision {
		snapshot.Entries, err = query(ctx, s, func(rows *sql.Rows) (e sentinel.Entry, err error) {
			err = rows.Scan(&e.Key, &e.Value, &e.Session)
			return e, err
		}, "SELECT key, value, session FROM sentinel_entries")
	}
	if err == nil && snapshot.Seq > known.Seq {
		snapshot.Notes, snapshot.Seq, err = s.notes(ctx, session, known.Seq)
	}
	if err == nil {
		err = drainErr
	}
	return snapshot, err
}

func (s *Store) snapshotStatement(ctx context.Context) (*sql.Stmt, error) {
	if s.snapshot.Load() == nil {
		stmt, err := s.db.PrepareContext(ctx, s.dialect.bind(selectSnapshot))
		if err != nil {
			return nil, err
		}
		if !s.snapshot.CompareAndSwap(nil, stmt) {
			stmt.Close()
		}
	}
	return s.snapshot.Load(), nil
}

// Swap sets an entry if its value is still old, as [sentinel.Store] describes.
func (s *Store) Swap(_ context.Context, e sentinel.Entry, old string) (swapped bool, err error) {
	if key(e.Key) != e.Key || storable(e.Value) != e.Value {
		return false, s.failure(fmt.Errorf("an entry must be UTF-8 without NUL, with a key of at most %d bytes", maxKey))
	}
	err = s.change(func(t *transaction) error {
		now, err := queryIn(t, scanValue[string], "SELECT value FROM sentinel_entries WHERE key = ?", e.Key)
		if swapped = append(now, "")[0] == old; err != nil || !swapped {
			return err
		}
		if e.Value == "" {
			return t.changeEntries("DELETE FROM sentinel_entries WHERE key = ?", e.Key)
		}
		return t.changeEntries(`INSERT INTO sentinel_entries VALUES (?, ?, ?)
			ON CONFLICT (key) DO UPDATE SET value = excluded.value, session = excluded.session`, e.Key, e.Value, key(e.Session))
	})
	return swapped && err == nil, err
}

// changeEntries runs a statement, and has every process read the entries again if it changed any.
func (t *transaction) changeEntries(statement string, args ...any) error {
	if n, err := t.count(statement, args...); err != nil || n == 0 {
		return err
	}
	return t.exec("UPDATE sentinel_state SET revision = revision + 1")
}
