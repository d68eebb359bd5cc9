package reviewer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/sentinel/sentinel/internal/observe/modelspan"
)

const (
	defaultTimeout     = 20 * time.Second
	defaultConcurrency = 4
	maxAttempts        = 3
	firstBackoff       = 200 * time.Millisecond
)

// An LLM is a [Reviewer] that asks a provider's model. It is safe for concurrent use.
type LLM struct {
	provider Provider
	timeout  time.Duration
	slots    chan struct{}
	span     modelspan.Call
	cache    cache
}

// An Option configures [New].
type Option func(*LLM)

// WithTimeout limits a review, with its waiting and retries. The default, which stands unless
// d is positive, is 20 seconds.
func WithTimeout(d time.Duration) Option {
	return func(l *LLM) {
		if d > 0 {
			l.timeout = d
		}
	}
}

// WithConcurrency limits the requests in flight. The default, which stands unless n is positive, is 4.
func WithConcurrency(n int) Option {
	return func(l *LLM) {
		if n > 0 {
			l.slots = make(chan struct{}, n)
		}
	}
}

// WithTracerProvider replaces the default: the parent span's provider, or else the global one.
func WithTracerProvider(p trace.TracerProvider) Option { return func(l *LLM) { l.span.Traces = p } }

// WithMeterProvider replaces the global provider.
func WithMeterProvider(p metric.MeterProvider) Option { return func(l *LLM) { l.span.Metrics = p } }

// New returns a reviewer that asks provider. It does not use the network.
func New(provider Provider, opts ...Option) *LLM {
	info := provider.Info()
	l := &LLM{
		provider: provider,
		timeout:  defaultTimeout,
		slots:    make(chan struct{}, defaultConcurrency),
		span:     modelspan.Call{Operation: info.Operation, Provider: info.Provider, Model: info.Model, BaseURL: info.BaseURL, JSON: true},
	}
	for _, opt := range opts {
		opt(l)
	}
	return l
}

// Review judges req, with its secrets masked. Answers are cached, and errors are not.
func (l *LLM) Review(ctx context.Context, req Request) (Answer, error) {
	key := keyOf(req)
	if answer, ok := l.cache.get(key); ok {
		return answer, nil
	}
	answer, err := l.ask(ctx, req)
	if err == nil {
		l.cache.put(key, answer)
	}
	return answer, err
}

// Test checks the address, key and model together, by asking for a real review of a harmless action.
func (l *LLM) Test(ctx context.Context) error {
	_, err := l.ask(ctx, Request{Task: "List the files in this folder", Action: "ls"})
	return err
}

func (l *LLM) ask(ctx context.Context, req Request) (answer Answer, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("reviewer: %s model %s: %w", l.span.Provider, l.span.Model, err)
		}
	}()
	prompt, err := newPrompt(req)
	if err != nil {
		return Answer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-ctx.Done():
		return Answer{}, fmt.Errorf("waiting behind other reviews: %w", ctx.Err())
	}

	var completion Completion
	ctx, end := l.span.Start(ctx)
	defer func() { end(completion.Usage, err) }()
	if completion, err = l.complete(ctx, prompt); err != nil {
		return Answer{}, err
	}
	return parseAnswer(completion)
}

// complete retries what may pass. A bad answer is not retried: asking until a model agrees is no review.
func (l *LLM) complete(ctx context.Context, prompt Prompt) (Completion, error) {
	deadline, _ := ctx.Deadline()
	for attempt := 1; ; attempt++ {
		completion, err := l.provider.Complete(ctx, prompt)
		wait, ok := retryAfter(err, attempt)
		if !ok || wait > time.Until(deadline) {
			return completion, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Completion{}, errors.Join(ctx.Err(), err)
		}
	}
}

func retryAfter(err error, attempt int) (wait time.Duration, ok bool) {
	if attempt == maxAttempts {
		return 0, false
	}
	wait = firstBackoff<<(attempt-1) + rand.N(firstBackoff)
	if status, ok := errors.AsType[*StatusError](err); ok {
		return max(wait, status.RetryAfter), status.Temporary()
	}
	// A dropped connection is worth another try. A server that is not running should not delay every call.
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return wait, op.Op != "dial"
	}
	return wait, errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
