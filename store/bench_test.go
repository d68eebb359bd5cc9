package store

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/pgtest"
	"github.com/sentinel/sentinel/internal/verdict"
)

// from64 runs call from 64 goroutines, and reports how often it ran each second.
func from64(b *testing.B, call func(i int) error) {
	var n atomic.Int64
	b.SetParallelism(max(64/runtime.GOMAXPROCS(0), 1))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := call(int(n.Add(1))); err != nil {
				b.Error(err)
			}
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
}

func BenchmarkRecord(b *testing.B) {
	record := func(b *testing.B, s *Store) { from64(b, func(i int) error { return s.Record(ctx, numbered(i)) }) }
	b.Run("sqlite", func(b *testing.B) { record(b, open(b, newFile(b))) })
	b.Run("postgres", func(b *testing.B) { record(b, open(b, pgtest.Start(b).NewDatabase(b))) })
}

func BenchmarkLoad(b *testing.B) {
	s := open(b, newFile(b))
	known := sentinel.Position{Seq: note(b, s, "s", "task")}
	from64(b, func(int) error {
		_, err := s.Load(ctx, "s", known)
		return err
	})
}

func BenchmarkLoadAndRecord(b *testing.B) {
	s := open(b, newFile(b))
	from64(b, func(i int) error {
		d := numbered(i)
		if _, err := s.Load(ctx, d.Session, sentinel.Position{}); err != nil {
			return err
		}
		return s.Record(ctx, d)
	})
}

func BenchmarkOpenRecordClose(b *testing.B) {
	at := newFile(b)
	for b.Loop() {
		s := must(Open(ctx, at))(b)
		load(b, s, "s0")
		check(b, s.Record(ctx, numbered(1)))
		check(b, s.Close())
	}
}

func BenchmarkMillionRows(b *testing.B) {
	const n = 1_000_000
	s := open(b, newFile(b))
	fill(b, s, n)
	run := func(name string, query func() (any, error)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(query())(b)
			}
		})
	}
	page := func(name string, f Filter) { run(name, func() (any, error) { return s.Page(ctx, f, 0, 50) }) }
	page("newest", Filter{})
	page("rare verdict", Filter{Verdicts: []Verdict{verdict.Halt}})
	page("old session", Filter{Session: "s1"})
	page("first hour", Filter{Until: epoch.Add(time.Hour)})
	page("one page of a search", Filter{Search: "nowhere"})
	run("whole search", func() (any, error) { return s.Latest(ctx, Filter{Search: "nowhere"}, 1) })
	run("chart of a day", func() (any, error) { return s.Stats(ctx, numbered(n).Time.Add(-24*time.Hour), 15*time.Minute) })
	run("chart of all", func() (any, error) { return s.Stats(ctx, time.Time{}, time.Hour) })
	run("sessions", func() (any, error) { return s.Sessions(ctx, SessionFilter{}) })
	run("verify", func() (any, error) { return s.Verify(ctx) })
}
