package server

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/modelconfig"
	"github.com/sentinel/sentinel/store"
)

// overview is what the dashboard asks for each second, to learn what else to fetch.
func (s *Server) overview(r *http.Request) (any, error) {
	ctx, log := r.Context(), s.engine.Store
	pauses, pausesErr := s.engine.Pauses(ctx)
	quarantined, quarantineErr := s.engine.Quarantine(ctx)
	lastID, lastErr := log.LastID(ctx)
	waiting, waitingErr := s.inbox(ctx)
	compromised, err := log.Sessions(ctx, store.SessionFilter{Compromised: true, Limit: 100})
	ids := make([]string, len(waiting))
	for i, approval := range waiting {
		ids[i] = approval.ID
	}
	reply := object{
		"paused": slices.Contains(pauses, sentinel.PauseScope{}), "pauses": list(pauses), "last_id": lastID, "approvals": ids,
		"compromised": len(compromised), "quarantined": len(quarantined),
		"problems": list(slices.Concat(s.brokenFiles(), s.removedFiles(), s.failingReviewer(ctx, lastID))),
	}
	if err := s.engine.Rules.Err(); err != nil {
		reply["policy_error"] = describe(err)
	}
	return reply, cmp.Or(pausesErr, quarantineErr, lastErr, waitingErr, err)
}

// A problem is something wrong with the set-up. Its effect covers hooks, which start anew for each call.
type problem struct {
	About  string `json:"about"` // policy or reviewer
	Effect string `json:"effect"`
	Cause  string `json:"cause,omitempty"`
	// Removed marks a file that is gone, which may be meant.
	Removed bool `json:"removed,omitempty"`
}

func (s *Server) brokenFiles() (problems []problem) {
	const denied = "Hooks deny every call until that is mended, and no proxy can start."
	if err := s.engine.Rules.Err(); err != nil {
		effect := "Hooks, the proxy and this server go by its last good copy."
		if s.engine.Rules.StopsNewProcesses() {
			effect = denied + " This server keeps the last good one."
		}
		problems = append(problems, problem{About: "policy", Effect: "The policy can't be used. " + effect, Cause: describe(err)})
	}
	if err := s.engine.Reviewer.Reload(); err != nil {
		effect := "The reviewer's settings can't be read. " + denied + " This server keeps the last good ones."
		problems = append(problems, problem{About: "reviewer", Effect: effect, Cause: describe(err)})
	}
	return problems
}

// removedFiles reports those that this server has seen, and that are no longer there.
func (s *Server) removedFiles() (problems []problem) {
	gone := func(had *atomic.Bool, has bool) bool {
		had.CompareAndSwap(false, has)
		return had.Load() && !has
	}
	if gone(&s.hadPolicy, s.engine.Rules.State().Source != "") {
		effect := "rules.yaml is gone. Hooks, the proxy and this server no longer enforce its rules, only the built-in ones."
		problems = append(problems, problem{About: "policy", Effect: effect, Removed: true})
	}
	if _, err := os.Stat(s.cfg.Home.File(modelconfig.File)); gone(&s.hadSettings, err == nil) {
		effect := modelconfig.File + " is gone. Hooks, the proxy and this server have no reviewer, so doubtful calls need a person."
		problems = append(problems, problem{About: "reviewer", Effect: effect, Removed: true})
	}
	return problems
}

func (s *Server) failingReviewer(ctx context.Context, lastID int64) []problem {
	config := s.engine.Reviewer.Config()
	cause := s.reviews.failure(ctx, s.engine.Store, config, lastID)
	if provider, err := config.Provider(); err != nil {
		cause = describe(err)
	} else if provider == nil || cause == "" {
		return nil
	}
	return []problem{{About: "reviewer", Effect: "The reviewer is failing, so doubtful calls need a person.", Cause: cause}}
}

// A reviewWatch knows how the last question to the reviewer went. It reads the log, since a hook may have asked it.
type reviewWatch struct {
	mu       sync.Mutex
	settings modelconfig.Settings
	seen     int64
	cause    string // empty if it went well
}

func (w *reviewWatch) failure(ctx context.Context, log *store.Store, config modelconfig.Config, lastID int64) string {
	const mostRows = 500
	w.mu.Lock()
	defer w.mu.Unlock()
	if config.Settings != w.settings && w.settings != (modelconfig.Settings{}) {
		w.seen, w.cause = lastID, "" // what the log holds was another reviewer's doing
	}
	if w.settings = config.Settings; lastID <= w.seen || config.ActiveProvider == modelconfig.UseNone {
		return w.cause
	}
	for d := range log.Decisions(ctx, store.Filter{}, max(w.seen, lastID-mostRows)) { // after an error the next look goes on
		f := d.Step(sentinel.StageReviewer)
		if cause, failed := strings.CutPrefix(f.Reason, "the reviewer did not answer: "); f.Rule == "reviewer" {
			w.cause = ""
		} else if failed {
			w.cause = cause
		}
		w.seen = max(w.seen, d.ID)
	}
	return w.cause
}

// tested takes the outcome of a test of the settings in force.
func (w *reviewWatch) tested(config modelconfig.Config, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.settings, w.cause = config.Settings, ""; err != nil {
		w.cause = describe(err)
	}
}
