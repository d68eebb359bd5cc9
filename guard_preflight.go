package sentinel

import (
	"context"

	"github.com/sentinel/sentinel/preflight"
)

func checkPreflight(ctx context.Context, c *Call) ([]Finding, error) {
	return listed(c.s.preflight.Check(ctx, preflight.Query{
		Session: c.sessionID(), Datasets: c.datasets, ReadOnly: c.readOnly(), Fresh: c.tool.fresh,
	})), nil
}

// report tells the observability backend about the call.
func (c *Call) report(e preflight.Event) {
	if c.s.preflight != nil {
		e.Session, e.Agent, e.Tool, e.TraceID = c.sessionID(), c.agent, c.tool.name, c.traceID()
		c.s.report(e)
	}
}
