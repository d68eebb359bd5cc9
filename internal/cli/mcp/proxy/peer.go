package proxy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel/internal/secrets"
)

const (
	maxInFlight = 1024
	// farewell bounds the wait for what is under way when a side hangs up.
	farewell = 5 * time.Second
)

var errHungUp = errors.New("the connection has ended")

// A peer is the client or a server, as the other end of a JSON-RPC connection.
type peer struct {
	conn mcp.Connection
	// answer runs concurrently for each of the peer's requests, and notice in turn for each notification.
	answer func(context.Context, *jsonrpc.Request) (json.RawMessage, error)
	notice func(context.Context, *jsonrpc.Request)

	gone chan struct{} // closed when nothing more can be read
	end  error         // why, once it is

	mu        sync.Mutex
	awaited   map[jsonrpc.ID]chan *jsonrpc.Response
	answering map[jsonrpc.ID]context.CancelFunc
	answers   sync.WaitGroup
	drained   bool
}

func newPeer(conn mcp.Connection) *peer {
	return &peer{
		conn: conn, gone: make(chan struct{}),
		awaited: map[jsonrpc.ID]chan *jsonrpc.Response{}, answering: map[jsonrpc.ID]context.CancelFunc{},
	}
}

// read takes the peer's messages until there are no more, and returns why.
func (p *peer) read(ctx context.Context) error {
	defer close(p.gone)
	var handshake <-chan struct{}
	for {
		msg, err := p.conn.Read(ctx)
		if err != nil {
			if p.end = errHungUp; !errors.Is(err, io.EOF) {
				p.end = fmt.Errorf("%w: %s", errHungUp, withoutURL(err).Error())
			}
			return err
		}
		req, isRequest := msg.(*jsonrpc.Request)
		if isRequest && handshake != nil {
			<-handshake // nothing may overtake it
		}
		if done := p.receive(ctx, msg); isRequest && req.Method == "initialize" {
			handshake = done
		}
	}
}

// receive handles one message. If that goes on in the background, done is closed at its end.
func (p *peer) receive(ctx context.Context, msg jsonrpc.Message) (done <-chan struct{}) {
	switch msg := msg.(type) {
	case *jsonrpc.Response:
		p.mu.Lock()
		defer p.mu.Unlock()
		if waiter, ok := p.awaited[msg.ID]; ok {
			delete(p.awaited, msg.ID)
			waiter <- msg
		}
	case *jsonrpc.Request:
		switch {
		case msg.IsCall():
			return p.start(ctx, msg)
		case msg.Method == "notifications/cancelled":
			p.cancel(msg.Params)
		default:
			p.notice(ctx, msg)
		}
	}
	return nil
}

func (p *peer) start(ctx context.Context, req *jsonrpc.Request) <-chan struct{} {
	p.mu.Lock()
	_, repeated := p.answering[req.ID]
	if repeated || p.drained || len(p.answering) >= maxInFlight {
		p.mu.Unlock()
		p.reply(ctx, req.ID, nil, failure(jsonrpc.CodeInvalidRequest, "the id is in use, or the limit of %d requests at once is reached", maxInFlight))
		return nil
	}
	defer p.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	p.answering[req.ID] = cancel
	p.answers.Go(func() {
		defer cancel()
		result, err := p.answer(ctx, req)
		p.mu.Lock()
		delete(p.answering, req.ID)
		p.mu.Unlock()
		if ctx.Err() == nil { // a cancelled request gets no answer
			p.reply(context.WithoutCancel(ctx), req.ID, result, err)
		}
	})
	return ctx.Done()
}

func (p *peer) reply(ctx context.Context, id jsonrpc.ID, result json.RawMessage, err error) {
	response := &jsonrpc.Response{ID: id, Result: result}
	if wire, ok := errors.AsType[*jsonrpc.Error](err); ok {
		response.Result, response.Error = nil, wire
	} else if err != nil {
		response.Result, response.Error = nil, failure(jsonrpc.CodeInternalError, "%s", secrets.Mask(err.Error()))
	}
	_ = p.conn.Write(ctx, response) // read reports a broken connection
}

func (p *peer) cancel(raw json.RawMessage) {
	params, _ := readObject(raw) // a notification can't be told of an error
	id, _ := jsonrpc.MakeID(get[any](params, "requestId"))
	p.mu.Lock()
	defer p.mu.Unlock()
	if cancel, ok := p.answering[id]; ok {
		cancel()
	}
}

// drain takes no more requests, and waits a little for those under way to be answered.
func (p *peer) drain() {
	p.mu.Lock()
	p.drained = true
	p.mu.Unlock()
	done := make(chan struct{})
	go func() { p.answers.Wait(); close(done) }()
	select {
	case <-done:
	case <-time.After(farewell):
	}
}

// call sends a request and waits for its answer. Where id is not valid, it makes one.
// Only an error that the peer itself answered with is a *jsonrpc.Error.
func (p *peer) call(ctx context.Context, id jsonrpc.ID, method string, params json.RawMessage) (json.RawMessage, error) {
	if !id.IsValid() {
		id, _ = jsonrpc.MakeID("sentinel-" + rand.Text()) // a string is always valid
	}
	answered := make(chan *jsonrpc.Response, 1)
	p.mu.Lock()
	p.awaited[id] = answered
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.awaited, id)
	}()

	if err := p.conn.Write(ctx, &jsonrpc.Request{ID: id, Method: method, Params: params}); err != nil && ctx.Err() == nil {
		return nil, errors.New(withoutURL(err).Error())
	}
	select {
	case response := <-answered:
		return response.Result, response.Error
	case <-ctx.Done():
		p.notify(context.WithoutCancel(ctx), "notifications/cancelled", encode(map[string]any{"requestId": id.Raw()}))
		return nil, context.Cause(ctx)
	case <-p.gone:
	}
	select {
	case response := <-answered: // its last words
		return response.Result, response.Error
	default:
		return nil, p.end
	}
}

func (p *peer) notify(ctx context.Context, method string, params json.RawMessage) {
	ctx, cancel := context.WithTimeout(ctx, farewell)
	defer cancel()
	_ = p.conn.Write(ctx, &jsonrpc.Request{Method: method, Params: params}) // read reports a broken connection
}

// withoutURL keeps a URL, which may hold a credential, out of an error.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the request failed: %w", failed.Err)
	}
	return err
}
