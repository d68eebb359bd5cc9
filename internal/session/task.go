package session

import (
	"context"

	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/secrets"
)

type taskKey struct{}

type loneTask struct {
	text  string
	named secrets.Held
}

// WithLoneTask gives the calls that have no session a task, for the reviewer and the log. A server
// uses it for one-off reviews, which would otherwise leave a session behind for each request.
func WithLoneTask(ctx context.Context, task string) context.Context {
	t := new(loneTask)
	_ = t.named.Add(secrets.MessageDigest(task)) // it was made just now
	t.text, _ = value.Show(task, maxTask/2, t.named.Mask)
	return context.WithValue(ctx, taskKey{}, t)
}

// LoneTask returns what WithLoneTask was given, masked and shortened.
func LoneTask(ctx context.Context) string {
	if t, ok := ctx.Value(taskKey{}).(*loneTask); ok {
		return t.text
	}
	return ""
}

// MaskLone hides the credentials in text, those that the lone task names among them.
func MaskLone(ctx context.Context, text string) string {
	if t, ok := ctx.Value(taskKey{}).(*loneTask); ok {
		return t.named.Mask(text)
	}
	return secrets.Mask(text)
}
