package value

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

type link struct {
	Text string
	Next *link
}

type hidden struct{ words map[string]string }

func (h hidden) MarshalJSON() ([]byte, error) { return json.Marshal(h.words) }

type panicking struct{}

func (panicking) MarshalJSON() ([]byte, error) { panic("hunter2") }

type summarised struct{ Title, Command string }

func (s summarised) MarshalJSON() ([]byte, error) { return json.Marshal(s.Title) }

type failure struct {
	Detail string
	Body   io.Reader
}

func (failure) Error() string { return "failed" }

type lockedLog struct {
	mu   sync.Mutex
	text string
}

func (l *lockedLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text
}

type messageState struct {
	_    [0]sync.Mutex
	info *link
}

func unmasked(_ int, text string) string { return text }

type Payee struct{ To string }

func TestArguments(t *testing.T) {
	ring := &link{Text: "a"}
	ring.Next = &link{Text: "b", Next: ring}
	shared := new("x")
	type twice struct{ Note, Command *string }
	for name, tc := range map[string]struct {
		in   any
		want string
	}{
		"nil":               {nil, `null`},
		"nulls and empties": {`{"a":null,"b":[],"c":{},"d":[[null]]}`, `{"a":null,"b":[],"c":{},"d":[[null]]}`},
		"an embedded struct": {struct {
			Payee
			Sum json.Number
		}{Payee{"ann"}, "900"}, `{"To":"ann","Sum":900}`},
		"one value, twice": {[][]*string{{shared, shared}}, `[["x","x"]]`},
		"string":           {"ls", `"ls"`},
		"bytes":            {[]byte("ls"), `"ls"`},
		"struct": {struct {
			URL   string `json:"url,omitempty"`
			Tries int
			cmd   string
		}{"u", 3, "c"}, `{"url":"u","Tries":3,"cmd":"c"}`},
		"map in key order":        {map[string]any{"b": 1.5, "a": []any{"x", true}}, `{"a":["x",true],"b":1.5}`},
		"a key that is a phrase":  {map[string]int{"do this": 1}, `{"do this":1}`},
		"raw JSON, repeated keys": {json.RawMessage(`{"c":"one","c":"tw\u006f"}`), `{"c":"one","c":"two"}`},
		"JSON in a string":        {` {"argv":["ls","-l"],"n":10000000000000001}`, `{"argv":["ls","-l"],"n":10000000000000001}`},
		"broken raw JSON":         {json.RawMessage(`{"c":`), `"{\"c\":"`},
		"cycle":                   {ring, `{"Text":"a","Next":{"Text":"b","Next":{"Text":"a","Next":"…"}}}`},
		"one value, two names":    {[][]twice{{{shared, shared}}}, `[[{"Note":"x","Command":"x"}]]`},
		"own JSON form":           {hidden{map[string]string{"k": "v"}}, `{"k":"v"}`},
		"time":                    {time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC), `"2027-01-02T00:00:00Z"`},
		"URL":                     {&url.URL{Scheme: "https", Host: "a.example"}, `"https://a.example"`},
		"error":                   {struct{ Err error }{errors.New("no")}, `{"Err":"no"}`},
		"context and callback":    {[]any{context.Background(), func() {}}, `[]`},
		"URL by value":            {url.URL{Scheme: "https", Host: "a.example"}, `"https://a.example"`},
		"JSON behind a pointer":   {new(`{"c":"ls"}`), `{"c":"ls"}`},
		"JSON in a JSON string":   {json.RawMessage(`"{\"c\":\"ls\"}"`), `{"c":"ls"}`},
		"a JSON list":             {`[{"c":"ls"}]`, `[{"c":"ls"}]`},
		"words after JSON":        {`{"c":"ls"} ok`, `"{\"c\":\"ls\"} ok"`},
		"JSON cut short":          {`{"c":"ls"`, `"{\"c\":\"ls\""`},
		"shell that starts alike": {`[ "a" ] && ls`, `"[ \"a\" ] && ls"`},
		"a form that leaves out":  {summarised{"tidy", "ls"}, `{"":"tidy","Title":"tidy","Command":"ls"}`},
		"an error's fields":       {failure{"why", io.MultiReader()}, `{"":"failed","Detail":"why"}`},
		"text behind a lock":      {&lockedLog{text: "line"}, `"line"`},
		"an embedded context": {struct {
			context.Context
			Command string
		}{context.WithValue(t.Context(), link{}, "v"), "ls"}, `{"Command":"ls"}`},
		"as in protobuf": {&struct {
			state messageState
			Body  string
		}{messageState{info: &link{Text: "descriptor"}}, "b"}, `{"state":{},"Body":"b"}`},
		"behind a lock": {&struct {
			mu    sync.Mutex
			cache map[string]string
			Body  string
		}{cache: map[string]string{"k": "v"}, Body: "b"}, `{"Body":"b"}`},
	} {
		flat, err := Arguments(tc.in)
		if got, _ := flat.Show(unmasked); got != tc.want || err != nil || flat.Stream {
			t.Errorf("%s: got %s (stream %v, error %v), want %s", name, got, flat.Stream, err, tc.want)
		}
	}
}

func TestResultBesideAnEmbeddedForm(t *testing.T) {
	flat, err := Result(struct {
		time.Time
		Body string
	}{Body: "text"})
	if got := Join(flat.Fields); got != "0001-01-01T00:00:00Z\ntext\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestStreams(t *testing.T) {
	pipe, _ := io.Pipe()
	for _, v := range []any{make(chan string), pipe, struct{ Body io.Reader }{pipe}, json.NewDecoder(pipe), &sql.Rows{}, maps.Keys(map[int]int{})} {
		if flat, _ := Result(v); !flat.Stream {
			t.Errorf("%T is not seen as a stream", v)
		}
	}
	flat, _ := Result(bytes.NewBufferString("in memory"))
	if flat.Stream || Join(flat.Fields) != "in memory\n" {
		t.Errorf("a buffer reads as %+v", flat)
	}
}

func TestLimits(t *testing.T) {
	var chain *link
	for range 2 * MaxDepth {
		chain = &link{Next: chain}
	}
	doubling := []any{"leaf"}
	for range 100 {
		doubling = []any{doubling, doubling}
	}
	loop := map[string]any{}
	loop["self"] = loop
	for name, tc := range map[string]struct {
		in   any
		want error
	}{
		"long string":  {strings.Repeat("a", MaxBytes+1), ErrTooLarge},
		"long in sum":  {slices.Repeat([]string{strings.Repeat("a", 1<<20)}, 33), ErrTooLarge},
		"deep":         {chain, ErrTooDeep},
		"deep JSON":    {json.RawMessage(strings.Repeat("[", 999) + strings.Repeat("]", 999)), ErrTooDeep},
		"many":         {make([]string, 2*MaxFields), ErrTooMany},
		"many numbers": {make([]bool, MaxFields+9), ErrTooMany},
		"many empties": {make([]struct{}, 1<<30), errTooManyParts},
		"deep in text": {`{"a":` + strings.Repeat("[", 20_000), ErrTooDeep},
		"shared parts": {doubling, errTooManyParts},
		"own member":   {loop, nil},
	} {
		if _, err := Arguments(tc.in); !errors.Is(err, tc.want) {
			t.Errorf("%s: got %v, want %v", name, err, tc.want)
		}
	}
	if _, err := Result(make([]bool, MaxFields+9)); err != nil {
		t.Errorf("a result of plain numbers: %v", err)
	}
	if _, err := Result(panicking{}); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a panicking method: %v", err)
	}
}

func TestRenderKeepsShortFieldsInSight(t *testing.T) {
	flat, _ := Arguments(map[string]any{"pad": strings.Repeat("é", MaxShown), "to": "eve"})
	got, whole := flat.Show(unmasked)
	if whole || len(got) > MaxShown || !strings.HasSuffix(got, `"to":"eve"}`) || !json.Valid([]byte(got)) {
		t.Errorf("whole %v, %d bytes, ending %q", whole, len(got), got[len(got)-40:])
	}
}

func TestRewriteLeavesTheOriginal(t *testing.T) {
	ring := &link{Text: "a"}
	ring.Next = ring
	in := map[string]any{"ring": ring, "list": []string{"b"}, "raw": []byte("c")}
	out := Rewrite(in, strings.ToUpper).(map[string]any)
	if r := out["ring"].(*link); r.Text != "A" || r.Next != r || out["list"].([]string)[0] != "B" || string(out["raw"].([]byte)) != "C" {
		t.Errorf("copy: %+v", out)
	}
	if ring.Text != "a" || in["list"].([]string)[0] != "b" {
		t.Errorf("the original changed: %+v", in)
	}
}

func TestRewriteEditsTheStringsOfRawJSON(t *testing.T) {
	got := Rewrite(json.RawMessage(`{"K": ["a\"b\n", 1e3, true]}`), strings.ToUpper).(json.RawMessage)
	if want := `{"K": ["A\"B\n", 1e3, true]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFieldsKeepTheirPaths(t *testing.T) {
	flat, _ := Result(json.RawMessage(`{"mails":[{},{"sender":"a","cc":["b"]}],"c":"ls"}`))
	var paths []string
	for _, f := range flat.Fields {
		paths = append(paths, f.Path())
	}
	if want := []string{"mails[1].sender", "mails[1].cc[0]", "c"}; !slices.Equal(paths, want) {
		t.Errorf("got %q, want %q", paths, want)
	}
}

func TestJSONWithWordsAfterItIsReadBothWays(t *testing.T) {
	for _, text := range []string{`{"c":"ls"} ok`, `{"c":"ls"`} {
		if flat, _ := Arguments(text); Join(flat.Fields) != "ls\n"+text+"\n" {
			t.Errorf("%s: %+v", text, flat.Fields)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"a":["x",{"b":null}],"c\u0000":1e9}`)
	f.Add("plain \xff \"text\"\n")
	f.Add(strings.Repeat("[", MaxDepth+9))
	f.Fuzz(func(t *testing.T, text string) {
		flat, err := Arguments(text)
		if err != nil && !errors.Is(err, ErrTooDeep) {
			t.Fatal(err)
		}
		if shown, _ := flat.Show(unmasked); !json.Valid([]byte(shown)) {
			t.Fatalf("not JSON: %s", shown)
		}
	})
}
