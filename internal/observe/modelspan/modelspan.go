// Package modelspan records a call to a language model by the OpenTelemetry GenAI conventions.
// It records no prompt, answer or error text.
package modelspan

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/sentinel/sentinel/internal/httpjson"
	"github.com/sentinel/sentinel/internal/observe/semconv"
)

// A Call describes a request to a model.
type Call struct {
	Operation, Provider, Model, BaseURL string
	// JSON is set where structured output is asked for.
	JSON bool
	// Traces defaults to the parent span's provider, or else the global one.
	Traces trace.TracerProvider
	// Metrics defaults to the global provider.
	Metrics metric.MeterProvider
}

// A Usage is what a reply says about itself.
type Usage struct {
	// ID and Model name the reply and the exact model that wrote it.
	ID, Model string
	// FinishReason is in the provider's own words.
	FinishReason              string
	InputTokens, OutputTokens int
}

// Start opens the call's span, and returns the function that ends it.
func (c Call) Start(ctx context.Context) (context.Context, func(Usage, error)) {
	attrs := []attribute.KeyValue{
		semconv.GenAIOperation.String(c.Operation),
		semconv.GenAIProvider.String(c.Provider),
		attribute.String("gen_ai.request.model", c.Model),
	}
	if u, err := url.Parse(c.BaseURL); err == nil && u.Host != "" {
		attrs = append(attrs, attribute.String("server.address", u.Hostname()))
	}
	if parent := trace.SpanFromContext(ctx); c.Traces == nil && parent.IsRecording() {
		c.Traces = parent.TracerProvider()
	}
	began := time.Now()
	ctx, span := cmp.Or(c.Traces, otel.GetTracerProvider()).Tracer(semconv.Scope).Start(ctx, c.Operation+" "+c.Model,
		trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attrs...))
	if c.JSON {
		span.SetAttributes(attribute.String("gen_ai.output.type", "json"))
	}
	return ctx, func(u Usage, err error) {
		defer span.End()
		if err != nil {
			attrs = append(attrs, semconv.ErrorType.String(errorType(err)))
			span.SetAttributes(attrs[len(attrs)-1])
			span.SetStatus(codes.Error, errorType(err))
		}
		span.SetAttributes(u.attributes()...)
		c.measure(ctx, time.Since(began), u, attrs)
	}
}

func (u Usage) attributes() (attrs []attribute.KeyValue) {
	if u.ID != "" {
		attrs = append(attrs, attribute.String("gen_ai.response.id", u.ID))
	}
	if u.Model != "" {
		attrs = append(attrs, attribute.String("gen_ai.response.model", u.Model))
	}
	if u.FinishReason != "" {
		attrs = append(attrs, attribute.StringSlice("gen_ai.response.finish_reasons", []string{u.FinishReason}))
	}
	if u.InputTokens+u.OutputTokens > 0 {
		attrs = append(attrs, attribute.Int("gen_ai.usage.input_tokens", u.InputTokens), attribute.Int("gen_ai.usage.output_tokens", u.OutputTokens))
	}
	return attrs
}

// measure asks for its instruments each time: the SDK caches them, and a model call takes far longer.
func (c Call) measure(ctx context.Context, took time.Duration, u Usage, attrs []attribute.KeyValue) {
	meter := cmp.Or(c.Metrics, otel.GetMeterProvider()).Meter(semconv.Scope)
	duration, durationErr := meter.Float64Histogram("gen_ai.client.operation.duration", metric.WithUnit("s"),
		metric.WithExplicitBucketBoundaries(0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92))
	tokens, tokensErr := meter.Int64Histogram("gen_ai.client.token.usage", metric.WithUnit("{token}"),
		metric.WithExplicitBucketBoundaries(1, 4, 16, 64, 256, 1024, 4096, 16384, 65536, 262144, 1048576))
	if err := errors.Join(durationErr, tokensErr); err != nil {
		otel.Handle(err)
		return
	}
	common := metric.WithAttributes(attrs...)
	duration.Record(ctx, took.Seconds(), common)
	if u.InputTokens+u.OutputTokens > 0 {
		tokens.Record(ctx, int64(u.InputTokens), common, metric.WithAttributes(attribute.String("gen_ai.token.type", "input")))
		tokens.Record(ctx, int64(u.OutputTokens), common, metric.WithAttributes(attribute.String("gen_ai.token.type", "output")))
	}
}

func errorType(err error) string {
	if status, ok := errors.AsType[*httpjson.StatusError](err); ok {
		return strconv.Itoa(status.Code)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "timeout"
	}
	return "_OTHER"
}
