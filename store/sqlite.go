package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

func openSQLite(path string) (*sql.DB, dialect, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, dialect{}, err
	}
	if err := createPrivate(path); err != nil {
		return nil, dialect{}, err
	}
	// SQLite's defaults are the ones wanted: each commit is synced, and a lock that is taken fails at once.
	db, err := sql.Open("sqlite", fileURI(path, "mode=rw&_txlock=immediate"))
	return db, dialect{
		name:      path,
		files:     []string{path, path + "-wal", path + "-shm"},
		setUp:     "PRAGMA journal_mode = WAL",
		types:     []string{"{id}", "INTEGER", "{bytes}", "BLOB", "{clustered}", "WITHOUT ROWID", "{lockState}", ""},
		like:      "LIKE",
		find:      "instr",
		scrub:     scrubSQLite,
		bind:      func(query string) string { return query },
		transient: sqliteBusy,
		explain:   explainSQLite,
		close:     func(db *sql.DB) error { return closeSQLite(db, path) },
	}, err
}

func fileURI(path, query string) string {
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query}
	return u.String()
}

// creating keeps a new file's descriptor from being closed while another Open holds locks on
// that file, since POSIX would drop those too.
var creating sync.Mutex

// createPrivate makes the file if need be. SQLite gives its side files the same permissions.
func createPrivate(path string) error {
	creating.Lock()
	defer creating.Unlock()
	if info, err := os.Stat(path); err == nil {
		switch {
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is not a file", path)
		case info.Size() == 0:
			return os.Chmod(path, 0o600)
		}
		return nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

// closeSQLite leaves a short write-ahead log in place. The last connection to close would
// fold it into the database and delete it, which costs a process that records one decision
// four more syncs. A read-only connection can't do that, so one is the last to close.
func closeSQLite(db *sql.DB, path string) error {
	if hasShortLog(path) {
		if last, err := db.Driver().Open(fileURI(path, "mode=ro&_pragma=schema_version")); err == nil {
			defer last.Close()
		}
	}
	return db.Close()
}

func hasShortLog(path string) bool {
	const short = 256 << 10 // the next process reads all of it
	wal, err := os.Stat(path + "-wal")
	return err == nil && wal.Size() > 0 && wal.Size() < short
}

var errReadersHoldLog = errors.New("another process keeps reading the write-ahead log, which still holds the erased text: erase again")

func scrubSQLite(ctx context.Context, db *sql.DB) error {
	if _, err := db.ExecContext(ctx, "VACUUM"); err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < patience && sleep(ctx, time.Since(start)/2); {
		var busy, frames, moved int
		if err := db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved); err != nil || busy == 0 {
			return err
		}
	}
	return errReadersHoldLog
}

func sqliteCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff // without the extended part
	}
	return sqlite3.SQLITE_OK
}

func sqliteBusy(err error) bool { return sqliteCode(err) == sqlite3.SQLITE_BUSY }

func explainSQLite(err error) error {
	switch sqliteCode(err) {
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("the disk is full; free some space: %w", err)
	case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		return fmt.Errorf("it can't be written; check whether the disk is full, and who owns the folder: %w", err)
	case sqlite3.SQLITE_BUSY:
		return fmt.Errorf("another process keeps it locked: %w", err)
	case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
		return fmt.Errorf("it is damaged, or no SQLite file; restore it, or move it away to start a new log: %w", err)
	}
	return err
}
