package guard

import (
	"testing"
	"time"

	"github.com/sentinel/sentinel/internal/verdict"
)

func TestLoops(t *testing.T) {
	for name, tc := range map[string]struct {
		step    func(i uint64) Step
		stopsAt uint64 // 0 for never
	}{
		"one call":            {func(uint64) Step { return Step{1, 1, false} }, 20},
		"a cycle of three":    {func(i uint64) Step { return Step{i%3 + 1, 1, false} }, 60},
		"polling that sleeps": {func(i uint64) Step { return Step{i%2 + 1, 1, i%2 == 0} }, 400},
		"polling that moves":  {func(i uint64) Step { return Step{1, i/5 + 1, false} }, 0},
		"new calls, one text": {func(i uint64) Step { return Step{i + 1, 1, false} }, 0},
	} {
		var loops Loops
		var stoppedAt uint64
		for i := uint64(0); i < 500 && stoppedAt == 0; i++ {
			if loops.Check(tc.step(i).Call, Budget{}).Verdict == verdict.Review {
				stoppedAt = i
			}
			loops.Add(tc.step(i))
		}
		if stoppedAt != tc.stopsAt {
			t.Errorf("%s: stopped at call %d, want %d", name, stoppedAt, tc.stopsAt)
		}
		if f := loops.Check(9999, Budget{}); f.Verdict != verdict.None {
			t.Errorf("%s: a way out got %v", name, f.Verdict)
		}
	}
}

func TestBudget(t *testing.T) {
	b := Budget{Calls: 5, Time: time.Minute, Tokens: 100}
	for want, used := range map[string]Usage{
		"":              {Calls: 4, Time: time.Second, Tokens: 99, Depth: 16},
		"budget.calls":  {Calls: 5},
		"budget.time":   {Time: time.Minute},
		"budget.tokens": {Tokens: 100},
		"budget.depth":  {Depth: 17},
	} {
		if got := b.Check(used).Rule; got != want {
			t.Errorf("%+v: got %q, want %q", used, got, want)
		}
	}
}
