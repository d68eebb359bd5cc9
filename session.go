package sentinel

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/adk"
	"github.com/sentinel/sentinel/internal/session"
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
	load                      bool // catch up with the store first
}

// SessionID gives a session the caller's id in place of a new UUID. An id that is known
// resumes its session, and the task is then the user's next message.
func SessionID(id string) SessionOption { return func(c *sessionConfig) { c.id = id } }

// AgentName names the agent, for spans and for rules that apply to one agent.
func AgentName(name string) SessionOption { return func(c *sessionConfig) { c.agent = name } }

// Attribute says whom a session serves, such as its "tenant", "user" or "role". Conditions
// and guards can test it, and decisions carry it. A session made inside another inherits them.
func Attribute(name, value string) SessionOption {
	return func(c *sessionConfig) { c.attributes = session.Merged(c.attributes, map[string]string{name: value}) }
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
	cfg.load = cfg.id != ""
	sc := s.open(ctx, outer, cfg)
	if cfg.handoff != nil {
		ctx, task = cfg.handoff.arrive(ctx, sc), cmp.Or(task, cfg.handoff.Task)
	}
	sc.session.opened.Store(sc)
	sc.session.state.AddMessage(task)
	if cfg.id != "" {
		_ = sc.session.save(ctx) // another process may be the next to use this id; a call here answers for an error
	}
	return context.WithValue(ctx, scopeKey{}, sc), sc.session
}

// open finds or makes a session inside outer, and returns the scope of its calls.
func (s *Sentinel) open(ctx context.Context, outer scope, cfg sessionConfig) *scope {
	resumable := cfg.id != ""
	if !resumable {
		cfg.id = uuid.NewString()
	}
	var parent *session.State
	if outer.session != nil {
		parent = outer.session.state
	}
	st := s.sessions.Open(cfg.id, parent)
	if st.Handle.Load() == nil {
		st.Resumable.Store(resumable)
		st.Handle.CompareAndSwap(nil, &Session{sentinel: s, state: st})
	}
	sc := outer
	sc.session = st.Handle.Load().(*Session)
	if parent != nil && parent != st {
		sc.depth++
	}
	if cfg.load {
		_ = sc.session.logUnsaved(ctx, st.Load(ctx)) // the first call loads again, and answers for an error
	}
	settings := st.Settings()
	env := *cmp.Or(outer.env, &s.env)
	if before := sc.session.opened.Load(); before != nil {
		env = *before.env
	} else {
		cfg.workspace = cmp.Or(cfg.workspace, settings.Workspace)
	}
	if cfg.workspace != "" {
		env = action.NewEnv(cfg.workspace)
		settings.Workspace = env.Dir
	}
	if cfg.dir != "" {
		if dir, err := filepath.Abs(cfg.dir); err == nil {
			env.Dir = dir
		}
	}
	env.Packs, env.InputUnseen = s.env.Packs, s.env.InputUnseen
	env.Protected, env.Disk = s.env.Protected, s.env.Disk
	env.Written, env.Downloaded, env.Made = st.Written, st.Downloaded, st.Made
	sc.env, sc.attributes = &env, session.Merged(session.Merged(sc.attributes, settings.Attributes), cfg.attributes)
	sc.enter(cmp.Or(cfg.agent, settings.Agent, sc.agent))
	if settings.Attributes = sc.attributes; cfg.load || settings.Agent == "" {
		settings.Agent = sc.agent
	}
	st.Configure(settings)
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
		sc = *bound.open(ctx, sc, sessionConfig{id: adk.SessionID(conversation), agent: conversation.AgentName()})
		sc.session.state.AddLatestMessage(ctx, adk.UserText(conversation))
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
	return s.open(context.Background(), scope{}, sessionConfig{id: id}).session, true
}

// ID returns the session's id.
func (s *Session) ID() string { return s.state.ID }

// Task returns the user's messages so far, with secrets masked and a long conversation shortened.
func (s *Session) Task() string { return s.state.Task() }

// Agent returns the agent's name.
func (s *Session) Agent() string { return s.state.Settings().Agent }

// AddMessage extends the task with the user's next message. Never give it text from a model or
// a tool. An error says that the store has missed it: this process's next call tries again.
func (s *Session) AddMessage(ctx context.Context, text string) error {
	err := s.state.Load(ctx)
	s.state.AddMessage(text)
	if err != nil {
		return s.logUnsaved(ctx, err)
	}
	return s.save(ctx)
}

// AddTokens counts a model's tokens against the [Budget].
func (s *Session) AddTokens(n int) {
	if n > 0 {
		s.state.AddTokens(int64(n))
		_ = s.save(context.Background()) // the next call answers for an error
	}
}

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
// An error says that the store has missed it: the flag holds in this process, whose next call tries again.
func (s *Session) Compromise(ctx context.Context, reason string) error {
	_ = s.state.Load(ctx) // only to mask the reason
	return s.raise(ctx, session.Flag{Reason: cmp.Or(reason, "no reason was given")})
}

func (s *Session) raise(ctx context.Context, flag session.Flag) error {
	flag.Reason, _ = value.Show(flag.Reason, maxQuote, s.state.Mask)
	flag.Time = time.Now()
	first, err := s.state.Raise(context.WithoutCancel(ctx), flag)
	if first {
		s.sentinel.log().WarnContext(ctx, "sentinel: session compromised", "session", s.ID(), "reason", flag.Reason)
	}
	return s.logUnsaved(ctx, err)
}

// Reset clears the flag. It is for a person to call, never a tool. What results asked for
// is still remembered.
func (s *Session) Reset(ctx context.Context) error {
	if err := s.state.Reset(ctx); err != nil {
		return fmt.Errorf("sentinel: reset session %s: %w", s.ID(), err)
	}
	s.sentinel.logEvent(ctx, "session.reset", "the session was reset", s.ID())
	s.sentinel.report(preflight.Event{Kind: preflight.EventCleared, Session: s.ID()})
	return nil
}

// Close says that this process is done with the session for now, and never makes it forget.
// With a store its memory is freed. With none it is kept for the next turn, while there is room.
func (s *Session) Close() {
	if s.state.Resumable.Load() {
		_ = s.save(context.Background()) // what is not saved stays here
	}
	s.sentinel.sessions.Close(s.state)
}

func (s *Session) save(ctx context.Context) error { return s.logUnsaved(ctx, s.state.Save(ctx)) }

// logUnsaved returns err, for a caller of the library.
func (s *Session) logUnsaved(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	s.sentinel.log().ErrorContext(ctx, "sentinel: the store missed a change to a session; its next call tries again",
		"session", s.ID(), "error", s.state.Mask(err.Error()))
	return fmt.Errorf("sentinel: store session %s: %w", s.ID(), err)
}
