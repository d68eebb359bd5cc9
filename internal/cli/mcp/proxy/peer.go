package proxy

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	maxInFlight = 1024
	// farewell bounds the wait for what is under way when a side hangs up.
	farewell = 5 * time.Second
	// grace is how long a call may still be answered once a reply without an id seems to be its own.
	grace = 2 * time.Second
)

var errHungUp = errors.New("the connection has ended")

// A connection carries messages to a peer, and gives what comes back to that peer's receive.
type connection interface {
	// read returns when nothing more can come.
	read(from *peer) error
	// write may last as long as the call that it sends. An error then counts only if no answer has come.
	write(ctx context.Context, to *peer, m message) error
	close() error
}

// A peer is the client or a server, as the other end of a JSON-RPC connection.
type peer struct {
	conn connection
	// answer runs concurrently for each of the peer's requests, and notice in turn for each
	// notification. Both get a context from contextOf.
	answer    func(context.Context, message) (json.RawMessage, error)
	notice    func(context.Context, message)
	contextOf func(message) context.Context
	// noise takes a line that is no message.
	noise func([]byte)

	gone chan struct{} // closed when nothing more can be read
	end  error         // why, once it is, unless the peer hung up

	mu        sync.Mutex
	awaited   map[jsonrpc.ID]*waiter
	strays    []error // for each reply that named no call
	answering map[jsonrpc.ID]context.CancelFunc
	answers   sync.WaitGroup
	handshake <-chan struct{}
	drained   bool
}

// A waiter is a call that has no answer yet.
type waiter struct {
	answer  chan message
	lasting bool // it is answered only when it is over, as a subscription is
	suspect bool // a stray reply came while it waited
}

func newPeer(conn connection) *peer {
	return &peer{
		conn: conn, gone: make(chan struct{}),
		awaited: map[jsonrpc.ID]*waiter{}, answering: map[jsonrpc.ID]context.CancelFunc{},
	}
}

// read takes the peer's messages until there are no more. The error is nil if it hung up.
func (p *peer) read() error {
	defer close(p.gone)
	p.end = withoutURL(p.conn.read(p))
	return p.end
}

// hungUp is the error of a call to a peer that is gone.
func (p *peer) hungUp() error {
	if p.end != nil {
		return fmt.Errorf("%w: %w", errHungUp, p.end)
	}
	return errHungUp
}

// receive handles a line, an event or a body, and reports whether it held a reply. Nothing in it can
// end the connection. Where the transport knows which call a reply is to, that is answers.
func (p *peer) receive(data []byte, answers jsonrpc.ID) (replied bool) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	var batch []json.RawMessage
	if !bytes.HasPrefix(data, []byte("[")) || json.Unmarshal(data, &batch) != nil || len(batch) > maxInFlight {
		batch = []json.RawMessage{data}
	}
	for _, data := range batch {
		switch m, ok := readMessage(data); {
		case len(data) == 0:
		case !ok, m.method != "" && m.err != nil && !m.id.IsValid():
			p.noise(data)
		case m.method != "":
			p.handle(m)
		default:
			if replied = true; answers.IsValid() {
				m.id = answers
			}
			p.deliver(m)
		}
	}
	return replied
}

func (p *peer) handle(m message) {
	p.mu.Lock()
	handshake := p.handshake
	p.mu.Unlock()
	if handshake != nil {
		<-handshake // nothing may overtake it
	}
	switch {
	case m.err != nil:
		p.tell(context.Background(), message{id: m.id, err: m.err})
	case m.id.IsValid():
		p.start(p.contextOf(m), m)
	case m.method == "notifications/cancelled":
		p.mu.Lock()
		defer p.mu.Unlock()
		if cancel, ok := p.answering[idIn(fieldsOf(m.body), "requestId")]; ok {
			cancel()
		}
	default:
		p.notice(p.contextOf(m), m)
	}
}

func (p *peer) start(ctx context.Context, req message) {
	p.mu.Lock()
	_, repeated := p.answering[req.id]
	if repeated || p.drained || len(p.answering) >= maxInFlight {
		p.mu.Unlock()
		p.tell(ctx, message{id: req.id, err: failure(jsonrpc.CodeInvalidRequest, "the id is in use, or the limit of %d requests at once is reached", maxInFlight)})
		return
	}
	defer p.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	if p.answering[req.id] = cancel; req.method == "initialize" {
		p.handshake = ctx.Done()
	}
	p.answers.Go(func() {
		defer cancel()
		result, err := p.answer(ctx, req)
		p.mu.Lock()
		delete(p.answering, req.id)
		p.mu.Unlock()
		if ctx.Err() == nil { // a cancelled request gets no answer
			_ = p.conn.write(context.WithoutCancel(ctx), p, message{id: req.id, body: result, err: err}) // read reports a broken connection
		}
	})
}

// deliver gives a reply to its call.
func (p *peer) deliver(reply message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w, ok := p.awaited[reply.id]; ok {
		delete(p.awaited, reply.id)
		w.answer <- reply
	} else if !reply.id.IsValid() && len(p.strays) < len(p.awaited) {
		if reply.err == nil {
			reply.err = errors.New("a reply came without an id")
		}
		p.strays = append(p.strays, reply.err)
		for _, w := range p.awaited {
			w.suspect = !w.lasting
		}
		time.AfterFunc(grace, p.placeStrays)
	}
}

// placeStrays fails the calls that the replies without an id must have been for: those that are left when
// the others have had their answers. If none is left, the peer was answering a notification.
func (p *peer) placeStrays() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var suspects []jsonrpc.ID
	for id, w := range p.awaited {
		if w.suspect {
			suspects = append(suspects, id)
		}
	}
	if len(suspects) > len(p.strays) {
		time.AfterFunc(grace, p.placeStrays)
		return
	}
	for i, id := range suspects {
		p.awaited[id].answer <- message{err: p.strays[i]}
		delete(p.awaited, id)
	}
	p.strays = nil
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

// call sends a request and waits for its answer. Where the id is not valid, it makes one.
func (p *peer) call(ctx context.Context, req message) (json.RawMessage, error) {
	if !req.id.IsValid() {
		req.id, _ = jsonrpc.MakeID("sentinel-" + rand.Text()) // a string is always valid
	}
	w := &waiter{answer: make(chan message, 1), lasting: req.method == "subscriptions/listen"}
	p.mu.Lock()
	p.awaited[req.id] = w
	p.mu.Unlock()
	// The write outlives an answer a little, so that an HTTP stream can end and its connection be used again.
	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		time.AfterFunc(grace, stopWriting)
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.awaited, req.id)
	}()

	failed := make(chan error, 1)
	go func() {
		if err := p.conn.write(writing, p, req); err != nil {
			failed <- withoutURL(err)
		}
	}()
	var err error
	select {
	case reply := <-w.answer:
		return reply.body, reply.err
	case <-ctx.Done():
		stopWriting()
		p.tell(context.WithoutCancel(ctx), message{method: "notifications/cancelled", body: encode(map[string]any{"requestId": req.id.Raw()})})
		return nil, context.Cause(ctx)
	case <-p.gone:
		err = p.hungUp()
	case err = <-failed:
	}
	select {
	case reply := <-w.answer: // its last words
		return reply.body, reply.err
	default:
		return nil, err
	}
}

// tell sends what gets no answer. A peer that takes nothing holds up the others only for a while.
func (p *peer) tell(ctx context.Context, m message) {
	ctx, cancel := context.WithTimeout(ctx, farewell)
	go func() {
		defer cancel()
		_ = p.conn.write(ctx, p, m) // read reports a broken connection
	}()
	<-ctx.Done()
}
