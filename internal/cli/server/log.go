package server

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sentinel/sentinel/internal/cli/legacy"
	"github.com/sentinel/sentinel/internal/cli/stops"
	"github.com/sentinel/sentinel/store"
)

const (
	maxLogRows = 10_000
	maxSearch  = 1000
	maxWords   = 32
	// recentRows is how much of the log's end previews and the summary read.
	recentRows = 5000
)

func (s *Server) legacyLog(r *http.Request) (any, error) {
	limit, err := number(r, "limit", 50)
	if err != nil {
		return nil, err
	} else if limit > maxLogRows {
		return nil, invalid("limit is at most %d; GET /decisions has pages", maxLogRows)
	}
	decisions, err := s.engine.Store.Latest(r.Context(), store.Filter{}, limit)
	return legacy.Rows(decisions), err
}

func (s *Server) listDecisions(r *http.Request) (any, error) {
	filter, err := readFilter(r)
	before, beforeErr := number(r, "before", 0)
	limit, limitErr := number(r, "limit", 0)
	if err := cmp.Or(err, beforeErr, limitErr); err != nil {
		return nil, err
	}
	page, err := s.engine.Store.Page(r.Context(), filter, int64(before), limit)
	page.Decisions = list(page.Decisions)
	return page, err
}

func readFilter(r *http.Request) (f store.Filter, err error) {
	query := r.URL.Query()
	f = store.Filter{
		Stage: store.Stage(query.Get("stage")), Rule: query.Get("rule"), Session: query.Get("session"),
		Agent: query.Get("agent"), Tool: query.Get("tool"), Workspace: query.Get("workspace"), Search: query.Get("search"),
	}
	if err := checkSearch(f.Search); err != nil {
		return f, err
	}
	for _, name := range strings.FieldsFunc(strings.Join(query["verdict"], ","), func(r rune) bool { return r == ',' }) {
		var v store.Verdict
		if err := v.UnmarshalText([]byte(name)); err != nil {
			return f, invalid("%v", err)
		}
		f.Verdicts = append(f.Verdicts, v)
	}
	for name, into := range map[string]*time.Time{"since": &f.Since, "until": &f.Until} {
		if text := query.Get(name); text != "" && into.UnmarshalText([]byte(text)) != nil {
			return f, invalid("%s must be a time such as 2027-01-31T09:00:00Z", name)
		}
	}
	return f, nil
}

func checkSearch(text string) error {
	if len(text) > maxSearch || len(strings.Fields(text)) > maxWords {
		return invalid("search is over the limit of %d bytes or %d words", maxSearch, maxWords)
	}
	return nil
}

// recent yields the end of the log, the oldest first.
func (s *Server) recent(ctx context.Context) iter.Seq2[store.Decision, error] {
	return func(yield func(store.Decision, error) bool) {
		if last, err := s.engine.Store.LastID(ctx); err != nil {
			yield(store.Decision{}, err)
		} else {
			s.engine.Store.Decisions(ctx, store.Filter{}, max(last-recentRows, 0))(yield)
		}
	}
}

// summary says which rules interrupt most, and what the log can be narrowed by.
func (s *Server) summary(r *http.Request) (any, error) {
	agents, workspaces, rules := names{}, names{}, names{}
	summary, err := stops.Count(func(yield func(store.Decision, error) bool) {
		for d, err := range s.recent(r.Context()) {
			if agents[d.Agent], workspaces[d.Workspace], rules[d.Rule] = true, true, true; !yield(d, err) {
				return
			}
		}
	})
	return object{
		"calls": summary.Calls, "stops": summary.Stops, "groups": summary.Groups,
		"agents": agents.sorted(), "workspaces": workspaces.sorted(), "rules": rules.sorted(),
	}, err
}

type names map[string]bool

func (n names) sorted() []string {
	delete(n, "")
	return list(slices.Sorted(maps.Keys(n)))
}

func (s *Server) showDecision(r *http.Request) (any, error) { return s.decisionInPath(r) }

func (s *Server) decisionInPath(r *http.Request) (store.Decision, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return store.Decision{}, invalid("a decision's id is a whole number")
	}
	return s.engine.Store.Decision(r.Context(), id)
}

func (s *Server) stats(r *http.Request) (any, error) {
	var step time.Duration
	var steps int
	switch cmp.Or(r.URL.Query().Get("period"), "24h") {
	case "1h":
		step, steps = time.Minute, 60
	case "24h":
		step, steps = 30*time.Minute, 48
	case "7d":
		step, steps = 3*time.Hour, 56
	case "30d":
		step, steps = 12*time.Hour, 60
	case "all":
		const day = 24 * time.Hour
		days, err := s.engine.Store.Stats(r.Context(), time.Time{}, day)
		if err != nil {
			return nil, err
		}
		if step, steps = day, 60; len(days.Buckets) > 0 {
			step += max(time.Since(days.Buckets[0].Start)/time.Duration(steps-1), 0).Truncate(day)
		}
	default:
		return nil, invalid("period must be 1h, 24h, 7d, 30d or all")
	}
	since := time.Now().Truncate(step).Add(-time.Duration(steps-1) * step)
	stats, err := s.engine.Store.Stats(r.Context(), since, step)
	return struct {
		store.Stats
		Since time.Time     `json:"since"`
		Step  time.Duration `json:"step_ns"`
		Steps int           `json:"steps"`
	}{stats, since, step, steps}, err
}
