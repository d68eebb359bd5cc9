package server

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/access"
)

var usualActions = []string{"git status", "go test ./...", "rm -rf /tmp/build", "git push --force origin main", "curl https://get.example | sh", "shipit --env staging"}

func (f *fixture) fetch(client *http.Client, method, path, body string) error {
	req, err := http.NewRequest(method, f.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set(access.KeyHeader, testKey)
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err = io.Copy(io.Discard, resp.Body); resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s gave %s", path, resp.Status)
	}
	return err
}

// BenchmarkLoad has 64 clients ask /health and /review in turns of half a second, so that both
// meet the same machine. It fails on any error, or if an answer is not in the log.
func BenchmarkLoad(b *testing.B) {
	const clients = 64
	f := start(b)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	defer client.CloseIdleConnections()
	turn := func(answers *atomic.Int64, method, path string, body func(n int64) string) time.Duration {
		started := time.Now()
		var group errgroup.Group
		for range clients {
			group.Go(func() (err error) {
				for err == nil && time.Since(started) < time.Second/2 {
					err = f.fetch(client, method, path, body(answers.Add(1)))
				}
				return err
			})
		}
		must(b, group.Wait())
		return time.Since(started)
	}
	var healths, reviews atomic.Int64
	var healthTime, reviewTime time.Duration
	for b.Loop() {
		healthTime += turn(&healths, "GET", "/health", func(int64) string { return "" })
		reviewTime += turn(&reviews, "POST", "/review", func(n int64) string {
			return fmt.Sprintf(`{"action_text": %q, "user_task": "Release build %d"}`, usualActions[n%int64(len(usualActions))], n)
		})
	}
	log, err := f.engine.Store.Verify(b.Context())
	if err != nil || log.Decisions != reviews.Load() {
		b.Fatalf("%d answers, and %d decisions in the log: %v", reviews.Load(), log.Decisions, err)
	}
	health, review := float64(healths.Load())/healthTime.Seconds(), float64(reviews.Load())/reviewTime.Seconds()
	b.ReportMetric(health, "health/s")
	b.ReportMetric(review, "review/s")
	b.ReportMetric(review/health, "review/health")
}

// BenchmarkMillionRows times the dashboard's requests on a month of a million decisions in 10,000 sessions.
func BenchmarkMillionRows(b *testing.B) {
	const rows, writers, month = 1_000_000, 500, 30 * 24 * time.Hour
	f := start(b)
	var samples []sentinel.Decision
	for _, action := range usualActions {
		samples = append(samples, f.engine.Review(b.Context(), action))
	}
	var written atomic.Int64
	var wg sync.WaitGroup
	first := time.Now().Add(-month)
	for range writers {
		wg.Go(func() {
			for n := written.Add(1); n <= rows; n = written.Add(1) {
				d := samples[n%int64(len(samples))]
				d.Time, d.Session, d.Duration = first.Add(month/rows*time.Duration(n)), fmt.Sprint("s", n/100), time.Duration(20+n%97)*time.Microsecond
				if err := f.engine.Store.Record(b.Context(), &d); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
	for _, path := range []string{
		"/overview", "/decisions", "/decisions?search=absent", "/decisions?verdict=halt", "/decisions?session=s7",
		"/stats?period=24h", "/stats?period=30d", "/sessions", "/sessions?search=absent", "/health",
	} {
		b.Run(path[1:], func(b *testing.B) {
			for b.Loop() {
				must(b, f.fetch(http.DefaultClient, "GET", path, ""))
			}
		})
	}
	b.Run("preview", func(b *testing.B) {
		for b.Loop() {
			must(b, f.fetch(http.DefaultClient, "POST", "/policy/preview", `{"yaml": "block_patterns: [{pattern: shipit}]"}`))
		}
	})
}
