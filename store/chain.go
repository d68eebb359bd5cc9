package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Link names one row of the log. Its hash vouches for that row and all before it.
type Link struct {
	ID   int64  `json:"id"`
	Hash string `json:"hash"`
}

// ends holds the last row that was pruned, and the last that was written.
type ends struct{ base, head Link }

const endsColumns = "base_id, base_hash, head_id, head_hash"

func (e *ends) fields() []any { return []any{&e.base.ID, &e.base.Hash, &e.head.ID, &e.head.Hash} }

// A ChainError says where the log is not as it was written.
type ChainError struct {
	ID      int64  `json:"id"`
	Problem string `json:"problem"`
}

func (e *ChainError) Error() string { return fmt.Sprintf("decision %d %s", e.ID, e.Problem) }

// follow moves on to r, if that is the row that was written next.
func (l *Link) follow(r *row) error {
	switch {
	case r.id > l.ID+1:
		return &ChainError{l.ID + 1, "is missing"}
	case r.id <= l.ID:
		return &ChainError{r.id, "was added"}
	case !r.follows(l.Hash):
		return &ChainError{r.id, "was changed"}
	}
	*l = Link{r.id, r.hash}
	return nil
}

// A Verification describes a log that is intact.
type Verification struct {
	// Decisions is how many rows were checked, and Pruned how many came before them.
	Decisions int64 `json:"decisions"`
	Pruned    int64 `json:"pruned"`
	// Erased is how many of those checked have had their text erased.
	Erased int64 `json:"erased"`
	// Head is the last row. Keep it somewhere else, and give it to a later Verify.
	Head Link `json:"head"`
}

// Verify checks the whole chain, and returns a [*ChainError] for the first row that was
// changed, added or removed. Someone who can write to the database can also compute a new
// chain; anchors, which are heads that earlier calls returned, find that too.
func (s *Store) Verify(ctx context.Context, anchors ...Link) (v Verification, err error) {
	err = s.retry(ctx, func() error {
		tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // it changed nothing
		v, err = verify(ctx, tx, anchors)
		return err
	})
	return v, s.failure(err)
}

func verify(ctx context.Context, tx *sql.Tx, anchors []Link) (v Verification, err error) {
	var e ends
	if err := tx.QueryRowContext(ctx, "SELECT "+endsColumns+" FROM sentinel_state").Scan(e.fields()...); err != nil {
		return v, err
	}
	anchors = append(slices.Clip(anchors), e.head)
	for _, anchor := range anchors {
		if anchor.ID < e.base.ID {
			return v, &ChainError{anchor.ID, "was pruned, so it can't vouch for the rest"}
		}
	}
	rows, err := tx.QueryContext(ctx, selectRows+" ORDER BY id")
	if err != nil {
		return v, err
	}
	defer rows.Close()
	at, erased := e.base, int64(0)
	unvouched := map[string]int64{} // the erased rows whose receipts are still to come
	for {
		if slices.ContainsFunc(anchors, func(a Link) bool { return a.ID == at.ID && a.Hash != at.Hash }) {
			return v, &ChainError{at.ID, "or one before it was rewritten"}
		}
		if !rows.Next() {
			break
		}
		r, err := scanRow(rows)
		if err != nil { // a column no longer has its type
			return v, &ChainError{at.ID + 1, "was changed"}
		}
		if r.id > e.head.ID && at.ID == e.head.ID {
			return v, &ChainError{r.id, "was added"}
		}
		if r.erased() {
			unvouched[r.receipt(at.Hash)] = r.id
			erased++
		} else if r.isEvent() && r.rule == ruleErased {
			for receipt := range strings.FieldsSeq(r.action) {
				delete(unvouched, receipt)
			}
		}
		if err := at.follow(r); err != nil {
			return v, err
		}
	}
	if err := rows.Err(); err != nil {
		return v, err
	}
	if slices.ContainsFunc(anchors, func(a Link) bool { return a.ID > at.ID }) {
		return v, &ChainError{at.ID + 1, "is missing"}
	}
	if len(unvouched) > 0 {
		return v, &ChainError{slices.Min(slices.Collect(maps.Values(unvouched))), "was changed"}
	}
	return Verification{Decisions: at.ID - e.base.ID, Pruned: e.base.ID, Erased: erased, Head: at}, nil
}
