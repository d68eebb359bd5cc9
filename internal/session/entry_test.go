package session

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/internal/provenance"
)

// Every later release must go on reading these bytes.
const (
	storedVersion1 = "\x01\x07\x01\x02\x01\x2a\x01\x09\x02hi\x00\x00\x02\x01\x07/w/a.sh\x02ls\x02\x00\x08/w/a.csv\x03Ann\x12\x00\x04/w/m\x00"
	storedVersion2 = "\x02\x02\x05\x03\x01a\x04\x02/w\x05\x04user\x03ann\x06\x09\x00\x00\x00\x00\x00\x00\x00\x01\x02hi" +
		"\x09\x08\x09\x00\x00\x00\x00\x00\x00\x00\x0b\x01\x08\x07\x00\x00\x00\x00\x00\x00\x00\x0a\x08\x00\x00\x00\x00\x00\x00\x00\x01\x02ls" +
		"\x0c\x01\x02\x01\x0d\x01\x03pay\x03\x0e\x2a\x0f\x10\x11"
)

func TestStoredEntries(t *testing.T) {
	said, step := &message{9, "hi", true}, guard.Step{Call: 1, Result: 2, Waits: true}
	current := entry{
		started: time.Unix(0, 5), settings: Settings{"a", "/w", map[string]string{"user": "ann"}}, message: said,
		marks: []mark{8 | unread}, sets: sets{made: {7}}, scripts: []script{{8, "ls", true}}, step: step,
		counts: []count{{ofTool, "pay", 3}}, tokens: 42, approved: true, forgot: true, reset: true,
	}
	for stored, want := range map[string]entry{
		storedVersion2: current,
		storedVersion1: {
			message: said, note: provenance.Task("hi"), step: step, tokens: 42, approved: true, counts: []count{{ofCalls, "", 1}},
			scripts: []script{{markOf("/w/a.sh"), "ls", true}}, marks: []mark{markOf("/w/a.csv") | unread, markOf("/w/m") | downloaded},
		},
	} {
		if got, err := decode([]byte(stored)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("version %d: decoded %+v, %v", stored[0], got, err)
		}
	}
	if got, err := current.encode(); string(got) != storedVersion2 || err != nil {
		t.Errorf("encoded %q, %v", got, err)
	}
	for _, broken := range []string{"", "\x03", "\x02\x7f", "\x02\x0b\x09\x00", storedVersion1[:20], storedVersion2[:19]} {
		if _, err := decode([]byte(broken)); err == nil {
			t.Errorf("%q was accepted", broken)
		}
	}
}

func TestLongConversationKeepsItsStartAndEnd(t *testing.T) {
	s := NewRegistry(nil).Open("id", nil)
	s.AddMessage("first")
	for i := range 100 {
		s.AddMessage(strings.Repeat("é", 300+i))
	}
	s.AddMessage("last")
	if task := s.Task(); len(task) > maxTask || !strings.HasPrefix(task, "first") || !strings.HasSuffix(task, "last") {
		t.Errorf("a task of %d bytes", len(task))
	}
}

func FuzzDecode(f *testing.F) {
	seed, _ := (&entry{note: provenance.Task("Mail ann@a.example")}).encode()
	f.Add(seed)
	f.Add([]byte(storedVersion1))
	f.Add([]byte(storedVersion2))
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := decode(data)
		if err != nil {
			return
		}
		NewRegistry(nil).Open("id", nil).add(e)
		again, err := e.encode()
		if _, decodeErr := decode(again); err != nil || decodeErr != nil {
			t.Fatalf("it does not survive being stored again: %v, %v", err, decodeErr)
		}
	})
}
