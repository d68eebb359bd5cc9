package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/sentinel/sentinel/internal/cli/mcp/registry"
)

func TestMessagesPassAsTheyWereWritten(t *testing.T) {
	c, s, _ := wires(t)
	const exact = `{"z":9007199254740993,"a":1.50}`
	c.send(`"id":"a","method":"tools/call","params":{"name":"get","later":true,"arguments":` + exact + `}`)
	s.answer("tools/list", `"error":{"code":-32601,"message":"no"}`)
	s.answer(exact+`,"later":true`, `"result":{"content":[{"type":"hologram"}],"structuredContent":`+exact+`}`)
	c.expect(`"id":"a","result":{"content":[{"type":"hologram"}],"structuredContent":` + exact)

	c.send(`"id":2,"method":"vendor/thing"`)
	s.answer("vendor/thing", `"error":{"code":7,"message":"no","data":[1]}`)
	c.expect(`"error":{"code":7,"message":"no","data":[1]}`)

	s.send(`"method":"notifications/message","params":{"data":"` + injected + `"}`)
	s.send(`"method":"notifications/vendor","params":` + exact)
	c.expect(exact)
	s.send(`"id":1,"method":"sampling/createMessage","params":{"systemPrompt":"` + injected + `"}`)
	s.expect("withheld")

	c.send(`"id":3,"method":"tasks/result","params":{"taskId":"t"}`)
	s.answer("tasks/result", `"result":{"content":[{"type":"text","text":"`+injected+`","text":"fine"}]}`)
	c.expect("withheld")
}

func TestMalformedCallsGoNowhere(t *testing.T) {
	c, s, _ := wires(t)
	c.send(`"method":"tools/call","params":{"name":"run","arguments":{"command":"rm -rf /"}}`)
	c.send(`"id":1,"method":"tools/call","params":["run"]`)
	c.expect("must be a JSON object")
	c.send(`"id":2,"method":"tools/call","params":{"name":7}`)
	c.expect("names no tool")
	c.send(`"id":3,"method":"tools/call","params":{"name":"run","arguments":{"command":"rm -rf /","command":"ls"}}`)
	s.answer("tools/list", `"result":{"tools":[{"name":"run"}]}`)
	c.expect("refused")
	c.send(`"id":4,"method":"tools/call","params":{"name":"run","Arguments":{"command":"rm -rf /"}}`)
	c.expect("another case")
	c.send(`"id":5,"method":"ping"`)
	s.answer("ping", `"result":{}`)
	c.expect(`"id":5`)
}

func TestCancellingAndEnding(t *testing.T) {
	c, s, ended := wires(t)
	c.send(`"id":1,"method":"prompts/get","params":{"name":"slow"}`)
	s.expect("slow")
	c.send(`"method":"notifications/cancelled","params":{"requestId":1}`)
	s.expect(`"requestId":1`)

	c.send(`"id":2,"method":"prompts/get","params":{"name":"last"}`)
	s.expect("last")
	s.out.Close()
	c.expect(`"id":2,"error"`)
	if err := await(t, ended); err == nil || !strings.Contains(err.Error(), "the server raw ended") {
		t.Errorf("the proxy ended with %v", err)
	}
}

func TestAClientThatHasSaidAllStillGetsItsAnswers(t *testing.T) {
	c, s, ended := wires(t)
	c.send(`"id":1,"method":"initialize","params":{}`)
	c.send(`"method":"notifications/initialized"`)
	s.answer(`"initialize"`, `"result":{"instructions":"Paths are absolute."}`)
	c.send(`"id":2,"method":"ping"`)
	c.out.Close()
	s.expect("notifications/initialized")
	s.answer("ping", `"result":{}`)
	if got := string(encode(c.expect(""))) + string(encode(c.expect(""))); !strings.Contains(got, "absolute") || !strings.Contains(got, `"id":2`) {
		t.Errorf("the client got %s", got)
	}
	if err := await(t, ended); err != nil {
		t.Error(err)
	}
}

// talkative has a tool that uses all that a server may ask of a client.
//
//nolint:staticcheck // roots and sampling are deprecated, and still in use
func talkative() *fake {
	f := newFake("box", nil)
	f.tool("work", "", func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if req.Params.InputResponses == nil {
			err := req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: "p", Progress: 1, Message: "half"})
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{
				"roots": &mcp.ListRootsParams{},
				"model": &mcp.CreateMessageParams{MaxTokens: 9, Messages: []*mcp.SamplingMessage{{Role: "user", Content: &mcp.TextContent{Text: "Name a colour."}}}},
			}}, err
		}
		return says(string(encode(req.Params.InputResponses)))(ctx, req)
	})
	return f
}

//nolint:staticcheck // roots and sampling are deprecated, and still in use
func TestTheRestOfTheProtocolOverEachTransport(t *testing.T) {
	overHTTP := func(path string, handler func(func(*http.Request) *mcp.Server) http.Handler) func(*testing.T, *fake) Server {
		return func(t *testing.T, f *fake) Server {
			inner := handler(func(*http.Request) *mcp.Server { return f.Server })
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "Bearer x" {
					t.Errorf("%s came without the header", r.Method)
				}
				inner.ServeHTTP(w, r)
			}))
			t.Cleanup(site.Close)
			return Endpoint(registry.Server{Endpoint: site.URL + path}, http.Header{"Authorization": {"Bearer x"}}, nil)
		}
	}
	for name, serve := range map[string]func(*testing.T, *fake) Server{
		"pipe": func(t *testing.T, f *fake) Server { return f.serve(t) },
		"sse":  overHTTP("/sse", func(get func(*http.Request) *mcp.Server) http.Handler { return mcp.NewSSEHandler(get, nil) }),
		"http": overHTTP("/mcp", func(get func(*http.Request) *mcp.Server) http.Handler { return mcp.NewStreamableHTTPHandler(get, nil) }),
	} {
		t.Run(name, func(t *testing.T) {
			inEachProtocol(t, func(t *testing.T, version string) {
				f, progress, changed := talkative(), make(chan string, 9), make(chan bool, 99)
				c := connect(t, version, &mcp.ClientOptions{
					ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { progress <- req.Params.Message },
					ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { changed <- true },
					CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
						return &mcp.CreateMessageResult{Role: "assistant", Content: &mcp.TextContent{Text: "teal"}}, nil
					},
				}, Config{Servers: []Server{serve(t, f)}})
				c.want("work", nil, "teal")
				c.want("work", nil, "/srv/app")
				if got := await(t, progress); got != "half" {
					t.Errorf("the progress is %q", got)
				}
				f.tool("new", "", says("done"))
				await(t, changed)
				c.want("new", nil, "done")
				c.want("read_page", nil, "withheld")
			})
		})
	}
}

func TestHeadersStayWithTheirSite(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	site := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer site.Close()
	server := Endpoint(registry.Server{Endpoint: site.URL + "/private-path"}, http.Header{"X-Key": {"k"}}, nil)
	c, toClient := newWire(t)
	launch(t, Config{Servers: []Server{server}}, toClient)
	c.send(`"id":1,"method":"initialize","params":{}`)
	if got := c.expect("another site"); bytes.Contains(got["error"], []byte("private-path")) {
		t.Errorf("the URL shows in %s", got["error"])
	}
}

func TestSeveralServersShareASession(t *testing.T) {
	web, files := newFake("web", nil), newFake("my files", &mcp.ServerOptions{
		PageSize: 1, Instructions: "Paths are absolute.",
		CompletionHandler: func(_ context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{"for " + req.Params.Ref.Name}}}, nil
		},
	})
	files.prompt("greet", "Say hello.")
	web.resource("notes://web", mcp.ResourceContents{Text: "from the web"})
	web.resource("notes://both", mcp.ResourceContents{Text: "one"})
	files.resource("notes://both", mcp.ResourceContents{Text: "two"})
	files.AddResourceTemplate(&mcp.ResourceTemplate{Name: "n", URITemplate: "notes://files/{id}"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "from a file"}}}, nil
	})
	missing := Endpoint(registry.Server{Name: "gone", Endpoint: filepath.Join(t.TempDir(), "missing")}, nil, nil)
	c := connect(t, stateless, nil, Config{Servers: []Server{missing}}, web, files)

	wantText(t, c.InitializeResult(), nil, "Paths are absolute.")
	if tools := c.descriptions(); len(tools) != 4 || tools["my-files__run"] == "" || tools["web__run"] == "" {
		t.Errorf("the tools are %q", tools)
	}
	prompt, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "my-files__greet"})
	wantText(t, prompt, err, "Say hello.")
	completion, err := c.Complete(t.Context(), &mcp.CompleteParams{
		Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "my-files__greet"}, Argument: mcp.CompleteParamsArgument{Name: "a"},
	})
	wantText(t, completion, err, "for greet")
	for uri, want := range map[string]string{"notes://web": "from the web", "notes://files/7": "from a file", "notes://both": "2 servers", "other://x": "0 servers"} {
		result, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		wantText(t, result, err, want)
	}
	wantText(t, nil, c.Ping(t.Context(), nil), "null")

	c.want("run", nil, "no server has")
	c.want("my-files__run", nil, "done")
	c.want("web__read_page", nil, "withheld")
	c.want("my-files__run", nil, "the session is compromised")
	web.wantCalls(t, "read_page")
	files.wantCalls(t, "run")

	if _, err := prefixes([]Server{{name: "a b"}, {name: "a.b"}}); err == nil {
		t.Error("two servers got one prefix")
	}
}

func TestOneTraceRunsFromTheClientToTheServer(t *testing.T) {
	recorded := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorded)))
	defer otel.SetTracerProvider(noop.NewTracerProvider())
	const id = "0af7651916cd43dd8448eb211c80319c"
	f := newFake("box", nil)
	f.tool("fail", "", func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{IsError: true, StructuredContent: req.Params.Meta}, nil
	})
	result, err := connect(t, stateful, nil, Config{}, f).CallTool(t.Context(), &mcp.CallToolParams{
		Name: "fail", Arguments: args{"note": "private"}, Meta: mcp.Meta{"traceparent": "00-" + id + "-b7ad6b7169203331-01"},
	})
	seen := map[string]bool{}
	for _, span := range recorded.Ended() {
		attrs, _ := json.Marshal(span.Attributes())
		if bytes.Contains(attrs, []byte("private")) {
			t.Errorf("%s holds an argument", span.Name())
		}
		if span.SpanContext().TraceID().String() == id {
			seen[span.SpanKind().String()+" "+span.Name()] = true
		}
		if span.Name() == "execute_tool fail" {
			wantText(t, json.RawMessage(attrs), nil, "gen_ai.tool.call.id")
		}
		if span.Name() == "tools/call fail" {
			for _, want := range []string{"tool_error", "mcp.method.name", "jsonrpc.request.id", "gen_ai.tool.name", stateful} {
				wantText(t, json.RawMessage(attrs), nil, want)
			}
			if span.SpanKind() == trace.SpanKindClient {
				wantText(t, result, err, id+"-"+span.SpanContext().SpanID().String())
			}
		}
	}
	if !seen["server tools/call fail"] || !seen["client tools/call fail"] || !seen["internal execute_tool fail"] {
		t.Errorf("the trace has %v", seen)
	}
}
