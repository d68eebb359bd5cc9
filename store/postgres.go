package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

func openPostgres(url string) (*sql.DB, dialect, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The parser's message quotes the URL, and can't find the password in one that is malformed.
		return nil, dialect{}, errors.New("the PostgreSQL URL is not valid: check its port, its parameters and the " +
			"files that they name, and percent-encode the password")
	}
	return stdlib.OpenDB(*config), dialect{
		name: fmt.Sprintf("postgres://%s/%s", net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))), config.Database),
		// The number is "sentinel" in ASCII.
		lockSchema: "SELECT pg_advisory_xact_lock(8315173686073779564)",
		types:      []string{"{id}", "BIGINT", "{bytes}", "BYTEA", "{clustered}", "", "{lockState}", "LOCK TABLE sentinel_state;"},
		// The server ends the transaction of a replica that freezes, so that it can't stop the others.
		lockLog:   " WHERE set_config('idle_in_transaction_session_timeout', '5s', true) <> '' FOR UPDATE",
		like:      "ILIKE",
		find:      "strpos",
		scrub:     scrubPostgres,
		remote:    true,
		bind:      numberMarks,
		transient: connectionLost,
		explain:   func(err error) error { return err },
		close:     (*sql.DB).Close,
	}, nil
}

func scrubPostgres(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, "VACUUM sentinel_decisions, sentinel_sessions, sentinel_notes, sentinel_entries, sentinel_approvals")
	return err
}

// numberMarks turns each ? into $1, $2 and so on.
func numberMarks(query string) string {
	var b strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			b.WriteString("$" + strconv.Itoa(i))
		}
		b.WriteString(part)
	}
	return b.String()
}

// connectionLost reports whether a pooled connection had died, as all do when the server
// restarts. A server that takes no new connection is down, and calls hear of that at once.
func connectionLost(err error) bool {
	if _, down := errors.AsType[*pgconn.ConnectError](err); down {
		return false
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(e.Code, "57P") // the server ended the session
	}
	_, broken := errors.AsType[*net.OpError](err)
	return broken || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
