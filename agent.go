package sentinel

import (
	"context"

	"go.opentelemetry.io/otel/propagation"
)

// TraceAgent runs one agent of a session under an invoke_agent span. Calls made with the
// context that run gets carry the agent's name, and are one level deeper in the [Budget].
func TraceAgent(ctx context.Context, name string, run func(context.Context) error) error {
	sc, s := resolve(ctx, nil)
	sc.enter(name)
	sc.depth++
	ctx, span := s.observer.Start(context.WithValue(ctx, scopeKey{}, &sc), "invoke_agent "+name)
	defer span.End()
	id := ""
	if sc.session != nil {
		id = sc.session.ID()
	}
	span.SetAgent(name, id)
	err := run(ctx)
	span.FailWith(err)
	return err
}

// A Handoff carries a session to an agent in another process, and back with its reply.
// Send it as JSON beside the message. A peer can raise the flag with it, and never clear it.
//
// Its task counts as the user's own words, so accept one only from a peer that you trust.
type Handoff struct {
	Task  string `json:"task,omitempty"`
	Depth int    `json:"depth,omitempty"`
	// Compromised is the reason for the flag, and empty if it is not raised.
	Compromised string `json:"compromised,omitempty"`
	// Trace holds the W3C trace context.
	Trace map[string]string `json:"trace,omitempty"`
}

// NewHandoff describes the session and the trace in ctx, for a request or for its reply.
func NewHandoff(ctx context.Context) Handoff {
	sc, _ := resolve(ctx, nil)
	h := Handoff{Depth: sc.depth, Trace: map[string]string{}}
	propagation.TraceContext{}.Inject(ctx, propagation.MapCarrier(h.Trace))
	if sc.session != nil {
		h.Task, h.Compromised = sc.session.Task(), sc.session.Reason()
	}
	return h
}

// FromHandoff makes a new session go on from a request's hand-off: in its trace, one level
// deeper, with its flag, and with its task unless another is given.
func FromHandoff(h Handoff) SessionOption { return func(c *sessionConfig) { c.handoff = &h } }

// Absorb takes in the hand-off that came with a reply: if the peer was compromised, so is s.
func (s *Session) Absorb(ctx context.Context, reply Handoff) {
	if reply.Compromised != "" {
		_ = s.Compromise(ctx, reply.Compromised) // it holds here, and the next call answers for the store
	}
}

func (h *Handoff) arrive(ctx context.Context, sc *scope) context.Context {
	const deepest = 1 << 20 // a peer's number must not overflow into a shallow one
	sc.depth = max(sc.depth, min(h.Depth, deepest)+1)
	sc.session.Absorb(ctx, *h)
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier(h.Trace))
}
