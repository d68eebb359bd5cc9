package session

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/sentinel/sentinel/internal/action"
)

func writing(files ...action.File) *action.Action { return &action.Action{Tool: "write", Files: files} }

func smallRegistry() *Registry {
	r := NewRegistry(nil)
	r.maxBytes = 1 << 20
	return r
}

func TestScriptsGoBeforeSessions(t *testing.T) {
	r := smallRegistry()
	var sessions []*State
	for i := range 40 {
		sessions = append(sessions, r.Open(fmt.Sprint(i), nil))
	}
	text, kept := strings.Repeat("#", 200<<10), 0
	for _, s := range sessions {
		s.AddFiles(writing(action.File{Path: "/w/a.sh", Access: action.Writes, Content: text}))
	}
	for i, s := range sessions {
		got, _ := s.Written("/w/a.sh")
		if kept += len(got); got != text && (got != action.Unread || i == len(sessions)-1) {
			t.Errorf("session %d wrote %.20q", i, got)
		}
	}
	if kept > int(r.maxBytes) || r.live.Len() != len(sessions) {
		t.Errorf("%d sessions hold %d bytes", r.live.Len(), kept)
	}
}

func TestEvictionNeverLetsMoreThrough(t *testing.T) {
	r := smallRegistry()
	raise := func(s *State) {
		if _, err := s.Raise(t.Context(), Flag{Reason: "x"}); err != nil {
			t.Fatal(err)
		}
	}
	raise(r.Open("flagged", nil))
	r.Open("idle", nil)
	r.Open("busy", nil).Count(writing())
	inUse := r.Open("in use", nil)
	inUse.Count(writing())
	for i := range 1000 {
		r.Open(fmt.Sprint(i), nil)
	}
	runtime.GC()
	raise(inUse)
	if r.Has("idle") || r.liveBytes > r.maxBytes {
		t.Errorf("%d bytes are held", r.liveBytes)
	}
	for id, want := range map[string][2]bool{"flagged": {true, false}, "idle": {}, "busy": {false, true}, "in use": {true, false}} {
		s := r.Open(id, nil)
		if got := [2]bool{s.Flag() != nil, s.Forgot()}; got != want {
			t.Errorf("%s: compromised and forgot are %v", id, got)
		}
		if err := s.Reset(t.Context()); err != nil || s.Forgot() {
			t.Errorf("%s: a reset gave %v", id, err)
		}
	}
}

func TestFilesStayBounded(t *testing.T) {
	s := NewRegistry(nil).Open("id", nil)
	s.AddFiles(writing(action.File{Path: "/w/a.sh", Access: action.Writes, Content: "one\n"}))
	s.AddFiles(writing(action.File{Path: "/w/a.sh", Access: action.Writes, Content: "two\n", Append: true}))
	if got, _ := s.Written("/w/a.sh"); got != "one\ntwo\n" {
		t.Errorf("content %q", got)
	}
	fill := func(from, to int) {
		for i := from; i < to; i++ {
			s.AddFiles(writing(
				action.File{Path: fmt.Sprint("/w/", i), Access: action.Writes, Content: "ls"}, action.File{Path: fmt.Sprint("/d/", i), Access: action.Downloads}))
		}
	}
	fill(0, 3000)
	if got, _ := s.Written("/w/a.sh"); got != action.Unread || !s.Downloaded("/d/0/m.pkl") || s.Downloaded("/d/29999") || s.Forgot() {
		t.Errorf("the first script is %q, or the downloads are wrong", got)
	}
	if fill(3000, maxMarks); !s.Forgot() || len(s.files.marks) > maxMarks {
		t.Errorf("%d paths are known, and forgot is %v", len(s.files.marks), s.Forgot())
	}
}
