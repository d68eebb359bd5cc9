package observe

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/internal/observe/semconv"
	"github.com/sentinel/sentinel/internal/verdict"
)

// ToolSpanPrefix comes before a tool's name in the name of its span.
const ToolSpanPrefix = "execute_tool "

// A Span is a span of Sentinel's. The zero value, and one that is not recording, do nothing.
type Span struct{ span trace.Span }

// Start begins a span.
func (o *Observer) Start(ctx context.Context, name string) (context.Context, Span) {
	spanCtx, span := o.start(ctx, name)
	if !span.IsRecording() {
		return spanCtx, Span{}
	}
	return spanCtx, Span{span}
}

// StartStage begins the span of a stage, if its call has one.
func (o *Observer) StartStage(ctx context.Context, call Span, name string) (context.Context, Span) {
	if !call.Recording() {
		return ctx, Span{}
	}
	return o.Start(ctx, "sentinel."+name)
}

// Recording reports whether anyone will see the span.
func (s Span) Recording() bool { return s.span != nil }

// Set adds attributes.
func (s Span) Set(attrs ...attribute.KeyValue) {
	if s.Recording() {
		s.span.SetAttributes(attrs...)
	}
}

// SetAgent describes an agent's run.
func (s Span) SetAgent(agent, session string) {
	s.Set(appendCaller([]attribute.KeyValue{
		semconv.GenAIOperation.String("invoke_agent"), semconv.GenAIProvider.String("sentinel"),
	}, agent, session)...)
}

// A Call is what a span says of a call.
type Call struct {
	ID, Tool, ArgsHash, Agent, Session string
	Action                             *action.Action // nil where the arguments were not read
	Executes                           bool           // the tool runs inside the span
	Leaks                              bool           // it would send a credential
}

// SetCall describes a call.
func (s Span) SetCall(c Call, mask func(string) string) {
	if !s.Recording() {
		return
	}
	attrs := make([]attribute.KeyValue, 0, 12)
	attrs = append(attrs, semconv.ArgsHash.String(c.ArgsHash))
	if c.Tool != "" {
		attrs = append(attrs, semconv.ToolName.String(c.Tool), semconv.GenAIToolName.String(c.Tool))
	}
	if c.ID != "" {
		attrs = append(attrs, semconv.GenAIToolCallID.String(c.ID))
	}
	if c.Executes {
		attrs = append(attrs, semconv.GenAIOperation.String("execute_tool"), semconv.GenAIToolType.String("function"))
	}
	attrs = appendCaller(attrs, c.Agent, c.Session)
	if a := c.Action; a != nil {
		if len(a.Hosts) > 0 {
			attrs = append(attrs, semconv.EgressHost.String(mask(shownHost(a.Hosts[0], c.Leaks))))
		}
		if uri := guard.DatasetURI(a); uri != "" {
			attrs = append(attrs, semconv.DatasetURI.String(mask(uri)))
		}
	}
	s.span.SetAttributes(attrs...)
}

// shownHost drops the subdomains of a call that leaks a credential. It may be in one of
// them, where lower case hides it from the mask.
func shownHost(host string, leaks bool) string {
	labels := strings.Split(host, ".")
	if !leaks || len(labels) <= 2 || net.ParseIP(host) != nil {
		return host
	}
	return strings.Join(labels[len(labels)-2:], ".")
}

func appendCaller(attrs []attribute.KeyValue, agent, session string) []attribute.KeyValue {
	agent = cmp.Or(agent, "unnamed")
	attrs = append(attrs, semconv.AgentName.String(agent), semconv.GenAIAgentName.String(agent))
	if session != "" {
		attrs = append(attrs, semconv.SessionID.String(session), semconv.GenAIConversation.String(session))
	}
	return attrs
}

// SetOutcome adds the finding that decided. Its reason and evidence stay out, as they may quote the call.
func (s Span) SetOutcome(f verdict.Finding, toolRan, compromised bool) {
	if !s.Recording() {
		return
	}
	attrs := append(make([]attribute.KeyValue, 0, 6),
		semconv.Verdict.String(f.Verdict.String()), semconv.Stage.String(string(f.Stage)),
		semconv.Rule.String(f.Rule), semconv.Compromised.Bool(compromised))
	if f.Observed {
		attrs = append(attrs, semconv.Observed.Bool(true))
	}
	if toolRan {
		attrs = append(attrs, semconv.ToolRan.Bool(true))
	}
	s.span.SetAttributes(attrs...)
}

// Fail marks the span as failed, by the kind of failure alone: an error's text may quote the call.
func (s Span) Fail(kind string) {
	if s.Recording() {
		s.span.SetAttributes(semconv.ErrorType.String(kind))
		s.span.SetStatus(codes.Error, kind)
	}
}

// FailWith is Fail with the type of err, if there is one.
func (s Span) FailWith(err error) {
	if err != nil && s.Recording() {
		s.Fail(fmt.Sprintf("%T", err))
	}
}

// EndStage closes a stage's span with what it found.
func (s Span) EndStage(f verdict.Finding) {
	if s.Recording() {
		s.span.SetAttributes(semconv.Verdict.String(f.Verdict.String()), semconv.Rule.String(f.Rule))
		s.span.End()
	}
}

// End closes the span. It is not the SDK's End that is deferred, since that would record a panic's value.
func (s Span) End() {
	if s.Recording() {
		s.span.End()
	}
}
