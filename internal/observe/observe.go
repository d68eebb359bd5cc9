// Package observe turns calls and decisions into spans and metrics, through the OpenTelemetry API alone.
// No text of a call reaches them, other than a host and a dataset's name.
package observe

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/sentinel/sentinel/internal/observe/semconv"
	"github.com/sentinel/sentinel/internal/verdict"
)

// An Observer is safe for concurrent use. The zero value follows the global providers.
type Observer struct {
	Traces  trace.TracerProvider
	Metrics metric.MeterProvider

	tracer      atomic.Pointer[boundTracer]
	instruments atomic.Pointer[instruments]
	labels      sync.Map // outcome to metric.MeasurementOption
}

type boundTracer struct {
	trace.Tracer
	provider trace.TracerProvider
}

// start prefers the given provider, then the parent span's, then the global one.
func (o *Observer) start(ctx context.Context, name string) (context.Context, trace.Span) {
	provider := o.Traces
	if provider == nil {
		if parent := trace.SpanFromContext(ctx); parent.IsRecording() {
			provider = parent.TracerProvider()
		} else {
			provider = otel.GetTracerProvider()
		}
	}
	t := o.tracer.Load()
	if t == nil || t.provider != provider {
		t = &boundTracer{provider.Tracer(semconv.Scope), provider}
		o.tracer.Store(t)
	}
	return t.Start(ctx, name)
}

type instruments struct {
	provider  metric.MeterProvider
	decisions metric.Int64Counter
	findings  metric.Int64Counter
	duration  metric.Float64Histogram
}

func (o *Observer) meters() *instruments {
	provider := o.Metrics
	if provider == nil {
		provider = otel.GetMeterProvider()
	}
	if m := o.instruments.Load(); m != nil && m.provider == provider {
		return m
	}
	// These fail only on an invalid name, and return a working instrument even then.
	meter, m := provider.Meter(semconv.Scope), &instruments{provider: provider}
	m.decisions, _ = meter.Int64Counter(semconv.Decisions,
		metric.WithUnit("{decision}"), metric.WithDescription("Decisions on calls and results."))
	m.findings, _ = meter.Int64Counter(semconv.Findings,
		metric.WithUnit("{finding}"), metric.WithDescription("Findings of the injection scanner."))
	m.duration, _ = meter.Float64Histogram(semconv.Duration,
		metric.WithUnit("s"), metric.WithDescription("Time to reach a decision."),
		metric.WithExplicitBucketBoundaries(5e-6, 1e-5, 25e-6, 1e-4, 25e-5, 1e-3, 1e-2, 0.1, 1, 10, 60))
	o.instruments.Store(m)
	return m
}

type outcome struct {
	verdict verdict.Verdict
	stage   verdict.Stage
}

// CountDecision adds a decision to the metrics.
func (o *Observer) CountDecision(ctx context.Context, v verdict.Verdict, stage verdict.Stage, took time.Duration) {
	m := o.meters()
	if !m.decisions.Enabled(ctx) && !m.duration.Enabled(ctx) {
		return
	}
	key := outcome{v, stage}
	labels, ok := o.labels.Load(key)
	if !ok {
		labels, _ = o.labels.LoadOrStore(key, metric.WithAttributeSet(attribute.NewSet(
			semconv.Verdict.String(v.String()), semconv.Stage.String(string(stage)))))
	}
	m.decisions.Add(ctx, 1, labels.(metric.MeasurementOption))
	m.duration.Record(ctx, took.Seconds(), labels.(metric.MeasurementOption))
}

// CountFinding adds a finding of the scanner to the metrics, and as an event to the span.
func (o *Observer) CountFinding(ctx context.Context, category string, certain bool, hash, atlas string) {
	kind := []attribute.KeyValue{semconv.Category.String(category), semconv.Certain.Bool(certain)}
	o.meters().findings.Add(ctx, 1, metric.WithAttributes(kind...))
	trace.SpanFromContext(ctx).AddEvent("sentinel.injection", trace.WithAttributes(
		append(kind, semconv.FindingHash.String(hash), semconv.ATLAS.String(atlas))...))
}
