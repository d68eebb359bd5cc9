package dynatrace

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/sentinel/sentinel/preflight"
)

func expect(t *testing.T, c *preflight.Checker, q preflight.Query, verdict any, reason string) {
	t.Helper()
	q.Fresh = true
	if f := c.Check(t.Context(), q); f.Verdict != verdict || !strings.Contains(f.Reason, reason) || strings.Contains(f.Reason, "-secret") {
		t.Errorf("%+v: %v (%s), want %v with %q", q, f.Verdict, f.Reason, verdict, reason)
	}
}

func TestProblemsOnTheEntity(t *testing.T) {
	f := newFake(t)
	f.replies["query-problems"] = recordsReply(strings.ReplaceAll(`[
		{"display_id":"P-1","event.status":"ACTIVE","event.category":"AVAILABILITY","event.name":"Down","affected_entity_ids":["OURS"]},
		{"display_id":"P-2","event.status":"ACTIVE","event.category":"SLOWDOWN","event.description":"Slow","affected_entity_ids":["HOST-1"],"related_entity_ids":["OURS"]},
		{"display_id":"P-3","event.status":"ACTIVE","event.category":"ERROR","affected_entity_ids":["HOST-1"],"related_entity_ids":null},
		{"display_id":"P-4","event.status":"CLOSED","event.category":"ERROR","affected_entity_ids":["OURS"]},
		{"event.id":"5V2","event.status":"ACTIVE","event.category":"NEW_KIND"}]`, "OURS", entity))
	spans := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	got, err := f.source(t, Config{PlatformToken: platformToken, Entity: entity, EventWindow: -1, TracerProvider: provider}).Problems(t.Context())
	want := []preflight.Problem{
		{ID: "P-1", Title: "Down", Severity: preflight.SeverityCritical},
		{ID: "P-2", Title: "Slow", Severity: preflight.SeverityWarning},
		{ID: "5V2"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if args := f.arguments["query-problems"]; args != `{"history":"60d","status":"ACTIVE"}` {
		t.Errorf("arguments %s", args)
	}
	if ended := spans.Ended(); len(ended) != 1 || ended[0].Name() != "tools/call query-problems" {
		t.Errorf("spans %v", ended)
	}
}

func TestBadToolReplyHaltsUntilItEnds(t *testing.T) {
	result := func(r mcp.CallToolResult) toolReply {
		return func(context.Context) (*mcp.CallToolResult, error) { return new(r), nil }
	}
	f := newFake(t)
	c := f.checker(t, preflight.Config{})
	for name, tc := range map[string]struct {
		reply  toolReply
		reason string
	}{
		"tool error":       {result(mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: "no scope for " + platformToken}}}), "no scope"},
		"protocol error":   {func(context.Context) (*mcp.CallToolResult, error) { return nil, errors.New("denied") }, "denied"},
		"no content":       {textReply(), "one list"},
		"blank":            {textReply(" "), "one list"},
		"prose":            {textReply("No problems found"), "one list"},
		"unknown object":   {result(mcp.CallToolResult{StructuredContent: map[string]any{"problems": []any{}}}), "one list"},
		"two lists":        {textReply(recordsPrefix+"[]", recordsPrefix+"[{}]"), "one list"},
		"no list":          {recordsReply(""), "not understood"},
		"cut list":         {recordsReply(`[{"a":1},`), "not understood"},
		"text after":       {recordsReply(`[] and 3 more`), "not understood"},
		"null":             {recordsReply("null"), "null"},
		"unknown record":   {recordsReply(`[{"state":"on"}]`), "unknown"},
		"at the limit":     {recordsReply("[" + strings.Repeat("{},", maxRecords-1) + "{}]"), "limit"},
		"scan was stopped": {textReply(metadataPrefix+`{"grail":{"notifications":[{"severity":"WARNING","message":"scan limit"}]}}`, recordsPrefix+"[]"), "scan limit"},
	} {
		for _, tool := range []string{"query-problems", "execute-dql"} {
			t.Run(name+"/"+tool, func(t *testing.T) {
				f.with(func() { f.replies[tool] = tc.reply })
				expect(t, c, preflight.Query{}, preflight.Halt, tc.reason)
				f.with(func() { clear(f.replies) })
				expect(t, c, preflight.Query{}, preflight.None, "")
			})
		}
	}
	f.with(func() {
		f.replies["query-problems"] = result(mcp.CallToolResult{StructuredContent: map[string]any{"records": []any{}}})
	})
	expect(t, c, preflight.Query{}, preflight.None, "")
}

func TestOutageHaltsUntilItEndsAndLeaksNothing(t *testing.T) {
	f := newFake(t)
	c := f.checker(t, preflight.Config{})
	for reason, handler := range map[string]http.HandlerFunc{
		"Unauthorized":        respond(401, "{}"),
		"Too Many Requests":   respond(429, "{}"),
		"Service Unavailable": respond(503, ""),
		"Found":               respond(302, ""),
		"could not say":       respond(200, ""),
		"was closed":          func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		f.with(func() { f.intercept = handler })
		expect(t, c, preflight.Query{}, preflight.Halt, "") // on the open session
		expect(t, c, preflight.Query{}, preflight.Halt, reason)
		expect(t, c, preflight.Query{ReadOnly: true}, preflight.Warn, reason)
		f.with(func() { f.intercept = nil })
		expect(t, c, preflight.Query{}, preflight.None, "")
	}
	f.expireSessions()
	expect(t, c, preflight.Query{}, preflight.None, "")

	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	f.expireSessions()
	stacks := make([]byte, 1<<20)
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		running := string(stacks[:runtime.Stack(stacks, true)])
		if !strings.Contains(running, "go-sdk") && !strings.Contains(running, "sentinel/preflight.") {
			break
		}
		if time.Since(start) > 20*time.Second {
			t.Fatalf("goroutines are left:\n%s", running)
		}
	}
}

func TestTimeoutHalts(t *testing.T) {
	f := newFake(t)
	release := make(chan struct{})
	f.replies["query-problems"] = func(ctx context.Context) (*mcp.CallToolResult, error) {
		<-release
		return recordsReply("[]")(ctx)
	}
	defer close(release)
	expect(t, f.checker(t, preflight.Config{Timeout: 200 * time.Millisecond}), preflight.Query{}, preflight.Halt, "no answer within 200ms")
}

func TestMisconfigurationIsNamed(t *testing.T) {
	f := newFake(t)
	for want, cfg := range map[string]Config{
		"Unauthorized":                          {PlatformToken: "wrong"},
		"it offers execute-dql, query-problems": {PlatformToken: platformToken, DQLTool: "run-dql"},
	} {
		if _, err := f.source(t, cfg).Problems(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q in it", err, want)
		}
	}
}

func TestEventsHaltTheirOwnSubjectInAnotherProcess(t *testing.T) {
	f := newFake(t)
	now := time.Now()
	post := func(events ...preflight.Event) {
		sender := f.checker(t, preflight.Config{})
		for _, e := range events {
			now = now.Add(time.Second)
			e.Time = now
			sender.Report(e)
		}
		if err := sender.Close(); err != nil {
			t.Fatal(err)
		}
	}
	c := f.checker(t, preflight.Config{})
	post(preflight.Event{Kind: preflight.EventInjection, Session: "hijacked", Hash: "abc"},
		preflight.Event{Kind: preflight.EventDrift, Session: "reader", Dataset: "d1"},
		preflight.Event{Kind: preflight.EventInjection},
		preflight.Event{Kind: preflight.EventHalt, Session: "halted"})
	if e := f.events[0]; e.EventType != "CUSTOM_INFO" || e.EntitySelector != `entityId("`+entity+`")` || e.Properties["sentinel.hash"] != "abc" {
		t.Errorf("event %+v", e)
	}
	trains := preflight.Query{Session: "trainer", Datasets: []string{"d1"}}
	expect(t, c, preflight.Query{}, preflight.None, "")
	expect(t, c, preflight.Query{Session: "halted"}, preflight.None, "")
	expect(t, c, preflight.Query{Session: "hijacked"}, preflight.Halt, "injection")
	expect(t, c, trains, preflight.Halt, "poisoned")

	post(preflight.Event{Kind: preflight.EventCleared, Session: "hijacked"}, preflight.Event{Kind: preflight.EventCleared, Dataset: "d1"})
	expect(t, c, preflight.Query{Session: "hijacked"}, preflight.None, "")
	expect(t, c, trains, preflight.None, "")
	expect(t, c, preflight.Query{Session: "reader"}, preflight.Halt, "poisoned")

	post(preflight.Event{Kind: preflight.EventInjection, Session: "hijacked"})
	expect(t, c, preflight.Query{Session: "hijacked"}, preflight.Halt, "injection")
}

// FuzzRecords checks that only an empty list is read as no records.
func FuzzRecords(f *testing.F) {
	f.Add(recordsPrefix + "\n[ ]")
	f.Add(recordsPrefix + `[{"sentinel.kind":"drift","sentinel.time":"2027-01-01T00:00:00Z","sentinel.dataset":"d"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		records, err := readRecords[eventRecord](&mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}})
		if err == nil && len(records) == 0 && strings.Join(strings.Fields(text), "") != "Queryresultrecords:[]" {
			t.Errorf("%q was read as empty", text)
		}
		standing, _ := standingEvents(records)
		for _, p := range standing {
			if p.Session == "" && p.Dataset == "" {
				t.Errorf("%q halts everyone", text)
			}
		}
	})
}
