package proxy

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// An event is a server-sent one. Its id and retry are the latest that the stream has given.
type event struct {
	name, id string
	retry    time.Duration
	data     []byte
}

func (e event) isMessage() bool { return e.name == "" || e.name == "message" }

// eachEvent reads a stream until it ends or breaks.
func eachEvent(r io.Reader, take func(event)) {
	var e event
	_ = eachLine(r, func(line []byte) { // the caller sees what is missing
		field, text, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(":"))
		switch text = bytes.TrimPrefix(text, []byte(" ")); string(field) {
		case "event":
			e.name = string(text)
		case "id":
			e.id = string(text)
		case "retry":
			milliseconds, _ := strconv.ParseUint(string(text), 10, 16) // at most about a minute
			e.retry = time.Duration(milliseconds) * time.Millisecond
		case "data":
			if len(e.data) <= 2*maxMessage {
				e.data = append(append(e.data, text...), '\n')
			}
		case "":
			if len(line) > 0 && line[0] != ':' { // neither the stream's end nor a comment
				take(e)
				e.name, e.data = "", nil
			}
		}
	})
}

// An sse is a connection by MCP's older HTTP transport: one stream, whose first event says where to post.
type sse struct {
	*site
	stop   context.CancelFunc
	closed context.Context

	ready  chan struct{} // closed once postTo is set
	postTo *url.URL
}

func newSSE(s *site) *sse {
	c := &sse{site: s, ready: make(chan struct{})}
	c.closed, c.stop = context.WithCancel(context.Background())
	return c
}

func (c *sse) read(from *peer) error {
	response, err := c.do(c.closed, http.MethodGet, c.url, http.Header{}, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := statusError(response); err != nil {
		return err
	}
	eachEvent(response.Body, func(e event) {
		if e.isMessage() {
			from.receive(e.data, jsonrpc.ID{})
		} else if postTo, err := c.url.Parse(string(bytes.TrimSpace(e.data))); e.name == "endpoint" && err == nil && c.postTo == nil {
			c.postTo = postTo
			close(c.ready)
		}
	})
	return nil
}

func (c *sse) write(ctx context.Context, to *peer, m message) error {
	select {
	case <-c.ready:
	case <-to.gone:
		return to.hungUp()
	case <-ctx.Done():
		return ctx.Err()
	}
	response, err := c.do(ctx, http.MethodPost, c.postTo, http.Header{}, m.line())
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err = statusError(response); err != nil && m.isCall() {
		readAnswer(response, to, m.id)
	}
	return err
}

func (c *sse) close() error {
	c.stop()
	return nil
}
