package session

import (
	"context"

	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/secrets"
)

type taskKey struct{}

// WithLoneTask gives the calls that have no session a task, for the reviewer and the log. A server
// uses it for one-off reviews, which would otherwise leave a session behind for each request.
func WithLoneTask(ctx context.Context, task string) context.Context {
	task, _ = value.Show(task, maxTask/2, secrets.Mask)
	return context.WithValue(ctx, taskKey{}, task)
}

// LoneTask returns what WithLoneTask was given, masked and shortened.
func LoneTask(ctx context.Context) string {
	task, _ := ctx.Value(taskKey{}).(string)
	return task
}
