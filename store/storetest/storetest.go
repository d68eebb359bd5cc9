// Package storetest checks that a recorder or a store does what Sentinel relies on, as testing/slogtest
// does for a log handler.
package storetest

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/verdict"
)

type (
	// A Recorder is the same type as sentinel.Recorder.
	Recorder = sentinel.Recorder
	// A Decision is the same type as sentinel.Decision.
	Decision = sentinel.Decision
)

// Run tests a recorder, with one subtest for each duty. Each calls open for a new, empty
// recorder, and for a function that reads back all that it has kept, the oldest first.
func Run(t *testing.T, open func(*testing.T) (r Recorder, kept func() ([]Decision, error))) {
	for _, d := range duties() {
		t.Run(d.name, func(t *testing.T) {
			if err := d.check(open(t)); err != nil {
				t.Error(err)
			}
		})
	}
}

type duty struct {
	name  string
	check func(r Recorder, kept func() ([]Decision, error)) error
}

func duties() []duty {
	return []duty{
		{"keeps every field before it returns", keepsEveryField},
		{"keeps a decision whose context is cancelled", ignoresCancellation},
		{"does not hold on to the decision", copies},
		{"takes any text", takesAnyText},
		{"loses nothing under concurrent calls", takesConcurrentCalls},
	}
}

func sample(action string) Decision {
	finding := sentinel.Finding{
		Verdict: verdict.Review, Stage: verdict.StageClassifier, Rule: "rule", Reason: "reason", Hint: "hint",
		Evidence: "evidence", Confidence: 0.625, Doubt: true,
	}
	return Decision{
		Finding: finding, Steps: []sentinel.Finding{{Verdict: verdict.Warn, Stage: verdict.StageRules}, finding},
		Time: time.Date(2026, 5, 4, 3, 2, 1, 0, time.UTC), Duration: 1500 * time.Microsecond, TraceID: strings.Repeat("ab", 16),
		Session: "session", Agent: "agent", Task: "task", Workspace: "/srv/app",
		Tool: "tool", Action: action, ArgsHash: strings.Repeat("cd", 32), ToolRan: true, Observed: true,
	}
}

// holds reports an error unless exactly want was kept.
func holds(kept func() ([]Decision, error), want ...Decision) error {
	got, err := kept()
	if err != nil {
		return err
	}
	if len(got) != len(want) {
		return fmt.Errorf("%d decisions were kept, want %d", len(got), len(want))
	}
	for i, g := range got {
		if g.Time = g.Time.UTC(); want[i].ID == 0 {
			g.ID = 0 // setting the id is optional
		}
		if !reflect.DeepEqual(g, want[i]) {
			return fmt.Errorf("kept %+v\nwant %+v", g, want[i])
		}
	}
	return nil
}

func keepsEveryField(r Recorder, kept func() ([]Decision, error)) error {
	var want []Decision
	for v := verdict.Allow; v <= verdict.Halt; v++ {
		d, original := sample(v.String()), sample(v.String())
		d.Verdict, original.Verdict = v, v
		if err := r.Record(context.Background(), &d); err != nil {
			return err
		}
		if original.ID = d.ID; !reflect.DeepEqual(d, original) {
			return fmt.Errorf("more than the id was changed: %+v", d)
		}
		want = append(want, d)
		if err := holds(kept, want...); err != nil {
			return err
		}
	}
	return nil
}

func ignoresCancellation(r Recorder, kept func() ([]Decision, error)) error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	d := sample("cancelled")
	if err := r.Record(ctx, &d); err != nil {
		return err
	}
	return holds(kept, d)
}

func copies(r Recorder, kept func() ([]Decision, error)) error {
	d, want := sample("first"), sample("first")
	if err := r.Record(context.Background(), &d); err != nil {
		return err
	}
	d.Action = "changed afterwards"
	return holds(kept, want)
}

func takesAnyText(r Recorder, kept func() ([]Decision, error)) error {
	var want []Decision
	for _, text := range []string{"", `'); DELETE FROM t; -- ? $1 %s \ "`, "a\r\nb\t\x1b[2J", "数据 🙂", strings.Repeat("long ", 20_000)} {
		d := sample(text)
		d.Task, d.Evidence = text, text
		if err := r.Record(context.Background(), &d); err != nil {
			return err
		}
		want = append(want, d)
	}
	if err := holds(kept, want...); err != nil {
		return err
	}
	// These bytes may be replaced, but the decision must be kept.
	d := sample("before \x00\xff after")
	d.Tool, d.Session, d.Evidence = d.Action, d.Action, d.Action
	if err := r.Record(context.Background(), &d); err != nil {
		return fmt.Errorf("text with a NUL and invalid UTF-8: %w", err)
	}
	got, err := kept()
	if err == nil && (len(got) <= len(want) || !strings.HasSuffix(got[len(want)].Action, " after")) {
		err = fmt.Errorf("the text after a NUL was lost: %+v", got[min(len(want), len(got)):])
	}
	return err
}

func takesConcurrentCalls(r Recorder, kept func() ([]Decision, error)) error {
	const callers, each = 16, 10
	var wg sync.WaitGroup
	var ids [callers * each]int64
	var errs [callers * each]error
	for caller := range callers {
		wg.Go(func() {
			for i := caller * each; i < (caller+1)*each; i++ {
				d := sample(fmt.Sprint(i))
				errs[i] = r.Record(context.Background(), &d)
				ids[i] = d.ID
			}
		})
	}
	wg.Wait()
	got, err := kept()
	if err != nil {
		return err
	}
	times, taken := map[string]int{}, map[int64]bool{}
	for _, d := range got {
		times[d.Action]++
	}
	for i, id := range ids {
		switch n := times[fmt.Sprint(i)]; {
		case errs[i] != nil:
			return errs[i]
		case n != 1:
			return fmt.Errorf("decision %d was kept %d times", i, n)
		case id != 0 && taken[id]:
			return fmt.Errorf("the id %d was given twice", id)
		}
		taken[id] = true
	}
	return nil
}
