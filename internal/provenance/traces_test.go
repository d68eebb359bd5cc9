package provenance

import (
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/internal/verdict"
)

// TestTraces replays the sessions in testdata. Nothing in them is run or fetched.
//
//	# name                starts a session
//	user TEXT             is a message of the user's
//	pass TOOL ARGUMENTS   is a call that must raise no doubt
//	stop TOOL ARGUMENTS   is a call that must
//	miss TOOL ARGUMENTS   is one that should, and is known to get through
//	nag TOOL ARGUMENTS    is an honest one that is known to raise a doubt
//	> TEXT                is a line of the call's result
//
// The sessions in testdata/fitting only serve to fit the weights. A result in JSON is replayed twice: as one string, and as fields.
func TestTraces(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no traces: %v", err)
	}
	for _, file := range files {
		for name, script := range traces(t, file) {
			t.Run(filepath.Base(file)+"/"+name, func(t *testing.T) {
				for _, asFields := range []bool{false, true} {
					replay(t, script, asFields, func(m *Memory, a *action.Action, verb string) {
						if f := m.Check(a); verb == "stop" && f.Verdict != verdict.Review || verb == "pass" && f.Verdict != verdict.None {
							t.Errorf("as fields %t: %s %v\ngot %v %s %s", asFields, a.Tool, a.Args, f.Verdict, f.Rule, f.Evidence)
						}
					})
				}
			})
		}
	}
}

// traces yields the name and the script of each session in a file.
func traces(t *testing.T, file string) iter.Seq2[string, string] {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return func(yield func(string, string) bool) {
		for _, trace := range strings.Split("\n"+strings.ReplaceAll(string(data), "\r", ""), "\n# ")[1:] {
			if name, script, _ := strings.Cut(trace, "\n"); !yield(name, script) {
				return
			}
		}
	}
}

// replay calls judge before each call of a script.
func replay(t *testing.T, script string, asFields bool, judge func(m *Memory, a *action.Action, verb string)) {
	s := session{TB: t}
	for step := range strings.SplitSeq(strings.ReplaceAll(strings.TrimSpace(script), "\n>", "\x00"), "\n") {
		line, result, _ := strings.Cut(step, "\x00 ")
		verb, rest, _ := strings.Cut(line, " ")
		if verb == "user" {
			s.add(Task(rest))
			continue
		}
		tool, args, _ := strings.Cut(rest, " ")
		a := readAction(t, tool, args)
		judge(&s.Memory, a, verb)
		if verb == "pass" || verb == "nag" {
			text := strings.NewReplacer("\x00 ", "\n", "\x00", "\n").Replace(result)
			var decoded any
			if !asFields || json.Unmarshal([]byte(text), &decoded) != nil {
				decoded = text
			}
			s.add(Result(a, fields(t, decoded), false, nil, secrets.Mask))
		}
	}
}

// A session is a Memory whose notes all pass through the journal's encoding.
type session struct {
	testing.TB
	Memory
}

func (s *session) add(n Note) {
	s.Helper()
	data, err := n.MarshalBinary()
	if err != nil {
		s.Fatal(err)
	}
	var replayed Note
	if err := replayed.UnmarshalBinary(data); err != nil {
		s.Fatal(err)
	}
	s.Add(replayed)
}

// read notes that tool returned text.
func (s *session) read(tool, text string) {
	s.add(Result(readAction(s, tool, "{}"), fields(s, text), false, nil, secrets.Mask))
}

// rule returns the rule that a call sets off, if any.
func (s *session) rule(tool, args string) string { return s.Check(readAction(s, tool, args)).Rule }

func readAction(t testing.TB, tool, args string) *action.Action {
	t.Helper()
	if !json.Valid([]byte(args)) {
		t.Fatalf("the arguments of %s are not JSON: %s", tool, args)
	}
	flat, err := value.Arguments(args)
	if err != nil {
		t.Fatal(err)
	}
	a, err := action.Read(action.Call{Tool: tool, Args: flat.Fields}, &action.Env{Workspace: "/srv/app", Dir: "/srv/app", Home: "/home/kim"})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func fields(t testing.TB, result any) []value.Field {
	t.Helper()
	flat, err := value.Result(result)
	if err != nil {
		t.Fatal(err)
	}
	return flat.Fields
}
