package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/sentinel/sentinel/internal/observe/semconv"
	"github.com/sentinel/sentinel/internal/secrets"
)

// losses counts what did not reach the endpoint.
type losses struct {
	spans   atomic.Int64
	exports atomic.Int64 // of metrics
	logger  *slog.Logger

	mu       sync.Mutex
	loggedAt time.Time
}

// log writes the totals, at most once a minute.
func (l *losses) log(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.loggedAt) >= time.Minute {
		l.loggedAt = time.Now()
		l.logger.Warn("sentinel: telemetry is being lost", "spans", l.spans.Load(), "metric_exports", l.exports.Load(), "error", secrets.Mask(cause.Error()))
	}
}

// summary logs and returns the final totals, if anything was lost.
func (l *losses) summary() error {
	spans, exports := l.spans.Load(), l.exports.Load()
	if spans == 0 && exports == 0 {
		return nil
	}
	l.logger.Warn("sentinel: telemetry was lost", "spans", spans, "metric_exports", exports)
	return fmt.Errorf("telemetry: %d spans and %d exports of metrics were lost", spans, exports)
}

// publish makes the totals a metric, so that the backend learns of a gap once it is back.
func (l *losses) publish(provider metric.MeterProvider) {
	const signal attribute.Key = "sentinel.telemetry.signal"
	_, err := provider.Meter(semconv.Scope).Int64ObservableCounter("sentinel.telemetry.lost",
		metric.WithDescription("Spans, and exports of metrics, that did not reach the endpoint."),
		metric.WithInt64Callback(func(_ context.Context, o metric.Int64Observer) error {
			o.Observe(l.spans.Load(), metric.WithAttributes(signal.String("traces")))
			o.Observe(l.exports.Load(), metric.WithAttributes(signal.String("metrics")))
			return nil
		}))
	if err != nil {
		otel.Handle(err)
	}
}

// A metricExporter counts failed exports. It does not pass the error on, or the SDK would log each one again.
type metricExporter struct {
	sdkmetric.Exporter
	losses *losses
}

func (e metricExporter) Export(ctx context.Context, data *metricdata.ResourceMetrics) error {
	if err := e.Exporter.Export(ctx, data); err != nil {
		e.losses.exports.Add(1)
		e.losses.log(err)
	}
	return nil
}

// defaultQueueSize is above the SDK's 2,048, as a gated call ends several spans.
const defaultQueueSize = 16384

var errQueueFull = errors.New("the queue of spans is full")

// A spanQueue is the SDK's batch processor, which drops spans in silence when it is full. The
// spanQueue knows how many are inside, and does the dropping itself so that it can count.
type spanQueue struct {
	sdktrace.SpanProcessor
	losses  *losses
	size    int64
	pending atomic.Int64 // spans queued or being exported
	full    atomic.Bool  // one was dropped since the last export

	// A shutdown that runs out of time cancels the export under way, and waits for the counts.
	life   context.Context
	giveUp context.CancelFunc
}

func newSpanQueue(exporter sdktrace.SpanExporter, l *losses) *spanQueue {
	size, err := strconv.Atoi(os.Getenv("OTEL_BSP_MAX_QUEUE_SIZE"))
	if err != nil || size <= 0 {
		size = defaultQueueSize
	}
	q := &spanQueue{losses: l, size: int64(size)}
	q.life, q.giveUp = context.WithCancel(context.Background())
	q.SpanProcessor = sdktrace.NewBatchSpanProcessor(spanExporter{exporter, q}, sdktrace.WithMaxQueueSize(size))
	return q
}

func (q *spanQueue) OnEnd(span sdktrace.ReadOnlySpan) {
	if !span.SpanContext().IsSampled() {
		return
	}
	if q.pending.Add(1) > q.size {
		q.pending.Add(-1)
		q.losses.spans.Add(1)
		q.full.Store(true)
		return
	}
	q.SpanProcessor.OnEnd(span)
}

func (q *spanQueue) Shutdown(ctx context.Context) error {
	defer q.giveUp()
	defer context.AfterFunc(ctx, q.giveUp)()
	return q.SpanProcessor.Shutdown(context.WithoutCancel(ctx))
}

// A spanExporter keeps its queue's counts. Like a metricExporter it does not pass errors on.
type spanExporter struct {
	sdktrace.SpanExporter
	queue *spanQueue
}

func (e spanExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	q := e.queue
	defer q.pending.Add(-int64(len(spans)))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(q.life, cancel)()
	if err := e.SpanExporter.ExportSpans(ctx, spans); err != nil {
		q.losses.spans.Add(int64(len(spans)))
		q.losses.log(err)
	} else if q.full.Swap(false) {
		q.losses.log(errQueueFull)
	}
	return nil
}
