package store

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel"
)

const (
	// MaxPage is the most decisions or sessions that one page holds.
	MaxPage     = 1000
	defaultPage = 50
	maxSearch   = 1000
	maxWords    = 32
	// window is how many ids one statement looks through.
	window = 20_000
)

// A Filter picks decisions. A field that is zero picks all. Events, such as a reset or a pause,
// are among them, with the Stage [sentinel.StageEvent] and no verdict.
type Filter struct {
	Verdicts []Verdict
	Stage    Stage
	Rule     string
	Session  string
	Agent    string
	Tool     string
	// Workspace is the project's folder.
	Workspace string
	// Attributes are those of the session, such as "tenant" or "user".
	Attributes map[string]string
	// Request is the id under which a person was asked.
	Request string
	// Search is up to 32 words, each to be found in the action, reason, task, rule, agent, tool,
	// session or trace id. The case of ASCII letters does not matter.
	Search string
	// Since is included, and Until is not.
	Since, Until time.Time
}

// A Page is a part of the log, the newest first.
type Page struct {
	Decisions []Decision `json:"decisions"`
	// Next is the before of the page that follows, and 0 at the end of the log.
	Next int64 `json:"next"`
}

// Page returns up to limit decisions (50 if that is 0) with ids below before, or the newest if
// that is 0. It stays quick on any log by giving up early: a search for something rare may
// return a short or empty page whose Next is not 0.
func (s *Store) Page(ctx context.Context, f Filter, before int64, limit int) (Page, error) {
	const effort = 150 * time.Millisecond
	limit = pageSize(limit)
	first, last, err := s.bounds(ctx, f)
	if err != nil {
		return Page{}, err
	}
	if before > 0 {
		last = min(last, before-1)
	}
	page := Page{Decisions: []Decision{}}
	for started := time.Now(); last >= first; {
		from := max(first, last-window+1)
		found, err := s.between(ctx, f, from, last, "DESC", limit-len(page.Decisions))
		if err != nil {
			return Page{}, err
		}
		page.Decisions = append(page.Decisions, found...)
		full := len(page.Decisions) == limit
		if full {
			from = page.Decisions[limit-1].ID
		}
		if last = from - 1; last >= first && (full || time.Since(started) > effort) {
			page.Next = from
			break
		}
	}
	return page, nil
}

func pageSize(limit int) int {
	if limit <= 0 {
		return defaultPage
	}
	return min(limit, MaxPage)
}

// Latest returns the last n decisions that f picks, the newest first, however far back they are.
func (s *Store) Latest(ctx context.Context, f Filter, n int) ([]Decision, error) {
	latest := []Decision{}
	for before := int64(math.MaxInt64); before != 0 && len(latest) < n; {
		page, err := s.Page(ctx, f, before, n-len(latest))
		if err != nil {
			return nil, err
		}
		latest, before = append(latest, page.Decisions...), page.Next
	}
	return latest, nil
}

// Decisions yields the decisions with ids above after, the oldest first, up to the log's end
// as it was at the start. An error is the last thing yielded. No lock is held between them.
func (s *Store) Decisions(ctx context.Context, f Filter, after int64) iter.Seq2[Decision, error] {
	return func(yield func(Decision, error) bool) { s.forward(ctx, f, after, yield) }
}

// Follow is Decisions without an end: it yields each decision as any process records it,
// none twice and none left out, until ctx is done.
func (s *Store) Follow(ctx context.Context, f Filter, after int64) iter.Seq2[Decision, error] {
	return func(yield func(Decision, error) bool) {
		unlessDone := func(d Decision, err error) bool { return ctx.Err() == nil && yield(d, err) }
		for at, more := after, true; more; {
			at, more = s.forward(ctx, f, at, unlessDone)
			more = more && sleep(ctx, 200*time.Millisecond)
		}
	}
}

// sleep reports whether ctx outlasted d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// forward returns the last id that it looked at, and whether the caller may go on from there.
func (s *Store) forward(ctx context.Context, f Filter, after int64, yield func(Decision, error) bool) (int64, bool) {
	first, last, err := s.bounds(ctx, f)
	for err == nil && max(after, first-1) < last {
		from := max(after+1, first)
		after = min(from+window-1, last)
		var found []Decision
		found, err = s.between(ctx, f, from, after, "ASC", MaxPage)
		for _, d := range found {
			if !yield(d, nil) {
				return 0, false
			}
		}
		if len(found) == MaxPage {
			after = found[MaxPage-1].ID
		}
	}
	if err != nil {
		yield(Decision{}, err)
	}
	return after, err == nil
}

// Decision returns the decision with an id.
func (s *Store) Decision(ctx context.Context, id int64) (Decision, error) {
	found, err := s.between(ctx, Filter{}, id, id, "ASC", 1)
	return only(found, err, fmt.Sprint("decision ", id))
}

func only[T any](found []T, err error, what string) (none T, _ error) {
	if err != nil {
		return none, err
	}
	if len(found) == 0 {
		return none, fmt.Errorf("%s: %w", what, ErrNotFound)
	}
	return found[0], nil
}

// LastID returns the id of the newest decision, and 0 before the first.
func (s *Store) LastID(ctx context.Context) (int64, error) {
	found, err := query(ctx, s, scanValue[int64], "SELECT head_id FROM sentinel_state")
	return only(found, err, "the log's head")
}

// bounds returns a range of ids outside which f picks nothing.
func (s *Store) bounds(ctx context.Context, f Filter) (first, last int64, err error) {
	if err := checkSearch(f.Search); err != nil {
		return 0, 0, err
	}
	statement, w := "SELECT base_id + 1, head_id FROM sentinel_state", where{}
	switch {
	case f.Session != "":
		const ofSession = "(id) FROM sentinel_decisions WHERE session = ? AND session <> ''"
		statement = "SELECT coalesce((SELECT min" + ofSession + "), 1), coalesce((SELECT max" + ofSession + "), 0)"
		w.args = []any{key(f.Session), key(f.Session)}
	case !f.Since.IsZero() || !f.Until.IsZero():
		w.add("span = ?", int64(time.Hour))
		w.during("start", f.Since.Truncate(time.Hour), f.Until)
		statement = "SELECT coalesce(min(first_id), 1), coalesce(max(last_id), 0) FROM sentinel_counts" + w.String()
	}
	_, err = query(ctx, s, func(rows *sql.Rows) (struct{}, error) { return struct{}{}, rows.Scan(&first, &last) }, statement, w.args...)
	return first, last, err
}

func checkSearch(text string) error {
	if len(text) > maxSearch || len(strings.Fields(text)) > maxWords {
		return fmt.Errorf("the text to search for is over the limit of %d bytes or %d words", maxSearch, maxWords)
	}
	return nil
}

func (w *where) during(column string, since, until time.Time) {
	if !since.IsZero() {
		w.add(column+" >= ?", nanos(since))
	}
	if !until.IsZero() {
		w.add(column+" < ?", nanos(until))
	}
}

func (s *Store) between(ctx context.Context, f Filter, first, last int64, order string, limit int) ([]Decision, error) {
	var w where
	w.add("id BETWEEN ? AND ?", first, last)
	if len(f.Verdicts) > 0 {
		w.add("verdict IN " + marks(len(f.Verdicts)))
		for _, v := range f.Verdicts {
			w.args = append(w.args, v.String())
		}
		// A partial index is used only by a statement that repeats its condition.
		if !slices.Contains(f.Verdicts, sentinel.Allow) {
			w.add("verdict <> 'allow'")
		}
	}
	if f.Session != "" {
		w.add("session = ? AND session <> ''", key(f.Session))
	}
	if f.Workspace != "" {
		w.holds(s.dialect.find, "detail", "workspace", f.Workspace)
	}
	if f.Request != "" {
		w.holds(s.dialect.find, "detail", "request", f.Request)
	}
	for name, value := range f.Attributes {
		w.holds(s.dialect.find, "detail", name, value)
	}
	w.equal("stage", key(string(f.Stage)))
	w.equal("rule", storable(f.Rule))
	w.equal("agent", storable(f.Agent))
	w.equal("tool", storable(f.Tool))
	w.during("time", f.Since, f.Until)
	w.contains(s.dialect.like, f.Search, "action", "reason", "task", "rule", "agent", "tool", "session", "trace_id")
	return query(ctx, s, scanDecision, fmt.Sprintf("%s%s ORDER BY id %s LIMIT %d", selectRows, &w, order, limit), w.args...)
}
