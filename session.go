package sentinel

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/adk"
	"github.com/sentinel/sentinel/internal/session"
	"github.com/sentinel/sentinel/internal/state"
	"github.com/sentinel/sentinel/preflight"
)

// A Session is one conversation: the user's task, what results have asked for since, and
// the compromise flag. It is safe for concurrent use.
type Session struct {
	sentinel *Sentinel
	state    *session.State
	opened   atomic.Pointer[scope] // as it was last opened, for the next time
}

// SentinelSession is another name for [Session].
type SentinelSession = Session //nolint:revive // the name is part of the API

// A scope is what a context says about the calls made with it.
type scope struct {
	session *Session // nil outside any session
	env     *action.Env
	agent   string
	around  []string // the names of the agents around this one, the outermost first
	depth   int      // how many agents are around this one

	attributes map[string]string // never changed once it is set
}

// enter makes name the agent, inside the one that it was.
func (sc *scope) enter(name string) {
	if sc.agent != "" && sc.agent != name && !slices.Contains(sc.around, sc.agent) {
		sc.around = append(slices.Clip(sc.around), sc.agent)
	}
	sc.agent = name
}

type scopeKey struct{}

// A SessionOption configures a [Session].
type SessionOption func(*sessionConfig)

type sessionConfig struct {
	id, agent, workspace, dir string
	attributes                map[string]string
	handoff                   *Handoff
}

// SessionID gives a session the caller's id in place of a new UUID. An id that is known
// resumes its session, and the task is then the user's next message.
func SessionID(id string) SessionOption { return func(c *sessionConfig) { c.id = id } }

// AgentName names the agent, for spans and for rules that apply to one agent.
func AgentName(name string) SessionOption { return func(c *sessionConfig) { c.agent = name } }

// Attribute says whom a session serves, such as its "tenant", "user" or "role". Conditions
// and guards can test it, and decisions carry it. A session made inside another inherits them.
func Attribute(name, value string) SessionOption {
	return func(c *sessionConfig) { c.attributes = merged(c.attributes, map[string]string{name: value}) }
}

func merged(base, over map[string]string) map[string]string {
	if len(over) == 0 {
		return base
	}
	both := make(map[string]string, len(base)+len(over))
	maps.Copy(both, base)
	maps.Copy(both, over)
	return both
}

// Workspace sets the folder in which changing and deleting files is ordinary work. The
// default is the process's folder. The root and the home folder never count as one.
func Workspace(dir string) SessionOption { return func(c *sessionConfig) { c.workspace = dir } }

// WorkingDir sets where relative paths start, if that is not the workspace.
func WorkingDir(dir string) SessionOption { return func(c *sessionConfig) { c.dir = dir } }

// NewSession starts a session for the user's task, on the Sentinel of the session in ctx or
// else on [Default]. Calls made with the returned context belong to it.
func NewSession(ctx context.Context, task string, opts ...SessionOption) (context.Context, *Session) {
	return scopeIn(ctx).sentinel().NewSession(ctx, task, opts...)
}

// NewSession starts a session for the user's task. Calls made with the returned context
// belong to it. A session made inside another shares that one's flag and budget.
func (s *Sentinel) NewSession(ctx context.Context, task string, opts ...SessionOption) (context.Context, *Session) {
	var cfg sessionConfig
	for _, opt := range opts {
		opt(&cfg)
	}
	outer, _ := resolve(ctx, s)
	sc := s.open(outer, cfg)
	if cfg.handoff != nil {
		ctx, task = cfg.handoff.arrive(ctx, sc), cmp.Or(task, cfg.handoff.Task)
	}
	sc.session.opened.Store(sc)
	sc.session.state.AddMessage(task)
	if cfg.id != "" {
		sc.session.save(ctx) // another process may be the next to use this id
	}
	return context.WithValue(ctx, scopeKey{}, sc), sc.session
}

// open finds or makes a session inside outer, and returns the scope of its calls.
func (s *Sentinel) open(outer scope, cfg sessionConfig) *scope {
	resumable := cfg.id != ""
	if !resumable {
		cfg.id = uuid.NewString()
	}
	var parent *session.State
	if outer.session != nil {
		parent = outer.session.state
	}
	st := s.sessions.Open(cfg.id, cfg.agent, parent)
	if st.Handle.Load() == nil {
		st.Resumable.Store(resumable)
		st.Handle.CompareAndSwap(nil, &Session{sentinel: s, state: st})
	}
	sc := outer
	sc.session = st.Handle.Load().(*Session)
	if parent != nil && parent != st {
		sc.depth++
	}
	env := *cmp.Or(outer.env, &s.env)
	if before := sc.session.opened.Load(); before != nil {
		env, sc.attributes = *before.env, merged(sc.attributes, before.attributes)
		cfg.agent = cmp.Or(cfg.agent, before.agent)
	}
	if cfg.workspace != "" {
		env = action.NewEnv(cfg.workspace)
	}
	if cfg.dir != "" {
		if dir, err := filepath.Abs(cfg.dir); err == nil {
			env.Dir = dir
		}
	}
	env.Packs, env.InputUnseen = s.env.Packs, s.env.InputUnseen
	env.Protected, env.Disk = s.env.Protected, s.env.Disk
	env.Written, env.Downloaded = st.Written, st.Downloaded
	sc.env, sc.attributes = &env, merged(sc.attributes, cfg.attributes)
	sc.enter(cmp.Or(cfg.agent, sc.agent))
	return &sc
}

func scopeIn(ctx context.Context) scope {
	if sc, ok := ctx.Value(scopeKey{}).(*scope); ok {
		return *sc
	}
	return scope{}
}

func (sc scope) sentinel() *Sentinel {
	if sc.session == nil {
		return Default()
	}
	return sc.session.sentinel
}

// resolve returns the scope of a call, and the Sentinel that judges it: bound, unless that is nil.
func resolve(ctx context.Context, bound *Sentinel) (scope, *Sentinel) {
	sc := scopeIn(ctx)
	if bound == nil {
		bound = sc.sentinel()
	}
	if conversation, ok := ctx.(adk.Context); ok && conversation.SessionID() != "" {
		sc = *bound.open(sc, sessionConfig{id: adk.SessionID(conversation), agent: conversation.AgentName()})
		sc.session.state.AddMessage(adk.UserText(conversation))
	}
	if sc.env == nil {
		sc.env = &bound.env
	}
	return sc, bound
}

// SessionFrom returns the session that a call made with ctx belongs to, or nil. For an ADK
// context that is a session of [Default], so use [SetDefault] there in place of [BoundTo].
func SessionFrom(ctx context.Context) *Session {
	sc, _ := resolve(ctx, nil)
	return sc.session
}

// Session looks up a session that this process has seen.
func (s *Sentinel) Session(id string) (*Session, bool) {
	if !s.sessions.Has(id) {
		return nil, false
	}
	return s.open(scope{}, sessionConfig{id: id}).session, true
}

// ID returns the session's id.
func (s *Session) ID() string { return s.state.ID }

// Task returns the user's messages so far, with secrets masked and a long conversation shortened.
func (s *Session) Task() string { return s.state.Task() }

// Agent returns the agent's name.
func (s *Session) Agent() string {
	if sc := s.opened.Load(); sc != nil {
		return sc.agent
	}
	return ""
}

// AddMessage extends the task with the user's next message. Never give it text from a model or a tool.
func (s *Session) AddMessage(ctx context.Context, text string) {
	s.state.AddMessage(text)
	s.save(ctx)
}

// AddTokens counts a model's tokens against the [Budget].
func (s *Session) AddTokens(n int) { s.state.AddTokens(int64(max(n, 0))) }

// Compromised reports whether the session is halted. A flag that another process raised
// shows here after the session's next call.
func (s *Session) Compromised() bool { return s.state.Flag() != nil }

// Reason says why the session is compromised. It is empty if it is not.
func (s *Session) Reason() string {
	if flag := s.state.Flag(); flag != nil {
		return flag.Reason
	}
	return ""
}

// Compromise halts the session until a person resets it. A tool that has seen an attack calls it.
func (s *Session) Compromise(ctx context.Context, reason string) {
	s.raise(ctx, state.Flag{Reason: cmp.Or(reason, "no reason was given")})
}

func (s *Session) raise(ctx context.Context, flag state.Flag) {
	flag.Reason, _ = value.Show(flag.Reason, maxQuote, s.state.Mask)
	flag.Time = time.Now()
	first, err := s.state.Raise(context.WithoutCancel(ctx), flag)
	if first {
		s.sentinel.log().WarnContext(ctx, "sentinel: session compromised", "session", s.ID(), "reason", flag.Reason)
	}
	s.logUnsaved(ctx, err)
}

// Reset clears the flag. It is for a person to call, never a tool. What results asked for
// is still remembered.
func (s *Session) Reset(ctx context.Context) error {
	if err := s.state.Reset(ctx); err != nil {
		return fmt.Errorf("sentinel: reset session %s: %w", s.ID(), err)
	}
	s.sentinel.report(preflight.Event{Kind: preflight.EventCleared, Session: s.ID()})
	return nil
}

// Close frees the session's memory once no context holds it. A raised flag stays.
func (s *Session) Close() { s.sentinel.sessions.Close(s.state) }

func (s *Session) save(ctx context.Context) {
	if s.state.Stored() {
		s.logUnsaved(ctx, s.state.Save(context.WithoutCancel(ctx)))
	}
}

func (s *Session) logUnsaved(ctx context.Context, err error) {
	if err != nil {
		s.sentinel.log().ErrorContext(ctx, "sentinel: the store missed a change to a session; its next call tries again",
			"session", s.ID(), "error", s.state.Mask(err.Error()))
	}
}
