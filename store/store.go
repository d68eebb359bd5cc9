// Package store keeps Sentinel's audit log and shared state in SQLite or PostgreSQL.
//
// Most programs need only [Open], and give the result to sentinel.WithStore. Every process
// that opens the same file or database then shares one hash-chained log, the sessions' flags
// and memory, pauses, grants, the quarantine and the approval inbox.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sentinel/sentinel"
)

type (
	// A Decision is one row of the log. It is the same type as sentinel.Decision.
	Decision = sentinel.Decision
	// A Verdict is the same type as sentinel.Verdict.
	Verdict = sentinel.Verdict
	// A Stage is the same type as sentinel.Stage.
	Stage = sentinel.Stage
	// A Flag is the same type as sentinel.Flag.
	Flag = sentinel.Flag
)

// ErrNotFound is matched by the error for a decision, session or approval that is not there.
var ErrNotFound = errors.New("not found")

// A Store is an open log with its shared state. It is safe for concurrent use, and any number
// of processes may open the same one.
type Store struct {
	db      *sql.DB
	dialect dialect
	spool   spool // empty if there is none

	writes    writeQueue
	snapshot  atomic.Pointer[sql.Stmt] // prepared by the first Load
	wasted    atomic.Int64             // nanoseconds that sessions' changes have waited in vain since the last commit
	closed    atomic.Bool
	closeOnce func() error

	keepsPending atomic.Bool // an approver leaves requests open after their calls
}

var _ sentinel.Store = (*Store)(nil)

// An Option configures a [Store].
type Option func(*Store)

// WithSpool names a folder where changes to sessions wait while the database can't take them,
// so that they still bind the other processes on this machine. Each database needs its own.
// SQLite has one by default, beside its file.
func WithSpool(dir string) Option { return func(s *Store) { s.spool = spool(dir) } }

// Open opens the PostgreSQL database at a postgres:// URL, or else the SQLite file at a path.
// It creates what is missing, with files private to the user, and brings the schema up to date.
func Open(ctx context.Context, pathOrURL string, opts ...Option) (*Store, error) {
	s := &Store{}
	var err error
	switch scheme, _, isURL := strings.Cut(pathOrURL, "://"); {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		s.db, s.dialect, err = openPostgres(pathOrURL)
	case isURL, pathOrURL == "", pathOrURL == ":memory:", strings.Contains(pathOrURL, "dbname="), strings.HasPrefix(pathOrURL, "host="):
		// The text is not quoted, as it may hold a password.
		err = errors.New("give the path of an SQLite file, or a postgres:// URL")
	default:
		s.db, s.dialect, err = openSQLite(pathOrURL)
		s.spool = spool(s.dialect.name + "-spool")
	}
	for _, opt := range opts {
		opt(s)
	}
	if err != nil {
		return nil, fmt.Errorf("store: %w", err)
	}
	s.db.SetMaxOpenConns(maxConnections)
	s.db.SetMaxIdleConns(maxConnections)
	s.closeOnce = sync.OnceValue(func() error { return s.dialect.close(s.db) })
	if err := s.migrate(ctx); err != nil {
		s.db.Close()
		return nil, err
	}
	if s.spool != "" {
		// It is made now, as a full disk has no room for it. Where that fails, so does Save.
		_ = os.MkdirAll(string(s.spool), 0o700)
		s.dialect.files = append(s.dialect.files, string(s.spool))
	}
	return s, nil
}

// Close waits for the write in progress, and closes the store. Later calls fail.
func (s *Store) Close() error {
	s.writes.turn.Lock()
	defer s.writes.turn.Unlock()
	s.closed.Store(true)
	return s.failure(s.closeOnce())
}

// CloseAtExit is Close for a process that has finished its writes, and ends next. It is quicker,
// as it leaves open what the end of the process closes just as well.
func (s *Store) CloseAtExit() error {
	if !s.dialect.remote && hasShortLog(s.dialect.name) {
		return nil
	}
	return s.Close()
}

// String returns the file's path, or the database's address without its credentials.
func (s *Store) String() string { return s.dialect.name }

// Files returns the store's files on this machine, which a Sentinel protects from its agent.
func (s *Store) Files() []string { return slices.Clone(s.dialect.files) }

// failure says which store an error came from.
func (s *Store) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s: %w", s, s.dialect.explain(err))
}
