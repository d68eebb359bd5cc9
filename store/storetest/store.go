package storetest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sentinel/sentinel"
)

// RunStore tests a whole store, with one subtest for each duty, a recorder's among them. Each
// calls open for a new, empty store as two processes would have it, which may be one value
// twice, and for a function that reads back its decisions, the oldest first.
func RunStore(t *testing.T, open func(*testing.T) (a, b sentinel.Store, kept func() ([]Decision, error))) {
	Run(t, func(t *testing.T) (Recorder, func() ([]Decision, error)) {
		a, _, kept := open(t)
		return a, kept
	})
	for _, d := range storeDuties() {
		t.Run(d.name, func(t *testing.T) {
			a, b, _ := open(t)
			if err := d.run(t.Context(), a, b); err != nil {
				t.Error(err)
			}
		})
	}
}

type storeDuty struct {
	name  string
	check func(*trial)
}

func storeDuties() []storeDuty {
	return []storeDuty{
		{"keeps the first flag until a reset", keepsFlags},
		{"numbers notes, and returns those that are new", keepsNotes},
		{"replaces a journal", replacesJournals},
		{"changes nothing on a conflict", refusesConflicts},
		{"swaps entries", swapsEntries},
		{"lets one of those that race win", decidesRaces},
		{"binds one Sentinel by what another saw", bindsSentinels},
	}
}

// A trial writes through one handle of a store, and reads through another.
type trial struct {
	ctx  context.Context
	a, b sentinel.Store

	mu  sync.Mutex
	err error // the first
}

func (d storeDuty) run(ctx context.Context, a, b sentinel.Store) error {
	t := &trial{ctx: ctx, a: a, b: b}
	d.check(t)
	return t.err
}

// ok reports whether all is well so far, err included.
func (t *trial) ok(err error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err == nil {
		t.err = err
	}
	return t.err == nil
}

func (t *trial) want(what string, got, want any) {
	if !reflect.DeepEqual(got, want) {
		t.ok(fmt.Errorf("%s: got %+v, want %+v", what, got, want))
	}
}

func (t *trial) save(c sentinel.Change) int64 {
	seq, err := t.a.Save(t.ctx, c)
	t.ok(err)
	return seq
}

func (t *trial) load(session string, known sentinel.Position) sentinel.Snapshot {
	snapshot, err := t.b.Load(t.ctx, session, known)
	t.ok(err)
	return snapshot
}

// journal returns the notes after a Seq as one text, and the Seq of the last.
func (t *trial) journal(session string, after int64) (string, int64) {
	snapshot := t.load(session, sentinel.Position{Seq: after})
	return fmt.Sprintf("%q", snapshot.Notes), snapshot.Seq
}

func (t *trial) wantJournal(session string, after, seq int64, texts ...string) {
	got, last := t.journal(session, after)
	t.want("notes", got, fmt.Sprintf("%q", texts))
	t.want("the journal's Seq", last, seq)
}

func notes(texts ...string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, []byte(text))
	}
	return all
}

func keepsFlags(t *trial) {
	first := sentinel.Flag{Reason: "injected", Tool: "fetch", Evidence: "a\x00b", Time: time.Date(2026, 5, 4, 3, 2, 1, 0, time.UTC)}
	flagOf := func(id string) (flag sentinel.Flag) {
		if found := t.load(id, sentinel.Position{}).Flag; found != nil {
			flag, flag.Time = *found, found.Time.UTC()
		}
		return flag
	}
	for _, id := range []string{"one", "nul\x00", "bad\xff", strings.Repeat("long", 5000)} {
		t.save(sentinel.Change{Session: id, Flag: new(first)})
		t.save(sentinel.Change{Session: id, Flag: &sentinel.Flag{Reason: "later"}})
		t.save(sentinel.Change{Session: id, Notes: notes("summary"), Replace: true})
		t.want("the flag", flagOf(id), first)
		t.want("another session's flag", flagOf(id[:len(id)-1]+"\xfe"), sentinel.Flag{})
		t.save(sentinel.Change{Session: id, Reset: true})
		t.want("the flag after a reset", flagOf(id), sentinel.Flag{})
		t.want("notes after a reset", len(t.load(id, sentinel.Position{}).Notes), 1)
	}
}

func keepsNotes(t *trial) {
	t.wantJournal("s", 0, 0)
	large := strings.Repeat("\x00\xff", 1<<20)
	first := t.save(sentinel.Change{Session: "s", Notes: notes("a", "\x00\xff")})
	t.save(sentinel.Change{Session: "other", Notes: notes(large)})
	t.want("the next Seq", t.save(sentinel.Change{Session: "s", Notes: notes("c")}), first+1)
	t.wantJournal("s", 0, first+1, "a", "\x00\xff", "c")
	t.wantJournal("s", first, first+1, "c")
	t.wantJournal("s", first+1, first+1)
	t.wantJournal("", 0, 0)
	t.want("a large note is whole", reflect.DeepEqual(t.load("other", sentinel.Position{}).Notes, notes(large)), true)
}

func replacesJournals(t *trial) {
	seq := t.save(sentinel.Change{Session: "s", Notes: notes("a", "b")})
	t.want("a summary's Seq", t.save(sentinel.Change{Session: "s", Notes: notes("ab"), Replace: true, IfSeq: &seq}), seq+1)
	t.save(sentinel.Change{Session: "s", Notes: notes("c")})
	t.wantJournal("s", 0, seq+2, "ab", "c")
	t.wantJournal("s", seq-1, seq+2, "ab", "c")
}

func refusesConflicts(t *trial) {
	seq := t.save(sentinel.Change{Session: "s", Notes: notes("a"), IfSeq: new(int64)})
	for _, wrong := range []int64{0, seq + 1} {
		_, err := t.a.Save(t.ctx, sentinel.Change{Session: "s", Notes: notes("b"), Replace: true, Flag: &sentinel.Flag{Reason: "x"}, IfSeq: &wrong})
		t.want("the error matches ErrConflict", errors.Is(err, sentinel.ErrConflict), true)
	}
	t.wantJournal("s", 0, seq, "a")
	t.want("there is no flag", t.load("s", sentinel.Position{}).Flag == nil, true)
}

func swapsEntries(t *trial) {
	var known sentinel.Position
	var entries []sentinel.Entry
	swap := func(e sentinel.Entry, old string, swaps bool, then ...sentinel.Entry) {
		swapped, err := t.a.Swap(t.ctx, e, old)
		t.ok(err)
		t.want(fmt.Sprintf("swapped %q for %+v", old, e), swapped, swaps)
		if snapshot := t.load("", known); snapshot.Revision > known.Revision {
			known, entries = snapshot.Position, slices.SortedFunc(slices.Values(snapshot.Entries), func(a, b sentinel.Entry) int { return strings.Compare(a.Key, b.Key) })
		}
		t.want("the entries", entries, then)
	}
	one, changed, two := sentinel.Entry{Key: "a/1", Value: "x"}, sentinel.Entry{Key: "a/1", Value: `"é'`}, sentinel.Entry{Key: "b", Value: "y", Session: "s"}
	swap(one, "x", false)
	swap(one, "", true, one)
	swap(changed, "", false, one)
	swap(two, "", true, one, two)
	swap(changed, "x", true, changed, two)
	swap(sentinel.Entry{Key: "b"}, "x", false, changed, two)
	swap(sentinel.Entry{Key: "b"}, "y", true, changed)
	swap(sentinel.Entry{Key: "a/1"}, changed.Value, true)
}

// decidesRaces has callers count up, by a journal and by an entry, each from what it last read.
func decidesRaces(t *trial) {
	const callers, each = 6, 5
	var wg sync.WaitGroup
	for caller := range callers {
		s := []sentinel.Store{t.a, t.b}[caller%2]
		wg.Go(func() {
			for done := 0; done < each && t.ok(nil); {
				now := t.load("s", sentinel.Position{})
				if _, err := s.Save(t.ctx, sentinel.Change{Session: "s", Notes: notes(strconv.Itoa(len(now.Notes))), IfSeq: &now.Seq}); !errors.Is(err, sentinel.ErrConflict) {
					t.ok(err)
					done++
				}
			}
			for done := 0; done < each && t.ok(nil); {
				old := append(t.load("", sentinel.Position{}).Entries, sentinel.Entry{})[0].Value
				if swapped, err := s.Swap(t.ctx, sentinel.Entry{Key: "n", Value: old + "+"}, old); t.ok(err) && swapped {
					done++
				}
			}
		})
	}
	wg.Wait()
	var want []string
	for i := range callers * each {
		want = append(want, strconv.Itoa(i))
	}
	got, _ := t.journal("s", 0)
	t.want("notes", got, fmt.Sprintf("%q", want))
	t.want("the entries", t.load("", sentinel.Position{}).Entries, []sentinel.Entry{{Key: "n", Value: strings.Repeat("+", callers*each)}})
}

func bindsSentinels(t *trial) {
	const password = "orchid-Tram-58-velvet"
	first, errFirst := sentinel.New(sentinel.WithStore(t.a))
	second, errSecond := sentinel.New(sentinel.WithStore(t.b))
	if !t.ok(errors.Join(errFirst, errSecond)) {
		return
	}
	here, _ := first.NewSession(t.ctx, "Check the settings", sentinel.SessionID("s"))
	there, _ := second.NewSession(t.ctx, "", sentinel.SessionID("s"))
	for i := range 55 { // enough for a summary
		_, err := sentinel.Inspect(here, "get_config", i, "DB_PASSWORD="+password+strconv.Itoa(i), nil)
		t.ok(err)
	}
	t.want("the decision's action", second.Review(there, "echo "+password+"0").Action, "echo [masked]")
	t.ok(first.Pause(here))
	t.want("the stage that stops a call", second.Review(there, "ls").Stage, sentinel.StagePause)
}
