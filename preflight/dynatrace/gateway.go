package dynatrace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"

	"github.com/sentinel/sentinel/internal/httpjson"
	"github.com/sentinel/sentinel/internal/observe/semconv"
	"github.com/sentinel/sentinel/preflight"
)

const (
	gatewayPath = "/platform-reserved/mcp-gateway/v0.1/servers/dynatrace-mcp/mcp"
	maxTools    = 1000
)

// A gateway is a client of the remote MCP server. It connects on first use, and again after a failure.
type gateway struct {
	cfg       Config
	transport *mcp.StreamableClientTransport
	tracer    trace.Tracer

	mu          sync.Mutex
	session     *mcp.ClientSession
	problemArgs map[string]any
}

func newGateway(base string, cfg Config) *gateway {
	client := httpjson.Confine(cfg.HTTPClient)
	client.Transport = bearer{cfg.PlatformToken, client.Transport}
	provider := cfg.TracerProvider
	if provider == nil {
		provider = otel.GetTracerProvider()
	}
	return &gateway{cfg: cfg, tracer: provider.Tracer(semconv.Scope), transport: &mcp.StreamableClientTransport{
		Endpoint:             base + gatewayPath,
		HTTPClient:           client,
		MaxRetries:           -1, // the checker asks again soon
		DisableStandaloneSSE: true,
	}}
}

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(req)
}

func (g *gateway) problems(ctx context.Context) ([]preflight.Problem, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	reused := g.session != nil
	problems, err := g.ask(ctx)
	// A session that expired while the agent was idle is no outage.
	if reused && (errors.Is(err, mcp.ErrSessionMissing) || errors.Is(err, mcp.ErrConnectionClosed)) {
		problems, err = g.ask(ctx)
	}
	if err != nil && strings.Contains(err.Error(), g.cfg.PlatformToken) {
		err = errors.New(strings.ReplaceAll(err.Error(), g.cfg.PlatformToken, "[masked]"))
	}
	return problems, err
}

// ask keeps the session only if all went well.
func (g *gateway) ask(ctx context.Context) (_ []preflight.Problem, err error) {
	defer func() {
		if err != nil {
			g.disconnect()
		}
	}()
	if g.session == nil {
		if err := g.connect(ctx); err != nil {
			return nil, fmt.Errorf("connecting to the MCP server: %w", httpjson.Explain(err))
		}
	}
	var problems, events []preflight.Problem
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		records, err := query[problemRecord](ctx, g, g.cfg.ProblemsTool, g.problemArgs)
		if err == nil {
			problems, err = openProblems(records, g.cfg.Entity)
		}
		return err
	})
	if g.cfg.EventWindow > 0 {
		group.Go(func() error {
			args := map[string]any{"dqlQueryString": eventsDQL(g.cfg.EventWindow, g.cfg.Entity)}
			records, err := query[eventRecord](ctx, g, g.cfg.DQLTool, args)
			if err == nil {
				events, err = standingEvents(records)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return append(problems, events...), nil
}

func (g *gateway) connect(ctx context.Context) error {
	client := mcp.NewClient(&mcp.Implementation{Name: "sentinel", Version: "1"}, nil)
	session, err := client.Connect(ctx, g.transport, nil)
	if err != nil {
		return err
	}
	g.session = session

	tools, listed := map[string]*mcp.Tool{}, 0
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if listed++; listed > maxTools {
			return fmt.Errorf("it lists over %d tools", maxTools)
		}
		tools[tool.Name] = tool
	}
	needed := []string{g.cfg.ProblemsTool}
	if g.cfg.EventWindow > 0 {
		needed = append(needed, g.cfg.DQLTool)
	}
	for _, name := range needed {
		if tools[name] == nil {
			offered := strings.Join(slices.Sorted(maps.Keys(tools)), ", ")
			return fmt.Errorf("it has no tool %s, so configure the new name; it offers %s", name, cmp.Or(offered, "none"))
		}
	}
	g.problemArgs = map[string]any{"status": "ACTIVE"}
	// An open problem's record may be hours old, and a short window would miss it.
	if takes(tools[g.cfg.ProblemsTool], "history") {
		g.problemArgs["history"] = "60d"
	}
	return nil
}

func takes(tool *mcp.Tool, argument string) bool {
	schema, _ := tool.InputSchema.(map[string]any)
	properties, _ := schema["properties"].(map[string]any)
	return properties[argument] != nil
}

func (g *gateway) disconnect() {
	if g.session != nil {
		_ = g.session.Close() // the server forgets a session that it was not told about
		g.session = nil
	}
}

func (g *gateway) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.disconnect()
}

// query calls a tool that answers with Grail records.
func query[R any](ctx context.Context, g *gateway, tool string, args map[string]any) ([]R, error) {
	ctx, span := g.tracer.Start(ctx, "tools/call "+tool, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("mcp.method.name", "tools/call"),
		semconv.GenAIOperation.String("execute_tool"),
		semconv.GenAIToolName.String(tool),
	))
	defer span.End()
	fail := func(kind string, err error) error {
		span.SetAttributes(semconv.ErrorType.String(kind))
		span.SetStatus(codes.Error, "")
		return fmt.Errorf("%s: %w", tool, err)
	}
	result, err := g.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return nil, fail("request_failed", httpjson.Explain(err))
	}
	if result.IsError {
		return nil, fail("tool_error", fmt.Errorf("the tool failed: %s", strings.Join(texts(result), " ")))
	}
	records, err := readRecords[R](result)
	if err != nil {
		return nil, fail("unknown_reply", err)
	}
	return records, nil
}
