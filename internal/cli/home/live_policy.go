package home

import (
	"cmp"
	"context"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/rules"
)

// A LivePolicy is the user's policy and their accepted findings, as they change.
type LivePolicy struct {
	dir     Dir
	ctx     context.Context
	current atomic.Pointer[livePolicy]

	reloading sync.Mutex
}

type livePolicy struct {
	Policy
	accepted []string
	inForce  *rules.Policy // with the accepted findings
	loaded   time.Time

	policyErr, acceptedErr error
}

// Policy returns the policy in force.
func (p *LivePolicy) Policy() *rules.Policy { return p.current.Load().inForce }

// State says where the policy in force comes from.
func (p *LivePolicy) State() Policy { return p.current.Load().Policy }

// Err returns why what is in force is not what its files or its URL now hold, or nil.
func (p *LivePolicy) Err() error {
	current := p.current.Load()
	return cmp.Or(current.policyErr, current.Stale, current.acceptedErr)
}

// StopsNewProcesses reports whether what Err says leaves a process that starts now, such as a hook, without a policy.
func (p *LivePolicy) StopsNewProcesses() bool {
	current := p.current.Load()
	if current.Stale != nil {
		if _, err := os.Stat(current.Copy); err != nil {
			return true
		}
	}
	return current.policyErr != nil || current.acceptedErr != nil
}

// Reload reads the policy now, without waiting for the next look. What can't be read stays as it was.
func (p *LivePolicy) Reload() error {
	p.reloading.Lock()
	defer p.reloading.Unlock()
	var next livePolicy
	if last := p.current.Load(); last != nil {
		next = *last
	}
	// A server is spared even where the folder is read-only, and can't hold the time of the last request.
	if !strings.Contains(p.dir.Policy(), "://") || time.Since(next.loaded) >= fetchEvery {
		var policy Policy
		if policy, next.policyErr = p.dir.reloadPolicy(p.ctx, next.Rules); next.policyErr == nil {
			next.Policy = policy
		}
		next.loaded = time.Now()
	}
	var accepted []string
	if accepted, next.acceptedErr = p.dir.loadAccepted(); next.acceptedErr == nil {
		next.accepted = accepted
	}
	next.inForce = cmp.Or(next.Rules, rules.Default()).AcceptFindings(next.accepted...)
	p.current.Store(&next)
	return next.policyErr
}

// look is Reload for the log, which is also told of what Reload gets over.
func (p *LivePolicy) look() error { return cmp.Or(p.Reload(), p.Err()) }
