package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxConnections = 8
	maxKey         = 512
	// patience is how long a call waits for a lock or a server before it fails.
	patience = 10 * time.Second
)

// A dialect is all that differs between the databases. Statements are written once, with ? for a value.
type dialect struct {
	files []string // on this machine
	name  string
	// setUp runs before a migration, and lockSchema first in its transaction.
	setUp, lockSchema string
	// types spells the schema's {placeholders}.
	types []string
	// lockLog ends the SELECT with which every write begins, and makes the other writers wait.
	lockLog string
	// like compares without regard to case.
	like string
	// find is the function that gives the place of one text in another, or 0.
	find string
	// remote is set where a statement may hang, and so needs a deadline.
	remote bool

	bind func(query string) string
	// transient reports whether an error left nothing changed, and may pass in a moment.
	transient func(error) bool
	explain   func(error) error
	// scrub gets rid of the copies that deleted rows leave behind.
	scrub func(context.Context, *sql.DB) error
	close func(*sql.DB) error
}

// retry repeats try while its error is transient. The pauses are short and random, so that a
// process with one write to make gets its turn beside one that never stops writing. They grow
// with the wait, so that a crowd of waiting processes leaves the CPU to the one with the lock.
func (s *Store) retry(ctx context.Context, try func() error) error {
	const usualPause = 8 * time.Millisecond
	start := time.Now()
	for pause := usualPause / 16; ; pause = min(2*pause, usualPause) {
		err := try()
		if err == nil || !s.dialect.transient(err) || ctx.Err() != nil || time.Since(start) > patience {
			return err
		}
		time.Sleep(rand.N(pause + time.Since(start)/32))
	}
}

// bounded returns the context for a statement on a call's path.
func (s *Store) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.dialect.remote {
		return context.WithTimeout(ctx, patience)
	}
	// Watching a context costs two goroutines, which is more than a local statement does.
	return context.WithoutCancel(ctx), func() {}
}

// A scanFunc reads one row.
type scanFunc[T any] func(*sql.Rows) (T, error)

// query returns all the rows of a statement.
func query[T any](ctx context.Context, s *Store, scan scanFunc[T], statement string, args ...any) (all []T, err error) {
	err = s.retry(ctx, func() error {
		all, err = collect(ctx, s.db, scan, s.dialect.bind(statement), args)
		return err
	})
	return all, s.failure(err)
}

// queryIn is query inside a write transaction.
func queryIn[T any](t *transaction, scan scanFunc[T], statement string, args ...any) ([]T, error) {
	return collect(t.ctx, t.tx, scan, t.bind(statement), args)
}

type querier interface {
	QueryContext(ctx context.Context, statement string, args ...any) (*sql.Rows, error)
}

func collect[T any](ctx context.Context, q querier, scan scanFunc[T], statement string, args []any) ([]T, error) {
	rows, err := q.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

func scanValue[T any](rows *sql.Rows) (v T, err error) {
	err = rows.Scan(&v)
	return v, err
}

// marks returns n placeholders in parentheses.
func marks(n int) string { return "(?" + strings.Repeat(",?", n-1) + ")" }

// A where gathers the conditions of a statement.
type where struct {
	terms []string
	args  []any
}

func (w *where) add(term string, args ...any) {
	w.terms, w.args = append(w.terms, term), append(w.args, args...)
}

func (w *where) equal(column, value string) {
	if value != "" {
		w.add(column+" = ?", value)
	}
}

// contains asks for each word of a text, in any of the columns.
func (w *where) contains(like, text string, columns ...string) {
	for word := range strings.FieldsSeq(text) {
		pattern := "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(storable(word)) + "%"
		test := " " + like + " ? ESCAPE '!'"
		w.add("("+strings.Join(columns, test+" OR ")+test+")", slices.Repeat([]any{pattern}, len(columns))...)
	}
}

// holds asks for a member of the JSON in a column. Quotes inside a string are escaped, so no text can pass for one.
func (w *where) holds(find, column, name, value string) {
	member, _ := json.Marshal(map[string]string{name: value}) // strings always can be
	w.add(find+"("+column+", ?) > 0", string(member[1:len(member)-1]))
}

func (w *where) String() string {
	if len(w.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(w.terms, " AND ")
}

// storable replaces what a text column can't hold. One such byte would fail every write in its group.
func storable(text string) string {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return strings.ReplaceAll(text, "\x00", "\uFFFD")
}

// key returns an id as it is, or its digest if it can't be indexed. Ids that differ keep different keys.
func key(id string) string {
	if len(id) <= maxKey && storable(id) == id {
		return id
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(id)))
}

func fromNanos(n int64) time.Time { return time.Unix(0, n).UTC() }

// nanos is UnixNano for any time, also one too far off for it.
func nanos(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }
