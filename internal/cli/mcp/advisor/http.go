package advisor

import (
	"context"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel/internal/cli/access"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/mcp/spans"
)

const (
	// Many clients never say goodbye, so past maxSessions the oldest is closed.
	maxSessions = 1024
	maxIdle     = 24 * time.Hour
)

// HTTP holds the handlers of the two HTTP transports. They check neither Host nor Origin, nor
// who may call at all: mount them behind an [access.Guard].
type HTTP struct {
	Streamable, SSE http.Handler
	// Callers with the key and without have a server each, so that no session passes between them.
	keyed, keyless *server
}

// NewHTTP returns the handlers. A caller for whose header hasKey is false sees only its own decisions.
func NewHTTP(engine *home.Engine, hasKey func(http.Header) bool) *HTTP {
	h := &HTTP{keyed: newServer(engine, spans.TCP, true), keyless: newServer(engine, spans.TCP, false)}
	h.keyed.AddReceivingMiddleware(h.keyed.follow)
	h.keyless.AddReceivingMiddleware(h.keyless.follow)
	byKey := func(handler func(*server) http.Handler) http.Handler {
		keyed, keyless := handler(h.keyed), handler(h.keyless)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if hasKey(r.Header) {
				keyed.ServeHTTP(w, r)
			} else {
				keyless.ServeHTTP(w, r)
			}
		})
	}
	h.Streamable = byKey(func(s *server) http.Handler {
		return mcp.NewStreamableHTTPHandler(s.forRequest, &mcp.StreamableHTTPOptions{
			JSONResponse: true, SessionTimeout: maxIdle, MaxRequestBodyBytes: maxMessage, DisableLocalhostProtection: true,
		})
	})
	h.SSE = byKey(func(s *server) http.Handler {
		return mcp.NewSSEHandler(s.forRequest, &mcp.SSEOptions{MaxRequestBodyBytes: maxMessage, DisableLocalhostProtection: true})
	})
	return h
}

func (s *server) forRequest(r *http.Request) *mcp.Server {
	if r.Header.Get("Mcp-Session-Id") == "" {
		open := slices.Collect(s.Sessions())
		for _, oldest := range open[:max(0, len(open)+1-maxSessions)] {
			_ = oldest.Close() // its client will start a new one
		}
	}
	return s.Server
}

// Close lets the calls under way finish and ends every session, whose streams would hold up a shutdown.
func (h *HTTP) Close() {
	for _, s := range []*server{h.keyed, h.keyless} {
		for open := range s.Sessions() {
			_ = open.Close() // there is nobody left to tell
		}
	}
}

// ServeHTTP answers at /mcp and /sse on listener, on the guard's terms, until ctx ends.
func ServeHTTP(ctx context.Context, engine *home.Engine, listener net.Listener, guard access.Guard) error {
	h := NewHTTP(engine, guard.HasKey)
	mux := http.NewServeMux()
	mux.Handle("/mcp", h.Streamable)
	mux.Handle("/sse", h.SSE)
	return access.Serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := guard.Foreign(r); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
		} else if !guard.Local(r) && !guard.HasKey(r.Header) {
			http.Error(w, "this needs the key in the "+access.KeyHeader+" header", http.StatusUnauthorized)
		} else {
			mux.ServeHTTP(w, r)
		}
	}), h.Close)
}
