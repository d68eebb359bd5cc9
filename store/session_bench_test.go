package store

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sentinel/sentinel"
)

// page returns 50 KB of text whose links, ids and mailboxes are all new.
func page(r *rand.Rand) string {
	var b strings.Builder
	for b.Len() < 50_000 {
		fmt.Fprintf(&b, "Release %d.%d changes how the cache is filled, and is described in the notes for that version. ", r.IntN(99), r.IntN(99))
		if r.IntN(4) == 0 {
			fmt.Fprintf(&b, "See https://docs%d.example/%x, or write to team%d@docs.example about order %d.\n", r.IntN(999), r.Uint32(), r.Int32(), r.Int32())
		}
	}
	return b.String()
}

// BenchmarkLongSession reports how much longer a process takes to open the store and judge one
// call after 2,000 large results than after one.
func BenchmarkLongSession(b *testing.B) {
	places, r := [2]string{newFile(b), newFile(b)}, rand.New(rand.NewPCG(1, 2))
	for i, results := range [...]int{1, 2000} {
		s := must(Open(ctx, places[i]))(b)
		ctx, _ := resume(b, s)
		for n := range results {
			must(sentinel.Inspect(ctx, "fetch", map[string]string{"url": fmt.Sprint("https://docs.example/", n)}, page(r), nil))(b)
		}
		check(b, s.Close())
	}
	var took [2]time.Duration
	for b.Loop() {
		for i, at := range places {
			start := time.Now()
			s := must(Open(ctx, at))(b)
			ctx, _ := resume(b, s)
			verdictOf(ctx, "go test ./...")
			check(b, s.Close())
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(took[1])/float64(took[0]), "long/short")
}
