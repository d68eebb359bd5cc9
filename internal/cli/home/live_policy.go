package home

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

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
	err      error
}

// Policy returns the policy in force.
func (p *LivePolicy) Policy() *rules.Policy { return p.current.Load().inForce }

// State says where the policy in force comes from.
func (p *LivePolicy) State() Policy { return p.current.Load().Policy }

// Err returns why what is in force is not what its files or its URL now hold, or nil.
func (p *LivePolicy) Err() error {
	current := p.current.Load()
	return cmp.Or(current.err, current.Stale)
}

// Reload reads the policy now, without waiting for the next look. What can't be read stays as it was.
func (p *LivePolicy) Reload() error {
	p.reloading.Lock()
	defer p.reloading.Unlock()
	var next livePolicy
	if last := p.current.Load(); last != nil {
		next = *last
	}
	policy, policyErr := p.dir.reloadPolicy(p.ctx, next.Rules)
	if policyErr == nil {
		next.Policy = policy
	}
	accepted, acceptedErr := p.dir.loadAccepted()
	if acceptedErr == nil {
		next.accepted = accepted
	}
	next.inForce, next.err = cmp.Or(next.Rules, rules.Default()).AcceptFindings(next.accepted...), cmp.Or(policyErr, acceptedErr)
	p.current.Store(&next)
	return policyErr
}

// look is Reload for the log, which is also told of what Reload gets over.
func (p *LivePolicy) look() error { return cmp.Or(p.Reload(), p.Err()) }
