// Package spans describes MCP requests by the OpenTelemetry conventions, to the global providers.
// Of what a request says, only its method and the name of its tool or prompt reach them.
package spans

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/observe/semconv"
	"github.com/sentinel/sentinel/internal/secrets"
)

const maxName = 128

// ErrTool stands for a result with isError.
var ErrTool = errors.New("the tool reported an error")

// A Transport is a value of network.transport.
type Transport string

// The transports: Pipe for stdio, and TCP for HTTP.
const (
	Pipe Transport = "pipe"
	TCP  Transport = "tcp"
)

func (t Transport) attribute() attribute.KeyValue {
	return attribute.String("network.transport", string(t))
}

// A Request is what is known of one request. Only Method and Transport are required.
type Request struct {
	Method string
	// Target is the name of the tool or prompt.
	Target               string
	ID, Session, Version string
	Transport            Transport
}

// A Side is the server or the client of a request.
type Side struct {
	kind                 trace.SpanKind
	operations, sessions metric.Float64Histogram
}

// Server returns the side that answers requests.
func Server() Side { return newSide(trace.SpanKindServer) }

// Client returns the side that sends requests.
func Client() Side { return newSide(trace.SpanKindClient) }

func newSide(kind trace.SpanKind) Side {
	histogram := func(of string) metric.Float64Histogram {
		// The API returns a usable instrument even with an error.
		h, _ := otel.Meter(semconv.Scope).Float64Histogram("mcp."+kind.String()+"."+of+".duration", metric.WithUnit("s"),
			metric.WithExplicitBucketBoundaries(0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300))
		return h
	}
	return Side{kind, histogram("operation"), histogram("session")}
}

// StartSession times a connection until end is called.
func (s Side) StartSession(t Transport) (end func()) {
	started := time.Now()
	return func() {
		s.sessions.Record(context.Background(), time.Since(started).Seconds(), metric.WithAttributes(t.attribute()))
	}
}

// Start begins the span of a request. end takes its outcome.
func (s Side) Start(ctx context.Context, r Request) (_ context.Context, end func(error)) {
	started := time.Now()
	name, _ := value.Show(r.Method, maxName, secrets.Mask)
	series := []attribute.KeyValue{attribute.String("mcp.method.name", name), r.Transport.attribute()}
	var details []attribute.KeyValue
	add := func(key attribute.Key, text string) string {
		if text != "" {
			text, _ = value.Show(text, maxName, secrets.Mask)
			details = append(details, key.String(text))
		}
		return text
	}
	switch r.Method {
	case "tools/call":
		series = append(series, semconv.GenAIOperation.String("execute_tool"))
		name += " " + add(semconv.GenAIToolName, r.Target)
	case "prompts/get":
		name += " " + add("gen_ai.prompt.name", r.Target)
	}
	ctx, span := otel.Tracer(semconv.Scope).Start(ctx, name, trace.WithSpanKind(s.kind), trace.WithAttributes(series...))
	if span.IsRecording() {
		add("jsonrpc.request.id", r.ID)
		add("mcp.session.id", r.Session)
		add("mcp.protocol.version", r.Version)
		span.SetAttributes(details...)
	}
	return ctx, func(err error) {
		if err != nil {
			kind := semconv.ErrorType.String(errorType(err))
			series = append(series, kind)
			span.SetAttributes(kind)
			span.SetStatus(codes.Error, "")
		}
		span.End()
		s.operations.Record(ctx, time.Since(started).Seconds(), metric.WithAttributes(series...))
	}
}

func errorType(err error) string {
	if wire, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return strconv.FormatInt(wire.Code, 10)
	} else if errors.Is(err, ErrTool) {
		return "tool_error"
	}
	return "_OTHER"
}

// Join continues the trace that a request's _meta names, if it names one.
func Join(ctx context.Context, meta map[string]any) context.Context {
	parent, ok := meta["traceparent"].(string)
	if !ok {
		return ctx
	}
	state, _ := meta["tracestate"].(string)
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent, "tracestate": state})
}

// Carry returns the entries of _meta that pass on the span in ctx, and none if that is not recorded.
func Carry(ctx context.Context) map[string]string {
	if !trace.SpanFromContext(ctx).IsRecording() {
		return nil
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier
}
