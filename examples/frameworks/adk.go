package frameworks

import (
	"context"
	"errors"
	"iter"
	"reflect"

	"github.com/sentinel/sentinel"
)

// ADKContext is the part of ADK's agent.Context that this file uses. K is its ToolConfirmation.
// Such a context picks its own session, and the user's content is the task.
//
// ADK's callbacks must take exactly its own types, so each function here is generic over them.
type ADKContext[K any] interface {
	context.Context
	ToolConfirmation() *K
	RequestConfirmation(hint string, payload any) error
}

// ADKTool is the part of ADK's tool.Tool that this file uses.
type ADKTool interface{ Name() string }

// Conversation returns the context for runner.Run. An agenttool sub-agent gets a runner and a
// session of its own, and only this context ties them to the user's: a halt on either side then holds on both.
func Conversation(ctx context.Context, id, message string) context.Context {
	ctx, _ = sentinel.NewSession(ctx, message, sentinel.SessionID(id))
	return ctx
}

// BeforeTool is a BeforeToolCallback. With AfterTool in a plugin it guards all of a runner's tools.
// Put it last, since a later callback could change the arguments. A sub-agent's runner has no
// plugins, so give that agent the two as its own callbacks.
func BeforeTool[C context.Context, T ADKTool](ctx C, tool T, args map[string]any) (map[string]any, error) {
	_, err := sentinel.Check(ctx, tool.Name(), args)
	return nil, err // any map, even an empty one, would skip the tool
}

// AfterTool is an AfterToolCallback.
func AfterTool[C context.Context, T ADKTool](ctx C, tool T, args, result map[string]any, toolErr error) (map[string]any, error) {
	seen, err := sentinel.Inspect(ctx, tool.Name(), args, result, toolErr)
	if err == toolErr && reflect.DeepEqual(seen, result) { //nolint:errorlint // it asks whether the error was replaced
		return nil, nil // any other answer would end the chain of callbacks
	}
	return seen, err
}

// An Inbox takes a person's answer to a request. A *store.Store is one.
type Inbox interface {
	Answer(ctx context.Context, id, argsHash string, approve bool) error
}

// ConfirmTool returns a BeforeTool that shows a pending request as ADK's own confirmation.
// ADK ends the turn, and makes the call again once the user has answered.
func ConfirmTool[C ADKContext[K], T ADKTool, K any](inbox Inbox) func(C, T, map[string]any) (map[string]any, error) {
	return func(ctx C, tool T, args map[string]any) (map[string]any, error) {
		d, refusal := sentinel.Check(ctx, tool.Name(), args)
		if !errors.Is(refusal, sentinel.ErrPending) {
			return nil, refusal
		}
		answer := ctx.ToolConfirmation()
		if answer == nil {
			if err := ctx.RequestConfirmation(d.Reason, d.Request); err != nil {
				return nil, err
			}
			return nil, refusal
		}
		confirmed := reflect.ValueOf(*answer).FieldByName("Confirmed").Bool() // answer.Confirmed, where ADK is imported
		if err := inbox.Answer(ctx, d.Request, d.ArgsHash, confirmed); err != nil {
			return nil, err
		}
		return BeforeTool(ctx, tool, args)
	}
}

// ADK returns the function for functiontool.New, to guard one tool in place of the callbacks.
func ADK[C context.Context](shell Shell) func(C, ShellArgs) (ShellResult, error) {
	return gated[C](shell)
}

// ADKStream returns the function for functiontool.NewStreaming, whose tools skip every callback.
func ADKStream[C context.Context](run func(C, ShellArgs) iter.Seq2[string, error]) func(C, ShellArgs) iter.Seq2[string, error] {
	return sentinel.GateStream(run, sentinel.Named(name))
}
