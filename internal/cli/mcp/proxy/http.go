package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// reopenAfter is the wait before a stream is opened again, unless the server names another.
	reopenAfter = time.Second
)

// A site sends one server's requests, and no redirect or SSE endpoint takes its headers elsewhere.
type site struct {
	url    *url.URL
	header http.Header
}

func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != s.url.Scheme || r.URL.Host != s.url.Host {
		return nil, errors.New("the server points to another site; if that is right, give that site's URL")
	}
	r = r.Clone(r.Context())
	maps.Copy(r.Header, s.header)
	return http.DefaultTransport.RoundTrip(r)
}

func (s *site) do(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header = header
	if header.Set("Accept", "text/event-stream"); body != nil {
		header.Set("Accept", "application/json, text/event-stream")
		header.Set("Content-Type", "application/json")
	}
	return (&http.Client{Transport: s}).Do(r)
}

func statusError(r *http.Response) error {
	if r.StatusCode/100 == 2 {
		return nil
	}
	return fmt.Errorf("the server answered HTTP %d %s", r.StatusCode, http.StatusText(r.StatusCode))
}

// withoutURL keeps a URL, which may hold a credential, out of an error.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the request failed: %w", failed.Err)
	}
	return err
}

// readAnswer passes on the messages in a response, whatever its status: an error's code may come
// with 400. Any reply among them is to the call with the given id. last is where a stream broke off.
func readAnswer(r *http.Response, from *peer, id jsonrpc.ID) (answered bool, last event) {
	defer r.Body.Close()
	switch kind := strings.ToLower(r.Header.Get("Content-Type")); {
	case strings.HasPrefix(kind, "text/event-stream"):
		eachEvent(r.Body, func(e event) {
			if last = (event{id: e.id, retry: e.retry}); e.isMessage() && from.receive(e.data, id) {
				answered = true
			}
		})
	case !strings.HasPrefix(kind, "text/html"):
		body, _ := io.ReadAll(io.LimitReader(r.Body, 2*maxMessage)) // one that is cut short is not valid
		answered = from.receive(body, id)
	}
	return answered, last
}

// A streamable is a connection by streamable HTTP. A request that fails leaves the others alone.
type streamable struct {
	*site
	stop   context.CancelFunc
	closed context.Context

	session  atomic.Pointer[httpSession]
	renewing sync.Mutex
}

// An httpSession is what a handshake has settled. A server need not give it an id.
type httpSession struct {
	greeting    message
	id, version string
}

func (s *httpSession) header() http.Header {
	header := http.Header{}
	for name, text := range map[string]string{sessionHeader: s.id, versionHeader: s.version} {
		if text != "" {
			header.Set(name, text)
		}
	}
	return header
}

func newStreamable(s *site) *streamable {
	c := &streamable{site: s}
	c.closed, c.stop = context.WithCancel(context.Background())
	c.session.Store(&httpSession{})
	return c
}

func (c *streamable) read(*peer) error {
	<-c.closed.Done()
	return nil
}

func (c *streamable) write(ctx context.Context, to *peer, m message) error {
	session := c.session.Load()
	if m.method == "initialize" {
		session = &httpSession{greeting: m}
	}
	response, err := c.post(ctx, session, m)
	if err == nil && response.StatusCode == http.StatusNotFound && session.id != "" && m.isCall() {
		// The server has forgotten the session, and so has not run the call.
		response.Body.Close()
		if session, err = c.renew(ctx, to, session); err == nil {
			response, err = c.post(ctx, session, m)
		}
	}
	switch {
	case err != nil:
		return err
	case !m.isCall():
		return errors.Join(statusError(response), response.Body.Close())
	case m.method == "initialize" && statusError(response) == nil:
		session.id = response.Header.Get(sessionHeader)
		c.session.Store(session)
	}
	// A server may close a call's stream, and go on with it for a client that names the last event.
	for before := ""; ; {
		answered, last := readAnswer(response, to, m.id)
		if answered {
			return nil
		} else if last.id == "" || last.id == before {
			return cmp.Or(statusError(response), errors.New("the server's response held no answer"))
		}
		if response, err = c.reopen(ctx, session, last); err != nil { //nolint:bodyclose // readAnswer closes it
			return err
		}
		before = last.id
	}
}

func (c *streamable) post(ctx context.Context, session *httpSession, m message) (*http.Response, error) {
	header := session.header()
	if req := (request{params: fieldsOf(m.body)}); m.method != "" && req.stateless() {
		header.Set(versionHeader, req.version())
		header.Set("Mcp-Method", m.method)
		if key, ok := subjectKey(m.method); ok {
			header.Set("Mcp-Name", get[string](req.params, key))
		}
	}
	return c.do(ctx, http.MethodPost, c.url, header, m.line())
}

// reopen waits as long as the server has asked, and then gets the events after the last one.
func (c *streamable) reopen(ctx context.Context, session *httpSession, last event) (*http.Response, error) {
	select {
	case <-ctx.Done():
	case <-time.After(cmp.Or(last.retry, reopenAfter)):
	}
	header := session.header()
	if last.id != "" {
		header.Set("Last-Event-ID", last.id)
	}
	return c.do(ctx, http.MethodGet, c.url, header, nil)
}

// renew repeats the client's handshake, which the client can't know to do.
func (c *streamable) renew(ctx context.Context, with *peer, lost *httpSession) (*httpSession, error) {
	c.renewing.Lock()
	defer c.renewing.Unlock()
	if now := c.session.Load(); now != lost {
		return now, nil
	}
	if _, err := with.call(ctx, message{method: "initialize", body: lost.greeting.body}); err != nil {
		return nil, fmt.Errorf("the server has forgotten the session, and starts no other: %w", err)
	}
	c.agree(with, lost.version)
	with.tell(ctx, message{method: "notifications/initialized"})
	with.handle(message{method: toolsChanged}) // it may be another release of the server
	return c.session.Load(), nil
}

// agree names the protocol version from now on, and listens for what the server sends outside any call.
func (c *streamable) agree(with *peer, version string) {
	session := *c.session.Load()
	session.version = version
	c.session.Store(&session)
	go func() {
		for last := (event{retry: 1}); c.closed.Err() == nil && c.session.Load() == &session; {
			response, err := c.reopen(c.closed, &session, last)
			if last.retry = 0; err != nil {
				continue
			}
			if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
				_, last = readAnswer(response, with, jsonrpc.ID{})
			} else if response.Body.Close(); response.StatusCode < http.StatusInternalServerError {
				return // a server need not offer the stream
			}
		}
	}()
}

func (c *streamable) close() error {
	c.stop()
	if session := c.session.Swap(&httpSession{}); session.id != "" {
		ctx, cancel := context.WithTimeout(context.Background(), stopWithin)
		defer cancel()
		if response, err := c.do(ctx, http.MethodDelete, c.url, session.header(), nil); err == nil {
			response.Body.Close()
		}
	}
	return nil
}
