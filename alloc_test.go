//go:build !race

package sentinel_test

import "testing"

func TestAllocationBudgets(t *testing.T) {
	s := newSentinel(t)
	ctx, _ := s.NewSession(t.Context(), "Tidy the repository")
	haltedCtx, halted := s.NewSession(t.Context(), "")
	must(t, halted.Compromise(haltedCtx, "a poisoned page"))
	p := newProbe("")
	for name, tc := range map[string]struct {
		op     func()
		budget float64
	}{
		"Gate":   {caller(ctx, t, shellArgs{shortCommand}, "ok"), 45},
		"Review": {func() { s.Review(ctx, shortCommand) }, 35},
		"halt":   {func() { _ = p.run(haltedCtx, shortCommand) }, 9},
	} {
		if got := testing.AllocsPerRun(200, tc.op); got > tc.budget {
			t.Errorf("%s: %v allocations, over the budget of %v", name, got, tc.budget)
		}
	}
}
