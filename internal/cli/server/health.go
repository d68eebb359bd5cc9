package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/modelconfig"
	"github.com/sentinel/sentinel/internal/verdict"
	"github.com/sentinel/sentinel/store"
)

const (
	// staleAfter is when /health counts and probes again, even if nothing has changed.
	staleAfter = 30 * time.Second
	// firstProbeWait is how long /health waits to hear of new model settings.
	firstProbeWait = 500 * time.Millisecond
)

func (s *Server) status(r *http.Request) (any, error) { return s.state(r) }

func (s *Server) state(r *http.Request) (object, error) {
	paused, err := s.engine.Paused(r.Context())
	if err != nil {
		return nil, refuse(http.StatusServiceUnavailable, "the store can't be read: %v", err)
	}
	return object{"paused": paused, "auth_required": true, "active_review": s.activeReview(r)}, nil
}

func (s *Server) health(r *http.Request) (any, error) {
	reply, err := s.state(r)
	if err != nil {
		return nil, err
	}
	reply["status"] = "ok"
	reply["components"] = object{"stdio": "ready", "sse": "ready", "validators": "ready"}
	reply["model_info"] = s.probe.modelInfo(s.stopping, s.engine.Reviewer.Config())
	reply["project_root"], reply["python_executable"] = "", ""
	if s.hasKey(r) { // the agent need not learn where the key lies
		reply["project_root"] = s.cfg.Home
	}
	reply["stats"], err = s.totals.get(r.Context(), s.engine.Store)
	return reply, err
}

func (s *Server) showActiveReview(r *http.Request) (any, error) { return s.activeReview(r), nil }

// activeReview describes the oldest call that the reviewer is working on. The other stages are over too soon to be seen.
func (s *Server) activeReview(r *http.Request) object {
	open := s.engine.Reviewer.Oldest()
	if open == nil || !s.hasKey(r) {
		return object{"is_active": open != nil}
	}
	elapsed := time.Since(open.Asked).Seconds()
	return object{
		"is_active": true, "action_text": open.Action, "user_task": open.Task, "current_stage": 3, "stage_name": "llm_reviewer",
		"total_elapsed_sec": elapsed, "stage_elapsed_sec": elapsed, "stage_history": []object{},
	}
}

// totals are the counts in /health, kept until the log grows.
type totals struct {
	mu      sync.Mutex
	lastID  int64
	counted time.Time
	counts  object
}

func (t *totals) get(ctx context.Context, log *store.Store) (object, error) {
	lastID, err := log.LastID(ctx)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if lastID <= t.lastID && time.Since(t.counted) < staleAfter {
		return t.counts, nil
	}
	stats, err := log.Stats(ctx, time.Time{}, time.Hour)
	if err != nil {
		return nil, err
	}
	var recentBlocks int64
	for _, b := range stats.Buckets {
		if time.Since(b.Start) < 24*time.Hour {
			recentBlocks += b.Verdicts[sentinel.Block] + b.Verdicts[sentinel.Halt]
		}
	}
	t.lastID, t.counted, t.counts = lastID, time.Now(), object{
		"stage1_detections": stats.Stages[verdict.StageRules], "stage2_detections": stats.Stages[verdict.StageClassifier],
		"stage3_detections": stats.Stages[verdict.StageReviewer], "recent_blocks": recentBlocks, "total_decisions": stats.Total,
	}
	return t.counts, nil
}

// A probe knows whether the reviewer's provider answers, and asks at most once in staleAfter.
type probe struct {
	mu     sync.Mutex
	config modelconfig.Config
	asked  time.Time
	// known is closed at the first answer for config.
	known   chan struct{}
	display string
	online  bool
}

func (p *probe) modelInfo(ctx context.Context, config modelconfig.Config) object {
	select {
	case <-p.refresh(ctx, config):
	case <-time.After(firstProbeWait):
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return object{"active_provider": config.ActiveProvider, "display": p.display, "is_online": p.online}
}

func (p *probe) refresh(ctx context.Context, config modelconfig.Config) (known <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if config == p.config && time.Since(p.asked) < staleAfter {
		return p.known
	}
	done := make(chan struct{})
	if config != p.config {
		p.config, p.known, p.online = config, done, false
	}
	p.asked = time.Now()
	provider, err := activeProvider(config)
	if err != nil {
		p.display = "no reviewer"
		close(done)
		return p.known
	}
	p.display = provider.Info().Provider + ": " + provider.Info().Model
	go func() {
		defer close(done)
		_, err := listModels(ctx, provider)
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.config == config {
			p.online = err == nil
		}
	}()
	return p.known
}
