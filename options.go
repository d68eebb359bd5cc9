package sentinel

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/sentinel/sentinel/classifier"
	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/internal/observe"
	"github.com/sentinel/sentinel/preflight"
	"github.com/sentinel/sentinel/reviewer"
	"github.com/sentinel/sentinel/rules"
)

// An Option configures a [Sentinel]. One that is given nil keeps the default.
type Option func(*config)

type config struct {
	policy          rules.Source
	packs           fs.FS
	inputUnseen     bool
	classifier      *classifier.Model
	confidence      float64 // overrides the policy's where it is not 0
	reviewer        reviewer.Reviewer
	reviewerTimeout time.Duration
	preflight       *preflight.Checker
	guards          []Guard
	resultGuards    []ResultGuard
	approver        Approver
	recorders       []Recorder
	store           Store
	budget          Budget
	protected       []string
	pinned          []string
	accepted        []string
	logger          *slog.Logger
	observer        observe.Observer

	attended, diskAccess, redact, argumentsInSpans, observeOnly, skipScanner bool
	maskKeys                                                                 bool
}

func (c *config) configure(opts []Option) error {
	c.reviewerTimeout = time.Minute
	for _, opt := range opts {
		opt(c)
	}
	if c.policy == nil {
		c.policy = rules.Default()
	}
	if c.classifier == nil {
		c.classifier = classifier.Default()
	}
	if c.store != nil {
		c.recorders = append([]Recorder{c.store}, c.recorders...)
	}
	c.protected = append(c.protected, filesOf(c.policy)...)
	for _, r := range c.recorders {
		c.protected = append(c.protected, filesOf(r)...)
	}
	for i, path := range c.protected {
		var err error
		if c.protected[i], err = filepath.Abs(path); err != nil {
			return fmt.Errorf("protected path %q: %w", path, err)
		}
	}
	for _, sum := range c.pinned {
		if raw, err := hex.DecodeString(sum); err != nil || len(raw) != 32 {
			return fmt.Errorf("pinned checksum %q is not a SHA-256 in hexadecimal", sum)
		}
	}
	switch b := c.budget; {
	case c.confidence != 0 && !(c.confidence >= 0.5 && c.confidence <= 1):
		return fmt.Errorf("confidence %v is not between 0.5 and 1", c.confidence)
	case c.reviewerTimeout <= 0:
		return errors.New("the reviewer's timeout must be positive")
	case b.Calls < 0 || b.Time < 0 || b.Tokens < 0 || b.Depth < 0 || b.Repeats < 0:
		return errors.New("a budget can't be negative")
	}
	return nil
}

// filesOf returns the files that a policy or a store lives in.
func filesOf(part any) []string {
	if onDisk, ok := part.(interface{ Files() []string }); ok {
		return onDisk.Files()
	}
	return nil
}

// orNil turns an interface that holds a nil pointer into a nil interface.
func orNil[T any](v T) (none T) {
	if held := reflect.ValueOf(v); held.Kind() == reflect.Pointer && held.IsNil() {
		return none
	}
	return v
}

// WithPolicy sets the rules: a [*rules.Policy], or a source that reloads one.
func WithPolicy(source rules.Source) Option { return func(c *config) { c.policy = orNil(source) } }

// WithClassifier replaces the embedded model.
func WithClassifier(m *classifier.Model) Option { return func(c *config) { c.classifier = m } }

// WithConfidence sets how sure the classifier must be, from 0.5 to 1, before it decides
// alone. The default is the policy's, or else 0.8.
func WithConfidence(least float64) Option { return func(c *config) { c.confidence = least } }

// WithReviewer sets the LLM that settles doubt. It sees the task and the call, with secrets
// masked, and never a result. One with a method Enabled() bool is skipped while that returns false.
func WithReviewer(r reviewer.Reviewer) Option { return func(c *config) { c.reviewer = orNil(r) } }

// WithReviewerTimeout sets the longest wait for any reviewer, one minute by default.
func WithReviewerTimeout(d time.Duration) Option { return func(c *config) { c.reviewerTimeout = d } }

// WithPreflight halts calls while the checker's sources report a problem or can't be read.
// The caller closes the checker.
func WithPreflight(p *preflight.Checker) Option { return func(c *config) { c.preflight = p } }

// WithPersonAtHand is for agents that a person watches, such as coding agents. A compromised
// session may still read its workspace, and every other call gets Review in place of Halt.
func WithPersonAtHand() Option { return func(c *config) { c.attended = true } }

// A Budget bounds each session, together with those made inside it. Calls, Time and Tokens
// are unlimited when zero. Depth bounds nested agents (16 by default), and Repeats how often
// the same calls may give the same results in a row (20, and ten times that if one of them waits).
type Budget = guard.Budget

// WithBudget sets the budget of each session.
func WithBudget(b Budget) Option { return func(c *config) { c.budget = b } }

// WithProtectedPaths adds files and folders that count as Sentinel's own, which an agent may not touch.
// The policy's file and the store's are among them already.
func WithProtectedPaths(paths ...string) Option {
	return func(c *config) { c.protected = append(c.protected, paths...) }
}

// WithPinnedModels lets downloaded pickle-based files with these SHA-256 checksums load without Review.
func WithPinnedModels(checksums ...string) Option {
	return func(c *config) {
		for _, sum := range checksums {
			c.pinned = append(c.pinned, strings.TrimPrefix(strings.ToLower(sum), "sha256:"))
		}
	}
}

// WithRedaction cuts even an unmistakable injection out of a result and lets the agent carry on, with
// Warn. A result that can't be cleaned is still withheld, and still compromises the session.
func WithRedaction() Option { return func(c *config) { c.redact = true } }

// WithAcceptedFindings accepts false alarms of the scanner, each by the hash of its passage.
// A refusal's hint gives that hash.
func WithAcceptedFindings(hashes ...string) Option {
	return func(c *config) { c.accepted = append(c.accepted, hashes...) }
}

// WithLogger sets where warnings go. The default is [slog.Default].
func WithLogger(l *slog.Logger) Option { return func(c *config) { c.logger = l } }

// WithTracerProvider sets where spans go. The default is the parent span's provider, or else the global one.
func WithTracerProvider(p trace.TracerProvider) Option {
	return func(c *config) { c.observer.Traces = orNil(p) }
}

// WithMeterProvider sets where metrics go. The default is the global provider.
func WithMeterProvider(p metric.MeterProvider) Option {
	return func(c *config) { c.observer.Metrics = orNil(p) }
}

// WithArgumentsInSpans puts each call's arguments in its span, with secrets masked.
func WithArgumentsInSpans() Option { return func(c *config) { c.argumentsInSpans = true } }

// InsecureObserveOnly records and logs what would have been refused, and lets it run. It is
// for a first roll-out, and protects nothing. Only a pause and [NeedsApproval] still hold calls.
func InsecureObserveOnly() Option { return func(c *config) { c.observeOnly = true } }

// InsecureSkipScanner leaves results unscanned, so that provenance alone stands against injections.
func InsecureSkipScanner() Option { return func(c *config) { c.skipScanner = true } }
