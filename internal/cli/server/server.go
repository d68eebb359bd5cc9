// Package server is "sentinel serve": the REST API, and the place where MCP and the dashboard are
// mounted. It translates and no more: the root package decides.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"golang.org/x/sync/semaphore"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/access"
	"github.com/sentinel/sentinel/internal/cli/atomicfile"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/mcp/advisor"
	"github.com/sentinel/sentinel/internal/cli/mcp/registry"
	"github.com/sentinel/sentinel/internal/cli/server/dashboard"
)

// The limits on time. A call that waits for a person has that wait on top of workTimeout.
const (
	workTimeout  = 90 * time.Second
	writeTimeout = 30 * time.Second

	// MaxWait is the longest that a call may wait for a person.
	MaxWait = time.Hour
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Config describes a server.
type Config struct {
	Home  home.Dir
	Guard access.Guard
	// KeyFile holds the key, unless that comes from the environment.
	KeyFile string
	// Wait is how long a call waits for a person, unless its request says otherwise.
	Wait time.Duration
}

// A Server answers for one engine.
type Server struct {
	cfg      Config
	engine   *home.Live
	registry *registry.Registry
	mcp      *advisor.HTTP
	mux      *http.ServeMux
	// signInCode stands for the key in the printed link, so that logs hold nothing that outlives the process.
	signInCode   string
	agentKeyFile string // empty if it can't be written
	largeBodies  *semaphore.Weighted

	stopping context.Context
	stop     context.CancelFunc

	editingPolicy          sync.Mutex
	editingSettings        sync.Mutex
	reviews                reviewWatch
	hadPolicy, hadSettings atomic.Bool
	totals                 totals
	probe                  probe
}

// Open builds the engine in cfg.Home, and a server for it. The caller closes it.
func Open(ctx context.Context, cfg Config) (_ *Server, err error) {
	s := &Server{cfg: cfg, registry: registry.In(string(cfg.Home)), mux: http.NewServeMux(), signInCode: rand.Text()}
	if s.engine, err = cfg.Home.OpenLive(ctx, sentinel.WithApprover(s.askInbox)); err != nil {
		return nil, err
	}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.largeBodies = semaphore.NewWeighted(maxLargeBodies)
	if file := cfg.Home.File("agent_key"); atomicfile.Write(file, []byte(cfg.Guard.AgentKey()+"\n"), 0o600) == nil {
		s.agentKeyFile = file // in a read-only folder, GET /setup still gives the key
	}
	s.removedFiles() // notes which are there

	methods := map[string][]string{}
	for _, rt := range s.routes() {
		s.mux.Handle(rt.method+" "+rt.path, s.admit(rt.audience, rt.handler))
		methods[rt.path] = append(methods[rt.path], rt.method)
	}
	for path, allowed := range methods {
		s.mux.Handle(path, wrongMethod(strings.Join(allowed, ", ")))
	}
	s.mcp = advisor.NewHTTP(s.engine.Engine, cfg.Guard.HasKey)
	s.mux.Handle("/mcp", s.admit(thisMachine, s.mcp.Streamable))
	s.mux.Handle("/sse", s.admit(thisMachine, s.mcp.SSE))
	for path, file := range dashboard.Files() {
		s.mux.Handle("GET "+path, file)
	}
	s.mux.Handle("/", endpoint(func(*http.Request) (any, error) {
		return nil, refuse(http.StatusNotFound, "there is no such endpoint; /docs lists them")
	}))
	return s, nil
}

// Close closes the engine.
func (s *Server) Close() {
	s.stop()
	s.engine.Close()
}

// AgentKeySource says where a person finds the key to give to agents.
func (s *Server) AgentKeySource() string { return cmp.Or(s.agentKeyFile, "GET /setup") }

// SignInLink returns the link to the dashboard at base that signs a browser in, for as long as the server runs.
func (s *Server) SignInLink(base string) string { return base + "/#code=" + s.signInCode }

// Serve answers on listener until ctx ends or POST /shutdown asks it to stop. It then refuses the
// calls that wait for a person, and lets the other requests finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer context.AfterFunc(ctx, s.stop)()
	return access.Serve(s.stopping, listener, s, s.mcp.Close)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	if err := s.cfg.Guard.Foreign(r); err != nil {
		writeError(w, refuse(http.StatusForbidden, "%v", err))
		return
	}
	s.mux.ServeHTTP(w, r)
}

// admit keeps a handler to its audience.
func (s *Server) admit(who audience, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.WithContext(r.Context()) // a copy, whose body may be replaced
		defer s.boundBody(r)()
		switch isAgent := s.cfg.Guard.HasAgentKey(r.Header); {
		case s.hasKey(r), isAgent && who != keyHolders:
			// Only a key holder's trace is joined: an unsampled one would keep the call out of telemetry.
			next.ServeHTTP(w, r.WithContext(propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))))
		case who == anyone, who == thisMachine && s.cfg.Guard.Local(r):
			next.ServeHTTP(w, r)
		case isAgent:
			writeError(w, refuse(http.StatusForbidden, "the agent key can't do this: it is for a person, with the server's own key"))
		default:
			writeError(w, refuse(http.StatusUnauthorized,
				`this needs the key in the %s header; "sentinel serve" says at its start where the key is`, access.KeyHeader))
		}
	})
}

func (s *Server) hasKey(r *http.Request) bool { return s.cfg.Guard.HasKey(r.Header) }

func wrongMethod(allowed string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", allowed)
		writeError(w, refuse(http.StatusMethodNotAllowed, "this endpoint takes %s", allowed))
	}
}
