// Package proxy stands between an MCP client and its servers. It relays messages as they were
// written, so that what it does not know still passes, and has the root package judge the
// calls and inspect what comes back.
//
// proxy.go sends each message on its way, gate.go and ask.go decide, tools.go and pins.go watch
// the tools' definitions, and several.go makes many servers look like one.
package proxy

import (
	"bytes"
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
	"github.com/sentinel/sentinel/internal/cli/mcp/spans"
	"github.com/sentinel/sentinel/internal/secrets"
)

// Config describes a proxy.
type Config struct {
	// Sentinel must have [Approve] as its approver.
	Sentinel *sentinel.Sentinel
	Servers  []Server
	Pins     Pins
	// Task and Session describe the one session that the servers share. MCP does not carry the user's words.
	Task    string
	Session []sentinel.SessionOption
	// Inbox settles a Review where the client can't ask the person. If it is nil, the call is refused.
	Inbox sentinel.Approver
	// Log is [slog.Default] if nil.
	Log *slog.Logger
}

type proxy struct {
	Config
	client    *peer
	upstreams []*upstream
	session   *sentinel.Session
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
	// agreed is told the protocol version of the handshake.
	agreed func(version string)

	known sync.Mutex
	tools map[string]standing
	uris  map[string]struct{} // of its resources and their templates, among several servers
}

// Run connects the servers and serves one client, until that hangs up, ctx ends or no server is left.
func Run(ctx context.Context, cfg Config, client mcp.Transport) error {
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	p := &proxy{Config: cfg, questions: newQuestions(), incoming: spans.Server(), onward: spans.Client()}
	outside, stop := context.WithCancel(ctx)
	defer stop()
	ctx, p.session = cfg.Sentinel.NewSession(outside, cfg.Task, cfg.Session...)
	p.aside = sync.OnceValue(func() context.Context {
		ctx, _ := cfg.Sentinel.NewSession(outside, "", sentinel.SessionID(p.session.ID()+"-withheld"), sentinel.AgentName(p.session.Agent()))
		return ctx
	})

	conn, err := client.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer p.incoming.StartSession(spans.Pipe)()
	p.client = newPeer(conn)
	p.client.answer, p.client.notice = p.answerClient, p.noticeClient
	defer p.disconnect()
	if err := p.connect(ctx); err != nil {
		return err
	}

	ended := make(chan error, 2)
	go func() { ended <- p.readServers(ctx) }()
	go func() {
		if err := p.client.read(ctx); !errors.Is(err, io.EOF) {
			ended <- fmt.Errorf("read a JSON-RPC message of up to %d MiB from the client: %w", MaxMessage>>20, err)
		} else {
			ended <- nil
		}
	}()
	if err = <-ended; ctx.Err() != nil {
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
		conn, err := server.connect(ctx)
		if err != nil {
			failures = append(failures, fmt.Errorf("connect to %s: %w", server.Name, err))
			continue
		}
		u := &upstream{Server: server, peer: newPeer(conn), prefix: prefixes[i], tools: map[string]standing{}, uris: map[string]struct{}{}}
		u.answer = func(ctx context.Context, req *jsonrpc.Request) (json.RawMessage, error) {
			return p.answerServer(ctx, u, req)
		}
		u.notice = func(ctx context.Context, req *jsonrpc.Request) { p.noticeServer(ctx, u, req) }
		var once sync.Once
		u.agreed = func(version string) {
			if t, ok := server.Transport.(streamable); ok {
				once.Do(func() { t.follow(ctx, u.peer, version) })
			}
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

func (p *proxy) disconnect() {
	p.each(func(_ int, u *upstream) { _ = u.conn.Close() }) // how a server takes its leave changes nothing
}

// readServers returns when the last server has ended.
func (p *proxy) readServers(ctx context.Context) error {
	ends := make([]error, len(p.upstreams))
	p.each(func(i int, u *upstream) {
		defer p.onward.StartSession(u.network())()
		err := u.read(ctx)
		if exit := u.conn.Close(); errors.Is(err, io.EOF) {
			err = cmp.Or(exit, errHungUp)
		}
		ends[i] = fmt.Errorf("the server %s ended: %w", u.Name, withoutURL(err))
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

func (p *proxy) answerClient(ctx context.Context, wire *jsonrpc.Request) (result json.RawMessage, err error) {
	params, err := readObject(wire.Params)
	if err != nil {
		return nil, err
	}
	req := request{wire.ID, wire.Method, params}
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
	switch req.method {
	case "tools/call", "resources/read", "prompts/get":
		return p.gate(ctx, u, req)
	case "server/discover":
		result, err := p.sendScreened(ctx, u, req)
		if err != nil {
			return nil, err
		}
		greeting, err := p.vetGreeting(u, result)
		return encode(greeting), err
	case "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe", "subscriptions/listen", "completion/complete":
		result, err := p.sendScreened(ctx, u, req)
		return result, cmp.Or(err, p.screen(u, req.method, "", result))
	}
	// Any other answer, such as that of tasks/result, may be a tool's result.
	result, err = p.send(ctx, u, req)
	return p.inspect(ctx, req, req.method, nil, result, err)
}

func (p *proxy) noticeClient(ctx context.Context, wire *jsonrpc.Request) {
	// A lax server might run a call that has no id.
	if strings.HasPrefix(wire.Method, "notifications/") {
		p.each(func(_ int, u *upstream) { u.notify(ctx, wire.Method, wire.Params) })
	}
}

// answerServer passes on a server's own request, such as for sampling, roots or the person's input.
func (p *proxy) answerServer(ctx context.Context, u *upstream, wire *jsonrpc.Request) (json.RawMessage, error) {
	if err := p.screen(u, wire.Method, "", wire.Params); err != nil {
		return nil, err
	}
	return p.client.call(ctx, jsonrpc.ID{}, wire.Method, wire.Params)
}

func (p *proxy) noticeServer(ctx context.Context, u *upstream, wire *jsonrpc.Request) {
	if wire.Method == toolsChanged {
		u.doubtTools()
	}
	if p.screen(u, wire.Method, "", wire.Params) == nil {
		p.client.notify(ctx, wire.Method, wire.Params)
	}
}

// send passes a request on to a server.
func (p *proxy) send(ctx context.Context, u *upstream, req request) (json.RawMessage, error) {
	ctx, end := p.onward.Start(ctx, p.describe(req, u.network()))
	for key, text := range spans.Carry(ctx) {
		req.params = req.params.with("_meta", get[object](req.params, "_meta").with(key, text))
	}
	var params json.RawMessage
	if req.params != nil {
		params = encode(req.params)
	}
	result, err := u.call(ctx, req.id, req.method, params)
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
	// A result may be long, and few have the flag.
	if err == nil && bytes.Contains(result, []byte(`"isError"`)) {
		if o, _ := readObject(result); get[bool](o, "isError") {
			return spans.ErrTool
		}
	}
	return err
}
