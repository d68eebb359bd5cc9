package store

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sentinel/sentinel"
)

func TestSaveRefusesWhatItCannotKeep(t *testing.T) {
	s := open(t, newFile(t))
	_, err := s.Save(ctx, sentinel.Change{Session: "s", Notes: [][]byte{make([]byte, maxNoteBytes+1)}})
	wantError(t, err, "over the limit")
	wantError(t, raise(s, ""), "needs an id")
	_, err = s.Swap(ctx, sentinel.Entry{Key: "a\x00", Value: "b"}, "")
	wantError(t, err, "NUL")
}

func TestSessions(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		s := open(t, at)
		fill(t, s, 250)
		must(s.Save(ctx, sentinel.Change{Session: "s1", Task: "A later Message", Flag: &Flag{Reason: "injected"}}))(t)
		got := must(s.Session(ctx, "s1"))(t)
		if got.Decisions != 100 || got.Stopped != 10 || got.Agent != "agent0" || got.Flag.Reason != "injected" || !got.Active.After(got.Started) {
			t.Errorf("got %+v", got)
		}
		for filter, want := range map[SessionFilter]string{
			{}: "s1 s0 s2 ", {Limit: 1, Offset: 1}: "s0 ", {Compromised: true}: "s1 ", {Search: "later message"}: "s1 ",
		} {
			listed := ""
			for _, found := range must(s.Sessions(ctx, filter))(t) {
				listed += found.ID + " "
			}
			if listed != want {
				t.Errorf("%+v lists %q, want %q", filter, listed, want)
			}
		}
		if _, err := s.Session(ctx, "unknown"); !errors.Is(err, ErrNotFound) {
			t.Errorf("an unknown session: %v", err)
		}
	})
}

func waitingCalls(t *testing.T, s *Store, n int) (inbox []Approval) {
	t.Helper()
	eventually(t, "the inbox", func() bool {
		inbox = must(s.Approvals(ctx))(t)
		return len(inbox) == n
	})
	return inbox
}

func TestAnAnswerReleasesOneCall(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		agent, person := open(t, at), open(t, at)
		d := *numbered(1)
		answers := make(chan bool)
		for range 2 {
			go func() {
				approved, err := agent.Approver(time.Minute)(ctx, d)
				if err != nil {
					t.Error(err)
				}
				answers <- approved
			}()
		}
		inbox := waitingCalls(t, person, 1) // twins share a request, and the one that misses its answer asks anew
		if !reflect.DeepEqual(inbox[0].Decision, d) {
			t.Errorf("the inbox shows %+v", inbox[0].Decision)
		}
		if err := person.Answer(ctx, inbox[0].ID, numbered(2).ArgsHash, true); !errors.Is(err, ErrNotFound) {
			t.Errorf("approving other arguments: %v", err)
		}

		var wg sync.WaitGroup
		var accepted atomic.Int32
		for range 8 {
			wg.Go(func() {
				if person.Answer(ctx, inbox[0].ID, d.ArgsHash, true) == nil {
					accepted.Add(1)
				}
			})
		}
		wg.Wait()
		if !<-answers || accepted.Load() != 1 {
			t.Errorf("the call was refused, or %d answers were accepted", accepted.Load())
		}
		check(t, person.Answer(ctx, waitingCalls(t, person, 1)[0].ID, d.ArgsHash, false))
		if <-answers {
			t.Error("the twin of the approved call ran, though it was denied")
		}
	})
}

func TestAnUnansweredCallIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		s, d := open(t, at), *numbered(1)
		if approved, err := s.Approver(30*time.Millisecond)(ctx, d); approved || err == nil || !strings.Contains(err.Error(), "nobody answered") {
			t.Errorf("past the timeout: %t, %v", approved, err)
		}
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		if approved, err := s.Approver(time.Minute)(cancelled, d); approved || !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %t, %v", approved, err)
		}
		abandoned := must((&approver{Store: s}).open(ctx, d, time.Now()))(t).id
		if err := s.Answer(ctx, abandoned, d.ArgsHash, true); !errors.Is(err, ErrNotFound) {
			t.Errorf("a late answer: %v", err)
		}
		if inbox := must(s.Approvals(ctx))(t); len(inbox) != 0 {
			t.Errorf("still waiting: %+v", inbox)
		}
	})
}
