// Package proxy stands between an MCP client and its servers. It relays messages as they were
// written, so that what it does not know still passes, and has the root package judge the
// calls and inspect what comes back.
//
// proxy.go sends each message on its way; gate.go, ask.go and screen.go decide; tools.go and pins.go
// watch the tools' definitions; several.go makes many servers look like one; and peer.go speaks
// JSON-RPC over pipe.go, http.go or sse.go.
package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/cli/mcp/spans"
	"github.com/sentinel/sentinel/internal/secrets"
)

// maxNoise bounds what is logged of a line that is no message.
const maxNoise = 2 << 10

// Config describes a proxy.
type Config struct {
	// Sentinel must have [Approve] as its approver.
	Sentinel *sentinel.Sentinel
	Servers  []Server
	Pins     Pins
	// Task and Session describe the one session that the servers share. MCP does not carry the user's words.
	Task    string
	Session []sentinel.SessionOption
	// SessionID names that session. If it is empty, proxies with the same Setup and client share one.
	SessionID string
	Setup     []string
	// Inbox settles a Review where the client can't ask the person. If it is nil, the call is refused.
	Inbox sentinel.Approver
	// Log is [slog.Default] if nil.
	Log *slog.Logger
}

type proxy struct {
	Config
	client    *peer
	upstreams []*upstream
	// aside returns the context of a second session, which takes the blame for what is withheld before any call.
	aside            func() context.Context
	questions        *questions
	hello            atomic.Pointer[handshake] // nil for newer clients, which make none
	incoming, onward spans.Side
}

// A handshake holds the client's capabilities and the protocol version that was agreed.
type handshake struct {
	capabilities object
	version      string
}

// An upstream is a server that is connected.
type upstream struct {
	Server
	*peer
	prefix string // before its tools' and prompts' names; empty for a lone server

	known sync.Mutex
	tools map[string]standing
	uris  map[string]struct{} // of its resources and their templates, among several servers
}

// Run connects the servers and serves the client on in and out, until that hangs up, ctx ends or no server is left.
func Run(ctx context.Context, cfg Config, in io.Reader, out io.Writer) (err error) {
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	p := &proxy{Config: cfg, questions: newQuestions(), incoming: spans.Server(), onward: spans.Client()}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p.aside = sync.OnceValue(func() context.Context { return p.openSession(ctx, p.sessionID("")+"-withheld", "") })

	defer p.incoming.StartSession(spans.Pipe)()
	p.client = newPeer(&pipe{in: in, out: out})
	p.client.answer, p.client.notice, p.client.contextOf = p.answerClient, p.noticeClient, p.inSession(ctx)
	p.client.noise = func(line []byte) {
		m, _ := readMessage(line) // for its id, if it has one
		if m.err = failure(jsonrpc.CodeParseError, "the line is not valid JSON"); json.Valid(line) {
			m.err = failure(jsonrpc.CodeInvalidRequest, "the line is no JSON-RPC message")
		}
		p.client.tell(ctx, message{id: m.id, err: m.err})
	}
	defer p.each(func(_ int, u *upstream) { _ = u.conn.close() }) // how a server takes its leave changes nothing
	if err := p.connect(ctx); err != nil {
		return err
	}

	ended := make(chan error, 2)
	go func() { ended <- p.readServers(ctx) }()
	go func() { ended <- p.client.read() }()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		err = nil
	}
	p.client.drain()
	stop()
	return err
}

// connect starts the servers. One that fails is left out, unless none is left.
func (p *proxy) connect(ctx context.Context) error {
	prefixes, err := prefixes(p.Servers)
	if err != nil {
		return err
	}
	var failures []error
	for i, server := range p.Servers {
		conn, err := server.connect()
		if err != nil {
			failures = append(failures, fmt.Errorf("connect to %s: %w", server.name, err))
			continue
		}
		u := &upstream{Server: server, peer: newPeer(conn), prefix: prefixes[i], tools: map[string]standing{}, uris: map[string]struct{}{}}
		u.answer = func(ctx context.Context, m message) (json.RawMessage, error) { return p.answerServer(ctx, u, m) }
		u.notice = func(ctx context.Context, m message) { p.noticeServer(ctx, u, m) }
		u.contextOf = func(message) context.Context { return ctx }
		u.noise = func(line []byte) {
			text, _ := value.Show(string(line), maxNoise, secrets.Mask)
			p.Log.Info("sentinel: a server wrote what is no message", "server", u.name, "text", text)
		}
		p.upstreams = append(p.upstreams, u)
	}
	if len(p.upstreams) == 0 {
		return errors.Join(failures...)
	}
	for _, err := range failures {
		p.warn("a server is left out", err)
	}
	return nil
}

// readServers returns when the last server has ended.
func (p *proxy) readServers(ctx context.Context) error {
	ends := make([]error, len(p.upstreams))
	p.each(func(i int, u *upstream) {
		defer p.onward.StartSession(u.network)()
		err := cmp.Or(u.read(), u.conn.close(), errHungUp)
		ends[i] = fmt.Errorf("the server %s ended: %w", u.name, err)
		if p.several() && ctx.Err() == nil {
			p.warn("a server is left out", ends[i])
		}
	})
	return errors.Join(ends...)
}

// each runs do for all the servers at once, and waits.
func (p *proxy) each(do func(int, *upstream)) {
	var wg sync.WaitGroup
	for i, u := range p.upstreams {
		wg.Go(func() { do(i, u) })
	}
	wg.Wait()
}

func (p *proxy) warn(what string, err error) {
	p.Log.Warn("sentinel: "+what, "cause", secrets.Mask(err.Error()))
}

// A request is one of the client's.
type request struct {
	id     jsonrpc.ID
	method string
	params object
}

func (r request) version() string {
	return get[string](get[object](r.params, "_meta"), mcp.MetaKeyProtocolVersion)
}

// stateless reports whether a request is of a protocol in which each describes its own client.
func (r request) stateless() bool { return r.version() >= "2026-07-28" }

func (p *proxy) answerClient(ctx context.Context, m message) (result json.RawMessage, err error) {
	params, err := readObject(m.body)
	if err != nil {
		return nil, err
	}
	req := request{m.id, m.method, params}
	ctx, end := p.incoming.Start(spans.Join(ctx, get[map[string]any](params, "_meta")), p.describe(req, spans.Pipe))
	defer func() { end(outcome(result, err)) }()

	if kind, ok := listingOf(req.method); ok {
		return p.list(ctx, kind, req)
	}
	switch {
	case req.method == "initialize":
		return p.initialize(ctx, req)
	case p.several() && (req.method == "ping" || req.method == "logging/setLevel"):
		// A server that lacks the method is no reason to fail the others.
		p.each(func(_ int, u *upstream) { _, _ = p.send(ctx, u, req) })
		return encode(object{}), nil
	}
	u, req, err := p.route(ctx, req)
	if err != nil {
		return nil, err
	}
	if _, ok := subjectKey(req.method); ok {
		return p.gate(ctx, u, req)
	}
	switch req.method {
	case "server/discover":
		greeting, err := p.greetingOf(ctx, u, req)
		return encode(greeting), err
	case "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe", "subscriptions/listen", "completion/complete":
		if result, err = p.sendScreened(ctx, u, req); err != nil {
			return nil, err
		}
		return p.screen(u, req.method, result)
	}
	// Any other answer, such as that of tasks/result, may be a tool's result.
	return p.sendInspected(ctx, u, req, req.method, nil)
}

func (p *proxy) noticeClient(ctx context.Context, m message) {
	// A lax server might run a call that has no id.
	if strings.HasPrefix(m.method, "notifications/") {
		p.each(func(_ int, u *upstream) { u.tell(ctx, m) })
	}
}

// answerServer passes on a server's own request, such as for sampling, roots or the person's input.
func (p *proxy) answerServer(ctx context.Context, u *upstream, m message) (json.RawMessage, error) {
	params, err := p.screen(u, m.method, m.body)
	if err != nil {
		return nil, err
	}
	return p.client.call(ctx, message{method: m.method, body: params})
}

func (p *proxy) noticeServer(ctx context.Context, u *upstream, m message) {
	if m.method == toolsChanged {
		u.doubtTools()
	}
	if params, err := p.screen(u, m.method, m.body); err == nil {
		// Unlike tell, this waits for a slow client, which then holds back the server and misses nothing.
		_ = p.client.conn.write(ctx, p.client, message{method: m.method, body: params})
	}
}

// send passes a request on to a server.
func (p *proxy) send(ctx context.Context, u *upstream, req request) (json.RawMessage, error) {
	ctx, end := p.onward.Start(ctx, p.describe(req, u.network))
	for key, text := range spans.Carry(ctx) {
		req.params = req.params.with("_meta", get[object](req.params, "_meta").with(key, text))
	}
	var params json.RawMessage
	if req.params != nil {
		params = encode(req.params)
	}
	result, err := u.call(ctx, message{id: req.id, method: req.method, body: params})
	end(outcome(result, err))
	return result, err
}

func (p *proxy) describe(req request, transport spans.Transport) spans.Request {
	r := spans.Request{Method: req.method, Target: get[string](req.params, "name"), Transport: transport}
	if hello := p.hello.Load(); hello != nil {
		r.Version = hello.version
	} else {
		r.Version = req.version()
	}
	if req.id.IsValid() {
		r.ID = fmt.Sprint(req.id.Raw())
	}
	return r
}

// outcome returns the error that a request's span shows.
func outcome(result json.RawMessage, err error) error {
	if err == nil && get[bool](fieldsOf(result), "isError") {
		return spans.ErrTool
	}
	return err
}
