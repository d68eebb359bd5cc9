// Package telemetry sends traces and metrics over OTLP/HTTP, for programs that have no
// OpenTelemetry set-up of their own. Call [Setup] once, at the start of main.
package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// shutdownTimeout bounds a shutdown whose context has no deadline.
const shutdownTimeout = 5 * time.Second

// Setup installs global trace and metric providers that export as the standard OTEL_* variables say.
//
// A signal that has no endpoint is left off, at no cost. So is one whose global provider the program
// has already set. An endpoint that is down never delays a call: what is lost is counted and logged.
//
// Call shutdown before the program exits, to send what is buffered. It does so even if its context is
// cancelled, until that context's deadline or else for 5 s. It is never nil, and may be called again.
func Setup(ctx context.Context, opts ...Option) (shutdown func(context.Context) error, err error) {
	nothing := func(context.Context) error { return nil }
	cfg, err := newConfig(opts)
	if err != nil {
		return nothing, fmt.Errorf("telemetry: %w", err)
	}
	cfg.traces = cfg.traces && isPlaceholder(otel.GetTracerProvider())
	cfg.metrics = cfg.metrics && isPlaceholder(otel.GetMeterProvider())
	if !cfg.traces && !cfg.metrics {
		return nothing, nil
	}
	p, err := newPipeline(ctx, cfg)
	if err != nil {
		return nothing, fmt.Errorf("telemetry: %w", err)
	}
	p.install()
	return p.shutdown, nil
}

// isPlaceholder reports whether a global is still the one that OpenTelemetry starts with.
// The API has no way to ask, and a value saved at init would be wrong if the program's init ran first.
func isPlaceholder(global any) bool {
	t := reflect.TypeOf(global)
	return t != nil && t.Kind() == reflect.Pointer && t.Elem().PkgPath() == "go.opentelemetry.io/otel/internal/global"
}

type pipeline struct {
	traces  *sdktrace.TracerProvider // nil if off
	metrics *sdkmetric.MeterProvider // nil if off
	losses  *losses
	once    sync.Once
	err     error
}

func newPipeline(ctx context.Context, cfg config) (*pipeline, error) {
	name := cmp.Or(cfg.service, strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"))
	res, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", name)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	// Exporters hold nothing until they are used, so an error here leaves nothing to clean up.
	var spans sdktrace.SpanExporter
	if cfg.traces {
		client, err := newTraceClient(cfg)
		if err != nil {
			return nil, err
		}
		if spans, err = otlptrace.New(ctx, client); err != nil {
			return nil, err
		}
	}
	p := &pipeline{losses: &losses{logger: cmp.Or(cfg.logger, slog.Default())}}
	if cfg.metrics {
		points, err := otlpmetrichttp.New(ctx, cfg.metricOptions...)
		if err != nil {
			return nil, err
		}
		reader := sdkmetric.NewPeriodicReader(metricExporter{points, p.losses})
		p.metrics = sdkmetric.NewMeterProvider(sdkmetric.WithResource(res), sdkmetric.WithReader(reader))
	}
	if cfg.traces {
		p.traces = sdktrace.NewTracerProvider(sdktrace.WithResource(res), sdktrace.WithSpanProcessor(newSpanQueue(spans, p.losses)))
	}
	return p, nil
}

func (p *pipeline) install() {
	if p.traces != nil {
		otel.SetTracerProvider(p.traces)
		if isPlaceholder(otel.GetTextMapPropagator()) {
			otel.SetTextMapPropagator(propagation.TraceContext{})
		}
	}
	if p.metrics != nil {
		otel.SetMeterProvider(p.metrics)
	}
	p.losses.publish(otel.GetMeterProvider())
}

func (p *pipeline) shutdown(ctx context.Context) error {
	p.once.Do(func() {
		// The context at hand has often just been cancelled by the signal that ends the program.
		deadline, ok := ctx.Deadline()
		if !ok {
			deadline = time.Now().Add(shutdownTimeout)
		}
		ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
		// Side by side, so that one endpoint that hangs does not use up the other's time.
		var traceErr, metricErr error
		var flushes sync.WaitGroup
		if p.traces != nil {
			flushes.Go(func() { traceErr = p.traces.Shutdown(ctx) })
		}
		if p.metrics != nil {
			flushes.Go(func() { metricErr = p.metrics.Shutdown(ctx) })
		}
		flushes.Wait()
		p.err = errors.Join(p.losses.summary(), traceErr, metricErr)
	})
	return p.err
}
