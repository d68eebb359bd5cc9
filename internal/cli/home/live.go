package home

import (
	"context"
	"log/slog"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/telemetry"
)

// A Live is the engine of a process that keeps running. It follows the user's policy and choice of
// reviewer as they change, and exports telemetry as the OTEL_* variables say.
type Live struct {
	*Engine
	Rules    *LivePolicy
	Reviewer *LiveReviewer

	stop  context.CancelFunc
	flush func(context.Context) error
}

// OpenLive builds the engine. It follows the files until Close. opts come after its own options.
func (d Dir) OpenLive(ctx context.Context, opts ...sentinel.Option) (_ *Live, err error) {
	following, stop := context.WithCancel(context.WithoutCancel(ctx))
	l := &Live{Rules: &LivePolicy{dir: d, ctx: following}, Reviewer: &LiveReviewer{dir: d}, stop: stop}
	defer func() {
		if err != nil {
			l.Close()
		}
	}()
	if l.flush, err = telemetry.Setup(ctx, telemetry.WithServiceName("sentinel")); err != nil {
		return nil, err
	}
	if err = l.Rules.Reload(); err != nil {
		return nil, err
	}
	if err = l.Reviewer.Reload(); err != nil {
		return nil, err
	}
	if l.Engine, err = d.Open(ctx, l.Rules, append([]sentinel.Option{sentinel.WithReviewer(l.Reviewer)}, opts...)...); err != nil {
		return nil, err
	}
	go every(following, "keeping the last good policy", l.Rules.look)
	go every(following, "keeping the last good model settings", l.Reviewer.Reload)
	return l, nil
}

// every calls look each second until ctx ends, and logs each new error once.
func every(ctx context.Context, consequence string, look func() error) {
	last := ""
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if err := look(); err == nil {
			last = ""
		} else if err.Error() != last {
			last = err.Error()
			slog.ErrorContext(ctx, "sentinel: "+consequence, "error", err)
		}
	}
}

// Close stops following, closes the engine and sends the telemetry that is left.
func (l *Live) Close() {
	l.stop()
	if l.Engine != nil {
		l.Engine.Close()
	}
	if err := l.flush(context.Background()); err != nil {
		slog.Warn("sentinel: some telemetry was not sent", "error", err)
	}
}
