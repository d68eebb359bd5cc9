package server

import (
	"context"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// A body counts as large from largeBody bytes. Those being worked on hold at most maxLargeBodies in all.
	largeBody      = 256 << 10
	maxLargeBodies = 2 * maxToolBody
	// roomTimeout is how long a large body waits for its turn.
	roomTimeout = 20 * time.Second
)

var errBusy = refuse(http.StatusServiceUnavailable, "too many large requests are under way; try again")

// boundBody makes a request's body wait for room once it turns out to be large. The result gives the room back.
func (s *Server) boundBody(r *http.Request) (release func()) {
	if 0 <= r.ContentLength && r.ContentLength <= largeBody {
		return func() {}
	}
	body := &boundedBody{ReadCloser: r.Body, ctx: r.Context(), room: s.largeBodies, size: maxToolBody}
	if r.ContentLength > 0 {
		body.size = min(r.ContentLength, maxToolBody)
	}
	r.Body = body
	return func() { s.largeBodies.Release(body.taken) }
}

type boundedBody struct {
	io.ReadCloser
	ctx               context.Context
	room              *semaphore.Weighted
	size, read, taken int64
}

func (b *boundedBody) Read(p []byte) (int, error) {
	if b.read > largeBody && b.taken == 0 {
		ctx, cancel := context.WithTimeout(b.ctx, roomTimeout)
		defer cancel()
		if b.room.Acquire(ctx, b.size) != nil {
			return 0, errBusy
		}
		b.taken = b.size
	}
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	return n, err
}
