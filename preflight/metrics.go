package preflight

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/sentinel/sentinel/internal/observe/semconv"
)

const (
	sourceKey   attribute.Key = "sentinel.preflight.source"
	outcomeKey  attribute.Key = "sentinel.preflight.outcome"
	severityKey attribute.Key = "sentinel.preflight.severity"
)

// metrics are recorded for each request and each collection, never for each call.
type metrics struct {
	meter        metric.Meter
	duration     metric.Float64Histogram
	lost         metric.Int64Counter
	up, problems metric.Int64ObservableGauge
	callback     metric.Registration
}

func newMetrics(provider metric.MeterProvider) *metrics {
	if provider == nil {
		provider = otel.GetMeterProvider()
	}
	m := &metrics{meter: provider.Meter(semconv.Scope)}
	var errs [4]error
	m.duration, errs[0] = m.meter.Float64Histogram("sentinel.preflight.request.duration", metric.WithUnit("s"),
		metric.WithDescription("Time that a preflight source took to answer or to fail."),
		metric.WithExplicitBucketBoundaries(0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 5, 10))
	m.lost, errs[1] = m.meter.Int64Counter("sentinel.preflight.events.lost", metric.WithUnit("{event}"),
		metric.WithDescription("Events that were not delivered."))
	m.up, errs[2] = m.meter.Int64ObservableGauge("sentinel.preflight.up",
		metric.WithDescription("1 if the last request to a preflight source was answered and understood, else 0."))
	m.problems, errs[3] = m.meter.Int64ObservableGauge("sentinel.preflight.problems", metric.WithUnit("{problem}"),
		metric.WithDescription("Open problems in the last answer of a preflight source."))
	if err := errors.Join(errs[:]...); err != nil {
		otel.Handle(err)
	}
	return m
}

// observe feeds the gauges from health until m is closed.
func (m *metrics) observe(health func() []Health) {
	var err error
	m.callback, err = m.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		for _, h := range health() {
			m.observeSource(o, h)
		}
		return nil
	}, m.up, m.problems)
	if err != nil {
		otel.Handle(err)
	}
}

func (m *metrics) observeSource(o metric.Observer, h Health) {
	source := sourceKey.String(h.Source)
	switch {
	case h.Checked.IsZero():
	case !h.Up:
		o.ObserveInt64(m.up, 0, metric.WithAttributes(source))
	default:
		o.ObserveInt64(m.up, 1, metric.WithAttributes(source))
		counts := map[string]int64{}
		for _, p := range h.Problems {
			counts[p.Severity.String()]++
		}
		for _, name := range severityNames {
			o.ObserveInt64(m.problems, counts[name], metric.WithAttributes(source, severityKey.String(name)))
		}
	}
}

func (m *metrics) request(source string, a *answer) {
	outcome := "ok"
	if a.err != nil {
		outcome = "error"
	}
	m.duration.Record(context.Background(), a.received.Sub(a.asked).Seconds(),
		metric.WithAttributes(sourceKey.String(source), outcomeKey.String(outcome)))
}

func (m *metrics) lostEvent(source string) {
	m.lost.Add(context.Background(), 1, metric.WithAttributes(sourceKey.String(source)))
}

func (m *metrics) close() error {
	if m.callback == nil {
		return nil
	}
	return m.callback.Unregister()
}
