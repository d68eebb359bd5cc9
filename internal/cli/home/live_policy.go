package home

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/sentinel/sentinel/rules"
)

// A LivePolicy is the user's policy as it changes, and the built-in one until they have written theirs.
type LivePolicy struct {
	dir     Dir
	ctx     context.Context
	watcher atomic.Pointer[rules.Watcher]

	mu          sync.Mutex
	stopWatcher context.CancelFunc
	firstErr    error // why a file that has appeared is not in force
}

// Policy returns the policy in force.
func (p *LivePolicy) Policy() *rules.Policy {
	if w := p.watcher.Load(); w != nil {
		return w.Policy()
	}
	return rules.Default()
}

// Err returns why the policy in force is not what its file or URL now holds, or nil.
func (p *LivePolicy) Err() error {
	if w := p.watcher.Load(); w != nil {
		return w.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.firstErr
}

// Reload reads the policy now, without waiting for the next look. On an error the last good one stays.
func (p *LivePolicy) Reload() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, stop := context.WithCancel(p.ctx)
	w, err := rules.Watch(ctx, p.dir.Policy(), rules.WatchOptions{})
	if err != nil {
		stop()
		if p.firstErr = err; noPolicy(err) {
			p.firstErr = nil
		}
		return p.firstErr
	}
	if p.watcher.Swap(w) != nil {
		p.stopWatcher()
	}
	p.stopWatcher = stop
	return nil
}

// await looks for the first policy. From then on the watcher looks.
func (p *LivePolicy) await() error {
	if p.watcher.Load() != nil {
		return nil
	}
	return p.Reload()
}
