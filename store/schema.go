package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// migrations holds the statements that take the schema from each version to the next.
// Add to the list; never change an entry. Times are nanoseconds since 1970.
var migrations = [...]string{`
CREATE TABLE sentinel_state (
	paused BOOLEAN NOT NULL, quarantine_revision BIGINT NOT NULL,
	base_id BIGINT NOT NULL, base_hash TEXT NOT NULL, head_id BIGINT NOT NULL, head_hash TEXT NOT NULL);
INSERT INTO sentinel_state VALUES (FALSE, 0, 0, '', 0, '');

CREATE TABLE sentinel_decisions (
	id {id} PRIMARY KEY, time BIGINT, duration BIGINT, verdict TEXT, stage TEXT, rule TEXT, session TEXT,
	agent TEXT, tool TEXT, trace_id TEXT, reason TEXT, action TEXT, task TEXT, detail TEXT, hash TEXT);
CREATE INDEX sentinel_decisions_session ON sentinel_decisions (session, id) WHERE session <> '';
CREATE INDEX sentinel_decisions_marked ON sentinel_decisions (id, verdict) WHERE verdict <> 'allow';

CREATE TABLE sentinel_counts (
	span BIGINT, start BIGINT, verdict TEXT, stage TEXT, latency BIGINT, n BIGINT, first_id BIGINT, last_id BIGINT,
	PRIMARY KEY (span, start, verdict, stage, latency)) {clustered};

CREATE TABLE sentinel_sessions (
	id TEXT PRIMARY KEY, started BIGINT, active BIGINT, decisions BIGINT DEFAULT 0, stopped BIGINT DEFAULT 0,
	last_seq BIGINT DEFAULT 0, notes BIGINT DEFAULT 0, note_bytes BIGINT DEFAULT 0, flag TEXT, agent TEXT, task TEXT);
CREATE INDEX sentinel_sessions_active ON sentinel_sessions (active);

CREATE TABLE sentinel_notes (session TEXT, seq BIGINT, pinned BOOLEAN, data {bytes}, PRIMARY KEY (session, seq));
CREATE TABLE sentinel_quarantine (checksum TEXT PRIMARY KEY, item TEXT) {clustered};
CREATE TABLE sentinel_approvals (
	id TEXT PRIMARY KEY, asked BIGINT, expires BIGINT, args_hash TEXT, approved BOOLEAN, decision TEXT) {clustered};
`, `
{lockState}
CREATE TABLE sentinel_entries (key TEXT PRIMARY KEY, value TEXT, session TEXT) {clustered};
INSERT INTO sentinel_entries SELECT 'dataset/' || checksum, item, '' FROM sentinel_quarantine;
INSERT INTO sentinel_entries SELECT 'pause/', '{}', '' FROM sentinel_state WHERE paused;
DROP TABLE sentinel_quarantine;

CREATE TABLE sentinel_state_2 (
	revision BIGINT, retention BIGINT, prune_due BIGINT, base_id BIGINT, base_hash TEXT, head_id BIGINT, head_hash TEXT);
INSERT INTO sentinel_state_2 SELECT (SELECT count(*) FROM sentinel_entries), 0, 0, base_id, base_hash, head_id, head_hash FROM sentinel_state;
DROP TABLE sentinel_state;
ALTER TABLE sentinel_state_2 RENAME TO sentinel_state;

ALTER TABLE sentinel_decisions ADD COLUMN seal TEXT DEFAULT '';
ALTER TABLE sentinel_notes DROP COLUMN pinned;
ALTER TABLE sentinel_sessions DROP COLUMN note_bytes;
ALTER TABLE sentinel_sessions ADD COLUMN attributes TEXT DEFAULT '';
DELETE FROM sentinel_sessions WHERE notes = 0 AND flag IS NULL AND NOT EXISTS (
	SELECT 1 FROM sentinel_decisions WHERE session = sentinel_sessions.id AND session <> '' AND tool <> '');
ALTER TABLE sentinel_approvals ADD COLUMN session TEXT DEFAULT '';
ALTER TABLE sentinel_approvals ADD COLUMN reason TEXT DEFAULT '';
CREATE TABLE sentinel_spooled (name TEXT, taken BIGINT);
`}

const selectVersion = "SELECT coalesce(max(version), 0) FROM sentinel_schema"

// migrate costs one statement where the schema is up to date.
func (s *Store) migrate(ctx context.Context) error {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	if version, err := query(ctx, s, scanValue[int], selectVersion); err == nil && version[0] == len(migrations) {
		return nil
	}
	// If the error was anything but a missing table, it comes again here.
	return s.failure(s.retry(ctx, func() error {
		if s.dialect.setUp != "" {
			if _, err := s.db.ExecContext(ctx, s.dialect.setUp); err != nil {
				return err
			}
		}
		tx, err := s.db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // it fails only after the commit
		if err := s.upgrade(ctx, tx); err != nil {
			return err
		}
		return tx.Commit()
	}))
}

func (s *Store) upgrade(ctx context.Context, tx *sql.Tx) error {
	if s.dialect.lockSchema != "" {
		if _, err := tx.ExecContext(ctx, s.dialect.lockSchema); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS sentinel_schema (version INTEGER)"); err != nil {
		return err
	}
	var version int
	if err := tx.QueryRowContext(ctx, selectVersion).Scan(&version); err != nil {
		return err
	}
	if version < 0 || version > len(migrations) {
		return fmt.Errorf("its schema is version %d, and this Sentinel knows up to %d: upgrade Sentinel", version, len(migrations))
	}
	types := strings.NewReplacer(s.dialect.types...)
	for ; version < len(migrations); version++ {
		script := fmt.Sprintf("%sINSERT INTO sentinel_schema VALUES (%d)", types.Replace(migrations[version]), version+1)
		if _, err := tx.ExecContext(ctx, script); err != nil {
			return fmt.Errorf("migrate to version %d: %w", version+1, err)
		}
	}
	return nil
}
