// Package advisor offers sentinel-mcp's two tools over stdio, streamable HTTP and SSE.
// They advise; package proxy enforces.
package advisor

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/legacy"
	"github.com/sentinel/sentinel/internal/cli/mcp/spans"
	"github.com/sentinel/sentinel/internal/session"
	"github.com/sentinel/sentinel/store"
)

const (
	defaultRows = 20
	// maxMessage leaves room for a command at its limit of 1 MiB, however JSON escapes it.
	maxMessage = 8 << 20
)

// A server answers one kind of caller.
type server struct {
	*mcp.Server
	engine    *home.Engine
	transport spans.Transport
	spans     spans.Side
	// trusted callers see the whole log. The others see what own holds for their connection.
	trusted bool

	mu  sync.Mutex
	own map[*mcp.ServerSession][]int64
}

// ServeStdio answers one client, who sees the whole log, until it hangs up or ctx ends.
func ServeStdio(ctx context.Context, engine *home.Engine, in io.Reader, out io.Writer) error {
	s := newServer(engine, spans.Pipe, true)
	defer s.spans.StartSession(s.transport)()
	if err := s.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: keptOpen{out}, MaxLineLength: maxMessage}); err != nil && ctx.Err() == nil {
		return fmt.Errorf("read a JSON-RPC message of up to %d MiB: %w", maxMessage>>20, err)
	}
	return nil
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

func newServer(engine *home.Engine, transport spans.Transport, trusted bool) *server {
	s := &server{engine: engine, transport: transport, spans: spans.Server(), trusted: trusted, own: map[*mcp.ServerSession][]int64{}}
	s.Server = mcp.NewServer(&mcp.Implementation{Name: "sentinel", Title: "Sentinel", Version: home.Version()}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		Instructions: "Call review_action before running a shell command or an SQL statement, and run it only on ALLOW.",
	})
	harmless := &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	mcp.AddTool(s.Server, &mcp.Tool{
		Name: "review_action", Title: "Review an action", Annotations: harmless,
		Description: "Judges an action before it is run, and runs nothing. The verdict is ALLOW, REVIEW (it needs a person's approval) or BLOCK.",
	}, s.review)
	mcp.AddTool(s.Server, &mcp.Tool{
		Name: "get_recent_decisions", Title: "Recent decisions", Annotations: harmless,
		Description: "Returns the latest decisions from the audit log, the newest first.",
	}, s.recent)
	s.AddReceivingMiddleware(s.trace)
	return s
}

func (s *server) review(ctx context.Context, req *mcp.CallToolRequest, args legacy.ReviewAction) (*mcp.CallToolResult, legacy.Reply, error) {
	if strings.TrimSpace(args.Action) == "" {
		return nil, legacy.Reply{}, errors.New("action_text is empty")
	}
	if args.Task != nil {
		ctx = session.WithLoneTask(ctx, *args.Task)
	}
	d := s.engine.Review(ctx, args.Action)
	if !s.trusted && d.ID != 0 {
		s.remember(req.Session, d.ID)
	}
	return nil, legacy.NewReply(d), nil
}

func (s *server) remember(caller *mcp.ServerSession, id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := s.own[caller]
	s.own[caller] = append(ids[max(0, len(ids)+1-store.MaxPage):], id)
}

// follow times an HTTP caller's session from its first message, and forgets it at its end.
func (s *server) follow(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		caller := req.GetSession().(*mcp.ServerSession)
		s.mu.Lock()
		_, known := s.own[caller]
		if !known {
			s.own[caller] = nil
			go func() {
				defer s.spans.StartSession(s.transport)()
				_ = caller.Wait() // however it ended, it is gone
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(s.own, caller)
			}()
		}
		s.mu.Unlock()
		return next(ctx, method, req)
	}
}

func (s *server) recent(ctx context.Context, req *mcp.CallToolRequest, args legacy.RecentDecisions) (*mcp.CallToolResult, legacy.RecentReply, error) {
	limit := defaultRows
	if args.Limit != nil {
		limit = min(*args.Limit, store.MaxPage)
	}
	if limit < 1 {
		return nil, legacy.RecentReply{}, errors.New("limit must be at least 1")
	}
	decisions, err := s.latest(ctx, req.Session, limit)
	if err != nil {
		return nil, legacy.RecentReply{}, fmt.Errorf("read the log: %w", err)
	}
	rows := legacy.Rows(decisions)
	text, err := json.Marshal(rows)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, legacy.RecentReply{Rows: rows}, err
}

func (s *server) latest(ctx context.Context, caller *mcp.ServerSession, limit int) (decisions []sentinel.Decision, _ error) {
	if s.trusted {
		return s.engine.Store.Latest(ctx, store.Filter{}, limit)
	}
	s.mu.Lock()
	ids := slices.Clone(s.own[caller])
	s.mu.Unlock()
	slices.Sort(ids)
	for _, id := range slices.Backward(ids[max(0, len(ids)-limit):]) {
		d, err := s.engine.Store.Decision(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			break // pruned, as are those before it
		} else if err != nil {
			return nil, err
		}
		decisions = append(decisions, d)
	}
	return decisions, nil
}

func (s *server) trace(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		r := spans.Request{Method: method, Transport: s.transport}
		if id := req.GetSession().ID(); id != "" {
			// Whoever has the id itself can speak as the caller.
			sum := sha256.Sum256([]byte(id))
			r.Session = hex.EncodeToString(sum[:8])
		}
		if call, ok := req.(*mcp.CallToolRequest); ok {
			r.Target, r.Version = call.Params.Name, call.ProtocolVersion()
			if s.trusted { // an unsampled parent would keep the call out of telemetry
				ctx = spans.Join(ctx, call.Params.Meta)
			}
		}
		ctx, end := s.spans.Start(ctx, r)
		result, err := next(ctx, method, req)
		if called, ok := result.(*mcp.CallToolResult); ok && err == nil && called.IsError {
			end(spans.ErrTool)
		} else {
			end(err)
		}
		return result, err
	}
}
