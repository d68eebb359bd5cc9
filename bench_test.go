package sentinel_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"mvdan.cc/sh/v3/syntax"

	"github.com/sentinel/sentinel"
)

const shortCommand = "grep -rn handler internal/cli/server"

// against times op, and then base as often, and reports op as a multiple of base.
func against(b *testing.B, unit string, base, op func()) {
	b.ReportAllocs()
	for b.Loop() {
		op()
	}
	start := time.Now()
	for range b.N {
		base()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(time.Since(start)), unit)
}

func againstParse(b *testing.B, op func()) {
	parser := syntax.NewParser()
	against(b, "x-parse", func() { _, _ = parser.Parse(strings.NewReader(shortCommand), "") }, op)
}

// caller returns a gated call whose result changes, as the loop guard wants of honest work.
func caller[In any](ctx context.Context, tb testing.TB, in In, reply string) func() {
	replies, n := make([]string, 64), 0
	for i := range replies {
		replies[i] = fmt.Sprint(reply, i)
	}
	tool := sentinel.TraceTool("lookup", sentinel.Gate(func(context.Context, In) (string, error) {
		n++
		return replies[n%len(replies)], nil
	}))
	return func() {
		if _, err := tool(ctx, in); err != nil {
			tb.Fatal(err)
		}
	}
}

func BenchmarkGate(b *testing.B) {
	prose := "The north depot logged fewer late shifts in March than the year before. "
	b.Run("shell", func(b *testing.B) {
		ctx, _ := newSession(b)
		againstParse(b, caller(ctx, b, shellArgs{shortCommand}, "server.go:12: handler "))
	})
	b.Run("map", func(b *testing.B) {
		ctx, _ := newSession(b)
		againstParse(b, caller(ctx, b, args{"city": "Lisbon", "days": 3.0}, "Sunny, with a high of "))
	})
	b.Run("url", func(b *testing.B) {
		ctx, _ := newSession(b)
		againstParse(b, caller(ctx, b, struct{ URL string }{"https://papers.example/p/77"}, prose))
	})
	for _, size := range []int{10 << 10, 100 << 10, 1 << 20} {
		b.Run(fmt.Sprintf("result-%dKiB", size>>10), func(b *testing.B) {
			ctx, _ := newSession(b)
			page := strings.Repeat(prose, size/len(prose))
			b.SetBytes(int64(len(page)))
			against(b, "x-split", func() { _ = strings.Fields(strings.ToLower(page)) }, caller(ctx, b, shellArgs{shortCommand}, page))
		})
	}
}

// BenchmarkGateParallel is for -cpu 1,2.
func BenchmarkGateParallel(b *testing.B) {
	s := newSentinel(b)
	b.RunParallel(func(pb *testing.PB) {
		ctx, _ := s.NewSession(b.Context(), "Tidy the repository")
		for call := caller(ctx, b, shellArgs{shortCommand}, "server.go:12: handler "); pb.Next(); {
			call()
		}
	})
}

// BenchmarkGateTraced compares with an untraced call plus the SDK's bare cost of the same spans.
func BenchmarkGateTraced(b *testing.B) {
	spans, traced := tracing()
	ctx, _ := newSession(b, traced)
	caller(ctx, b, shellArgs{shortCommand}, "ok")()

	provider := sdktrace.NewTracerProvider(sdktrace.WithSyncer(tracetest.NewNoopExporter()))
	tracer, shapes := provider.Tracer("bare"), tracetest.SpanStubsFromReadOnlySpans(spans.Ended())
	plainCtx, _ := newSession(b)
	plain := caller(plainCtx, b, shellArgs{shortCommand}, "ok")
	ctx, _ = newSession(b, sentinel.WithTracerProvider(provider))
	with := caller(ctx, b, shellArgs{shortCommand}, "ok")
	var spent [3]time.Duration
	for b.Loop() {
		for i, op := range []func(){with, plain, func() {
			for _, shape := range shapes {
				_, span := tracer.Start(ctx, shape.Name)
				span.SetAttributes(shape.Attributes...)
				span.End()
			}
		}} {
			start := time.Now()
			for range 100 {
				op()
			}
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[0].Nanoseconds())/float64(100*b.N), "ns/op")
	b.ReportMetric(float64(spent[0]-spent[1])/float64(spent[2]), "x-sdk")
}

func BenchmarkTraceTool(b *testing.B) {
	ctx, _ := newSession(b)
	tool := sentinel.TraceTool("echo", func(_ context.Context, in shellArgs) (string, error) { return in.Command, nil })
	againstParse(b, func() { _, _ = tool(ctx, shellArgs{shortCommand}) })
}

func BenchmarkHalt(b *testing.B) {
	ctx, session := newSession(b)
	must(b, session.Compromise(ctx, "a poisoned page"))
	p := newProbe("")
	againstParse(b, func() { _ = p.run(ctx, shortCommand) })
}

func BenchmarkReview(b *testing.B) {
	for _, n := range []int{1, 10, 1000} {
		b.Run(fmt.Sprint(n, "-commands"), func(b *testing.B) {
			s, parser, script := newSentinel(b), syntax.NewParser(), strings.Repeat(shortCommand+"\n", n)
			ctx, _ := s.NewSession(b.Context(), "")
			against(b, "x-parse", func() { _, _ = parser.Parse(strings.NewReader(script), "") }, func() { s.Review(ctx, script) })
		})
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		newSentinel(b)
	}
}
