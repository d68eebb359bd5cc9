package session

import (
	"context"
	"crypto/rand"
)

type runKey struct{}

// WithRun is for a session that outlasts conversations, as a proxy's does. That a person approved a
// command spares the question only for calls made with the returned context, and is no grant for good.
func WithRun(ctx context.Context) context.Context {
	return context.WithValue(ctx, runKey{}, rand.Text())
}

// RunIn identifies the run that ctx belongs to. It is empty outside any.
func RunIn(ctx context.Context) string {
	run, _ := ctx.Value(runKey{}).(string)
	return run
}
