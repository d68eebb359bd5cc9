package server

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sentinel/sentinel/internal/cli/legacy"
	"github.com/sentinel/sentinel/store"
)

const (
	maxLogRows = 10_000
	maxSearch  = 1000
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
		Agent: query.Get("agent"), Tool: query.Get("tool"), Search: query.Get("search"),
	}
	if len(f.Search) > maxSearch {
		return f, invalid("search is over the limit of %d bytes", maxSearch)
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

func (s *Server) showDecision(r *http.Request) (any, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return nil, invalid("a decision's id is a whole number")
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
	default:
		return nil, invalid("period must be 1h, 24h, 7d or 30d")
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
