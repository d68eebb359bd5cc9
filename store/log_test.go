package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/pgtest"
	"github.com/sentinel/sentinel/internal/verdict"
	"github.com/sentinel/sentinel/store/storetest"
)

func TestDuties(t *testing.T) {
	for name, place := range map[string]func(testing.TB) string{
		"sqlite":   newFile,
		"postgres": func(t testing.TB) string { return pgtest.Start(t).NewDatabase(t) },
	} {
		t.Run(name, func(t *testing.T) {
			storetest.RunStore(t, func(t *testing.T) (a, b sentinel.Store, kept func() ([]Decision, error)) {
				at := place(t)
				writer, reader := open(t, at), open(t, at)
				t.Cleanup(func() { must(reader.Verify(ctx))(t) })
				return writer, reader, func() ([]Decision, error) { return all(reader, Filter{}, 0) }
			})
		})
	}
}

func TestFiltersAndPages(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		const n = window + 1500
		s := open(t, at)
		fill(t, s, n)
		second := func(i int) time.Time { return numbered(i).Time }
		for _, test := range []struct {
			filter Filter
			picks  func(i int) bool
		}{
			{Filter{Verdicts: []Verdict{verdict.Block, verdict.Halt}}, func(i int) bool { return i%10 == 0 }},
			{Filter{Session: "s3", Verdicts: []Verdict{verdict.Allow}}, func(i int) bool { return i/100 == 3 && i%10 != 0 }},
			{Filter{Stage: verdict.StageClassifier, Rule: "harm", Tool: "tool1", Agent: "agent0"}, func(i int) bool { return i%30 == 10 }},
			{Filter{Since: second(3590), Until: second(7210)}, func(i int) bool { return i >= 3590 && i < 7210 }},
			{Filter{Until: second(3)}, func(i int) bool { return i < 3 }},
			{Filter{Search: "PKG7/"}, func(i int) bool { return i == 7 }},
			{Filter{Search: " failing  PKG8/ agent0"}, func(i int) bool { return i == 8 }},
			{Filter{Workspace: "/srv/app", Attributes: map[string]string{"tenant": "t<3>"}}, func(i int) bool { return i%50 == 3 }},
			{Filter{Workspace: "/srv"}, func(int) bool { return false }},
			{Filter{Search: "pkg_/", Until: second(50)}, func(int) bool { return false }},
			{Filter{Search: "%' OR 1=1 --\x00", Until: second(50)}, func(int) bool { return false }},
			{Filter{Session: "unknown"}, func(int) bool { return false }},
			{Filter{Since: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}, func(int) bool { return false }},
		} {
			var want []int64
			for i := 1; i <= n; i++ {
				if test.picks(i) {
					want = append(want, int64(i))
				}
			}
			forward, backward := ids(must(all(s, test.filter, 0))(t)), ids(must(s.Latest(ctx, test.filter, n))(t))
			slices.Reverse(backward)
			if !slices.Equal(forward, want) || !slices.Equal(backward, want) {
				t.Errorf("%+v picks %d forward and %d backward, want %d", test.filter, len(forward), len(backward), len(want))
			}
		}

		page := must(s.Page(ctx, Filter{}, 5, 3))(t)
		last := must(s.Page(ctx, Filter{}, page.Next, 3))(t)
		if got := ids(append(page.Decisions, last.Decisions...)); !slices.Equal(got, []int64{4, 3, 2, 1}) || last.Next != 0 {
			t.Errorf("two pages hold %v and go on at %d", got, last.Next)
		}
		if d := must(s.Decision(ctx, 7))(t); d.Action != numbered(7).Action || must(s.LastID(ctx))(t) != n {
			t.Errorf("decision 7 is %+v, or the last id is wrong", d)
		}
		if _, err := s.Decision(ctx, n+1); !errors.Is(err, ErrNotFound) {
			t.Errorf("a decision past the end: %v", err)
		}
		if _, err := s.Page(ctx, Filter{Search: strings.Repeat("x", maxSearch+1)}, 0, 0); err == nil {
			t.Error("a search past the limit was run")
		}
	})
}

func TestFollowMissesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		reader, writer := open(t, at), open(t, at)
		fill(t, writer, 3)
		following, stop := context.WithCancel(ctx)
		defer stop()
		var got []int64
		for d, err := range reader.Follow(following, Filter{}, 1) {
			check(t, err)
			if got = append(got, d.ID); d.ID == 5 {
				stop()
			} else if d.ID >= 3 {
				check(t, writer.Record(ctx, numbered(9)))
			}
		}
		if !slices.Equal(got, []int64{2, 3, 4, 5}) {
			t.Errorf("followed %v", got)
		}
	})
}

func TestStats(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		s := open(t, at)
		fill(t, s, 4000)
		for bucket, want := range map[time.Duration]int{time.Minute: 67, 5 * time.Minute: 14, time.Hour: 2, 24 * time.Hour: 1} {
			stats := must(s.Stats(ctx, time.Time{}, bucket))(t)
			if stats.Total != 4000 || stats.Verdicts[verdict.Block] != 400 || stats.Stages[verdict.StageRules] != 3600 || len(stats.Buckets) != want {
				t.Errorf("by %v: %d in %d buckets, %v, %v", bucket, stats.Total, len(stats.Buckets), stats.Verdicts, stats.Stages)
			}
			if p := stats.Latency; (p.P50-50*time.Microsecond).Abs() > 10*time.Microsecond || (p.P99-99*time.Microsecond).Abs() > 20*time.Microsecond {
				t.Errorf("latency %+v", p)
			}
		}
		recent := must(s.Stats(ctx, epoch.Add(3930*time.Second), time.Minute))(t)
		if first := recent.Buckets[0]; recent.Total != 101 || !first.Start.Equal(epoch.Add(65*time.Minute)) || first.Verdicts[verdict.Block] != 6 {
			t.Errorf("recent: %+v", recent)
		}
		if _, err := s.Stats(ctx, epoch, time.Second); err == nil {
			t.Error("a bucket of a second was accepted")
		}
	})
}

func wantBreak(t *testing.T, err error, want string) {
	t.Helper()
	if broken, ok := errors.AsType[*ChainError](err); !ok || !strings.HasPrefix(broken.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestVerifyFindsTampering(t *testing.T) {
	edits := map[string]string{
		"DELETE FROM sentinel_decisions WHERE id = 1":                          "decision 1 is missing",
		"DELETE FROM sentinel_decisions WHERE id = 3":                          "decision 3 is missing",
		"DELETE FROM sentinel_decisions WHERE id > 3":                          "decision 4 is missing",
		"DELETE FROM sentinel_decisions":                                       "decision 1 is missing",
		"UPDATE sentinel_decisions SET id = 0 WHERE id = 5":                    "decision 0 was added",
		"UPDATE sentinel_decisions SET reason = NULL WHERE id = 2":             "decision 2 was changed",
		"UPDATE sentinel_state SET head_id = 4, head_hash = (" + hashOf4 + ")": "decision 5 was added",
	}
	for column := range strings.SplitSeq(strings.TrimPrefix(rowColumns, "id, "), ", ") {
		edits[fmt.Sprintf("UPDATE sentinel_decisions SET %s = '1' WHERE id = 3", column)] = "decision 3 was changed"
	}
	onBoth(t, func(t *testing.T, at string) {
		s := open(t, at)
		fill(t, s, 5)
		for edit, want := range edits {
			tx := must(s.db.Begin())(t)
			must(tx.Exec(edit))(t)
			_, err := verify(ctx, tx, nil)
			wantBreak(t, err, want)
			check(t, tx.Rollback())
		}

		// A chain that was cut and written again is sound in itself. Only an anchor shows it.
		anchor := must(s.Verify(ctx))(t).Head
		must(s.Verify(ctx, anchor))(t)
		must(s.db.Exec("DELETE FROM sentinel_decisions WHERE id = 5; UPDATE sentinel_state SET head_id = 4, head_hash = (" + hashOf4 + ")"))(t)
		_, err := s.Verify(ctx, anchor)
		wantBreak(t, err, "decision 5 is missing")
		check(t, s.Record(ctx, numbered(99)))
		must(s.Verify(ctx))(t)
		_, err = s.Verify(ctx, anchor)
		wantBreak(t, err, "decision 5 or one before it was rewritten")
	})
}

const hashOf4 = "SELECT hash FROM sentinel_decisions WHERE id = 4"

func TestPrune(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		s := open(t, at)
		fill(t, s, 2500)
		check(t, raise(s, "flagged"))
		known := sentinel.Position{Seq: note(t, s, "idle", "note")}

		removed := must(s.Prune(ctx, numbered(2201).Time))(t)
		v, stats := must(s.Verify(ctx))(t), must(s.Stats(ctx, time.Time{}, time.Minute))(t)
		if removed != 2200 || v.Pruned != 2200 || v.Decisions != 300 || stats.Total != 300 || len(stats.Buckets) != 6 {
			t.Errorf("removed %d, leaving %+v and a total of %d in %d buckets", removed, v, stats.Total, len(stats.Buckets))
		}

		must(s.db.Exec("UPDATE sentinel_decisions SET tool = 'other' WHERE id = 2300"))(t)
		_, err := s.Prune(ctx, time.Now())
		wantBreak(t, err, "decision 2300 was changed")
		must(s.db.Exec("UPDATE sentinel_decisions SET tool = 'tool2' WHERE id = 2300"))(t)

		must(s.Prune(ctx, time.Now()))(t)
		if left := must(s.Sessions(ctx, SessionFilter{}))(t); len(left) != 1 || left[0].Flag == nil {
			t.Errorf("sessions left: %+v", left)
		}
		d := numbered(1)
		check(t, s.Record(ctx, d))
		if v := must(s.Verify(ctx))(t); d.ID != 2501 || v.Decisions != 1 {
			t.Errorf("after pruning all, the next id is %d and the log is %+v", d.ID, v)
		}
		note(t, s, "idle", "back again")
		if got := must(s.Load(ctx, "idle", known))(t).Notes; len(got) != 1 {
			t.Errorf("a process that knew the pruned session loads %d new notes", len(got))
		}
	})
}
