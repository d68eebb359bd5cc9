package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"
)

// A cell is one row of sentinel_counts, which each commit keeps up so that no chart reads the log.
type cell struct {
	span, start    int64
	verdict, stage string
	latency        int64
}

// Durations are counted in classes, each √2 times as long as the last.
const classesPerDoubling = 2

func latencyClass(nanoseconds int64) int64 {
	return int64(math.Round(classesPerDoubling * math.Log2(float64(max(nanoseconds, 1)))))
}

func classLatency(class int64) time.Duration {
	return time.Duration(math.Exp2(float64(class) / classesPerDoubling))
}

// tally counts rows in, or with a sign of -1 out again.
func (t *transaction) tally(rows []*row, sign int64) error {
	type total struct{ n, first, last int64 }
	totals := map[cell]total{}
	latest := int64(math.MinInt64)
	for _, r := range rows {
		for _, span := range [...]int64{int64(time.Minute), int64(time.Hour)} {
			c := cell{span, r.time - r.time%span, r.verdict, r.stage, latencyClass(r.duration)}
			sum, seen := totals[c]
			if !seen {
				sum.first = r.id
			}
			totals[c], latest = total{sum.n + sign, sum.first, r.id}, max(latest, c.start)
		}
	}
	var values []any
	for c, sum := range totals {
		values = append(values, c.span, c.start, c.verdict, c.stage, c.latency, sum.n, sum.first, sum.last)
	}
	const add = "ON CONFLICT (span, start, verdict, stage, latency) DO UPDATE SET n = c.n + excluded.n"
	if sign > 0 {
		return t.insert("sentinel_counts AS c", 8, values, add+", last_id = excluded.last_id")
	}
	if err := t.insert("sentinel_counts AS c", 8, values, add); err != nil {
		return err
	}
	return t.exec("DELETE FROM sentinel_counts WHERE span IN (?, ?) AND start <= ? AND n <= 0", int64(time.Minute), int64(time.Hour), latest)
}

// Stats sums up a period of the log.
type Stats struct {
	Total    int64             `json:"total"`
	Verdicts map[Verdict]int64 `json:"verdicts"`
	// Stages counts the decisions that each stage gave.
	Stages  map[Stage]int64 `json:"stages"`
	Latency Latency         `json:"latency"`
	// Buckets holds those with a decision in them, the oldest first.
	Buckets []Bucket `json:"buckets"`
}

// A Bucket is one step of a chart.
type Bucket struct {
	Start    time.Time         `json:"start"`
	Verdicts map[Verdict]int64 `json:"verdicts"`
	Latency  Latency           `json:"latency"`
}

// Latency holds percentiles of the time that deciding took, each to within a fifth.
type Latency struct {
	P50 time.Duration `json:"p50_ns"`
	P95 time.Duration `json:"p95_ns"`
	P99 time.Duration `json:"p99_ns"`
}

// Stats sums up the log from the start of the bucket that holds since, or all of it if since is
// zero. A bucket is a whole number of minutes long; for more than a few days, use whole hours.
func (s *Store) Stats(ctx context.Context, since time.Time, bucket time.Duration) (Stats, error) {
	if bucket <= 0 || bucket%time.Minute != 0 {
		return Stats{}, fmt.Errorf("a bucket of %v is not a whole number of minutes", bucket)
	}
	span := time.Minute
	if bucket%time.Hour == 0 {
		span = time.Hour
	}
	type counted struct {
		cell
		n int64
	}
	cells, err := query(ctx, s, func(rows *sql.Rows) (c counted, err error) {
		err = rows.Scan(&c.start, &c.verdict, &c.stage, &c.latency, &c.n)
		return c, err
	}, "SELECT start, verdict, stage, latency, n FROM sentinel_counts WHERE span = ? AND start >= ? AND verdict <> ? ORDER BY start",
		int64(span), nanos(since.Truncate(bucket)), eventVerdict)
	if err != nil {
		return Stats{}, err
	}

	stats := Stats{Verdicts: map[Verdict]int64{}, Stages: map[Stage]int64{}, Buckets: []Bucket{}}
	overall := histogram{}
	for len(cells) > 0 {
		b := Bucket{Start: fromNanos(cells[0].start).Truncate(bucket), Verdicts: map[Verdict]int64{}}
		latencies := histogram{}
		for ; len(cells) > 0 && fromNanos(cells[0].start).Sub(b.Start) < bucket; cells = cells[1:] {
			c := cells[0]
			var v Verdict
			if err := v.UnmarshalText([]byte(c.verdict)); err != nil {
				return Stats{}, s.failure(err)
			}
			stats.Total += c.n
			stats.Verdicts[v] += c.n
			stats.Stages[Stage(c.stage)] += c.n
			b.Verdicts[v] += c.n
			overall[c.latency] += c.n
			latencies[c.latency] += c.n
		}
		b.Latency = latencies.percentiles()
		stats.Buckets = append(stats.Buckets, b)
	}
	stats.Latency = overall.percentiles()
	return stats, nil
}

// A histogram counts decisions by latency class.
type histogram map[int64]int64

func (h histogram) percentiles() Latency {
	var total int64
	for _, n := range h {
		total += n
	}
	classes := slices.Sorted(maps.Keys(h))
	at := func(percent int64) time.Duration {
		var seen int64
		for _, class := range classes {
			if seen += h[class]; seen*100 >= total*percent {
				return classLatency(class)
			}
		}
		return 0
	}
	return Latency{P50: at(50), P95: at(95), P99: at(99)}
}
