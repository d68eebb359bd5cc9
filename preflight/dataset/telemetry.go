package dataset

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"

	"github.com/sentinel/sentinel/internal/observe/semconv"
)

// An Option changes where a check's telemetry goes.
type Option func(*config)

type config struct {
	tracers trace.TracerProvider
	meters  metric.MeterProvider
}

// WithTracerProvider replaces the default, which is the provider of the
// context's span, or else the global one. Nil is ignored.
func WithTracerProvider(p trace.TracerProvider) Option {
	return func(c *config) {
		if p != nil {
			c.tracers = p
		}
	}
}

// WithMeterProvider replaces the global provider. Nil is ignored.
func WithMeterProvider(p metric.MeterProvider) Option {
	return func(c *config) {
		if p != nil {
			c.meters = p
		}
	}
}

func newConfig(ctx context.Context, opts []Option) config {
	c := config{otel.GetTracerProvider(), otel.GetMeterProvider()}
	if parent := trace.SpanFromContext(ctx); parent.IsRecording() {
		c.tracers = parent.TracerProvider()
	}
	for _, opt := range opts {
		opt(&c)
	}
	return c
}

// observe runs a check inside a span, and records its statistics.
func (b *Baseline) observe(ctx context.Context, name string, opts []Option, check func() (*Report, error)) (*Report, error) {
	c := newConfig(ctx, opts)
	ctx, span := c.tracers.Tracer(semconv.Scope).Start(ctx, "read_dataset", trace.WithAttributes(semconv.DatasetURI.String(name)))
	defer span.End()
	report, err := check()
	if err != nil {
		span.SetAttributes(semconv.ErrorType.String("unreadable"))
		span.SetStatus(codes.Error, "the file could not be checked") // err may quote the file
		return nil, err
	}
	span.SetAttributes(
		attribute.String("dataset.checksum", report.Checksum),
		attribute.Int64("dataset.size", report.Size),
		attribute.Int("dataset.rows", report.Rows),
		attribute.Bool("dataset.poisoned", report.Poisoned()),
		attribute.String("dataset.summary", report.Summary()),
	)
	b.record(ctx, c.meters, report)
	return report, nil
}

// maxColumnSeries bounds the series of the metrics that go by column.
const maxColumnSeries = 100

// record emits the statistics. Their attributes come from the baseline, never
// from the checked file, so a file can't add series or start a fresh one.
func (b *Baseline) record(ctx context.Context, meters metric.MeterProvider, r *Report) {
	meter := meters.Meter(semconv.Scope)
	label := attribute.String("dataset.label", b.Label())
	gauge := func(name string, value float64, attrs ...attribute.KeyValue) {
		g, err := meter.Float64Gauge("dataset.stats." + name)
		if err != nil {
			otel.Handle(err)
			return
		}
		g.Record(ctx, value, metric.WithAttributes(append(attrs, label)...))
	}
	triggers := 0
	for _, f := range r.Findings {
		if f.Kind == TriggerRows {
			triggers += len(f.Lines)
		}
	}
	gauge("rows", float64(r.Rows))
	gauge("findings", float64(len(r.Findings)))
	gauge("label_flip_rate", r.LabelFlipRate)
	gauge("trigger_rate", share(triggers, r.Rows))
	for _, c := range r.Columns[:min(len(r.Columns), maxColumnSeries)] {
		column := attribute.String("dataset.column", c.Name)
		if role(c.Type) != notCompared {
			gauge("drift", c.Drift, column)
			gauge("missing_rate", c.Missing, column)
		}
		if role(c.Type) == number {
			gauge("mean", c.Mean, column)
		}
	}
}

// Seed teaches a metrics backend what is normal. It checks the trusted files,
// then records their statistics in turn, one file each interval, until the
// context ends, when it returns nil. It refuses a file that has findings.
func (b *Baseline) Seed(ctx context.Context, interval time.Duration, paths []string, opts ...Option) error {
	if len(paths) == 0 || interval <= 0 {
		return errors.New("seeding needs at least one trusted file and a positive interval")
	}
	var reports []*Report
	for _, path := range paths {
		report, err := b.CheckFile(ctx, path, WithMeterProvider(noop.NewMeterProvider()))
		if err != nil {
			return err
		}
		if report.Poisoned() {
			return fmt.Errorf("%s would teach the backend the wrong thing: %s", path, report.Summary())
		}
		reports = append(reports, report)
	}
	meters := newConfig(ctx, opts).meters
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for turn := 0; ; turn++ {
		b.record(ctx, meters, reports[turn%len(reports)])
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}
