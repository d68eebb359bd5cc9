package sentinel

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/session"
	"github.com/sentinel/sentinel/preflight"
)

// A Sentinel judges calls. It is safe for concurrent use.
type Sentinel struct {
	config
	steps       []step
	resultSteps []ResultGuard
	env         action.Env // for calls with no session
	sessions    *session.Registry
	entries     entries
	unstored    sync.Map // by checksum, the Quarantined that the store has missed
	noSession   sync.Once
	recent      recentDecisions
}

// New returns a Sentinel. With no options it uses the built-in rules and classifier, and no
// file, network or key.
func New(opts ...Option) (*Sentinel, error) {
	s := &Sentinel{}
	if err := s.configure(opts); err != nil {
		return nil, fmt.Errorf("sentinel: %w", err)
	}
	s.steps, s.resultSteps = s.config.steps(), s.config.resultSteps()
	s.env = action.NewEnv("")
	s.env.Protected, s.env.Disk = append(s.env.Protected, s.protected...), s.diskAccess
	if s.env.InputUnseen = s.inputUnseen; s.packs != nil {
		var err error
		if s.env.Packs, err = pack.Load(s.packs); err != nil {
			return nil, fmt.Errorf("sentinel: packs: %w", err)
		}
	}
	s.connectStore()
	return s, nil
}

var defaultSentinel atomic.Pointer[Sentinel]

// Default returns the Sentinel that judges a call when its context and its tool name no other.
func Default() *Sentinel {
	for {
		if s := defaultSentinel.Load(); s != nil {
			return s
		}
		s, _ := New() // only an option can be invalid
		defaultSentinel.CompareAndSwap(nil, s)
	}
}

// SetDefault makes s the default. Sessions that exist keep the Sentinel that made them.
func SetDefault(s *Sentinel) { defaultSentinel.Store(s) }

// Review judges an action given as text, such as a shell command or an SQL statement.
// It runs nothing and asks no approver.
func (s *Sentinel) Review(ctx context.Context, action string) Decision {
	c := reviewOnly.begin(ctx, s, action)
	defer c.end()
	return *c.decide()
}

var reviewOnly = tool{spanName: "sentinel.review"}

func (s *Sentinel) log() *slog.Logger { return cmp.Or(s.logger, slog.Default()) }

// report tells the observability backend, off the call's path. In observe mode it is silent,
// since an event would halt the session in processes that enforce.
func (s *Sentinel) report(e preflight.Event) {
	if s.preflight != nil && !s.observeOnly {
		s.preflight.Report(e)
	}
}
