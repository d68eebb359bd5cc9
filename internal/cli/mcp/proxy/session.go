package proxy

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/session"
)

// sessionID is made of what a restart leaves as it is: the proxy's setup and the client's name.
// Clients restart their servers, and go on with all that the model has read.
func (p *proxy) sessionID(client string) string {
	return cmp.Or(p.SessionID, "proxy-"+digest(identity(p.Setup...), client)[:12])
}

func (p *proxy) openSession(ctx context.Context, id, task string) context.Context {
	ctx, _ = p.Sentinel.NewSession(ctx, task, append(slices.Clip(p.Session), sentinel.SessionID(id))...)
	return ctx
}

// inSession returns the source of the contexts for the client's messages. The session opens with the
// first request, in which a client says its name.
func (p *proxy) inSession(ctx context.Context) func(message) context.Context {
	var open sync.Once
	return func(m message) context.Context {
		if m.isCall() && m.method != "ping" {
			open.Do(func() {
				params := fieldsOf(m.body)
				client := get[object](get[object](params, "_meta"), mcp.MetaKeyClientInfo)
				if m.method == "initialize" {
					client = get[object](params, "clientInfo")
				}
				ctx = p.openSession(session.WithRun(ctx), p.sessionID(get[string](client, "name")), p.Task)
			})
		}
		return ctx
	}
}
