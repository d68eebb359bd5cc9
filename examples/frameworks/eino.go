package frameworks

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/sentinel/sentinel"
)

// Eino returns one guarded tool for a ToolsNode or an agent.
func Eino(shell Shell) (tool.InvokableTool, error) {
	run := gated[context.Context](shell)
	return utils.InferTool(name, description, func(ctx context.Context, args ShellArgs) (ShellResult, error) {
		return tellModel(run(ctx, args))
	})
}

// EinoMiddleware guards every tool of a ToolsNode, as one of its ToolCallMiddlewares.
// A refusal becomes the tool's answer, and a pending request becomes Eino's interrupt.
func EinoMiddleware() compose.ToolMiddleware {
	return compose.ToolMiddleware{
		Invokable: invokable, Streamable: streamable, EnhancedInvokable: enhanced, EnhancedStreamable: enhancedStream,
	}
}

func invokable(next compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
	return func(ctx context.Context, in *compose.ToolInput) (*compose.ToolOutput, error) {
		text, err := gateEino(ctx, in, func(ctx context.Context) (string, error) {
			out, err := next(ctx, in)
			if err != nil {
				return "", err
			}
			return out.Result, nil
		}, func(refusal string) string { return refusal })
		return &compose.ToolOutput{Result: text}, err
	}
}

func enhanced(next compose.EnhancedInvokableToolEndpoint) compose.EnhancedInvokableToolEndpoint {
	return func(ctx context.Context, in *compose.ToolInput) (*compose.EnhancedInvokableToolOutput, error) {
		result, err := gateEino(ctx, in, func(ctx context.Context) (*schema.ToolResult, error) {
			out, err := next(ctx, in)
			if err != nil {
				return nil, err
			}
			return out.Result, nil
		}, textResult)
		return &compose.EnhancedInvokableToolOutput{Result: result}, err
	}
}

// enhancedStream gathers the chunks, which may mix text with media, and inspects them as one.
func enhancedStream(next compose.EnhancedStreamableToolEndpoint) compose.EnhancedStreamableToolEndpoint {
	return func(ctx context.Context, in *compose.ToolInput) (*compose.EnhancedStreamableToolOutput, error) {
		result, err := gateEino(ctx, in, func(ctx context.Context) (*schema.ToolResult, error) {
			out, err := next(ctx, in)
			if err != nil {
				return nil, err
			}
			var chunks []*schema.ToolResult
			for chunk, err := range chunksOf(out.Result) {
				if err != nil {
					return nil, err
				}
				chunks = append(chunks, chunk)
			}
			return schema.ConcatToolResults(chunks)
		}, textResult)
		return &compose.EnhancedStreamableToolOutput{Result: schema.StreamReaderFromArray([]*schema.ToolResult{result})}, err
	}
}

func streamable(next compose.StreamableToolEndpoint) compose.StreamableToolEndpoint {
	return func(ctx context.Context, in *compose.ToolInput) (*compose.StreamToolOutput, error) {
		started := make(chan error, 1) // an interrupt must be the error of this call, not of its stream
		chunks := sentinel.GateStream(func(ctx context.Context, _ string) iter.Seq2[string, error] {
			out, err := next(ctx, in)
			if err != nil {
				return func(yield func(string, error) bool) { yield("", err) }
			}
			started <- nil
			return chunksOf(out.Result)
		}, sentinel.Named(in.Name), sentinel.CallID(in.CallID))(ctx, in.Arguments)

		reader, writer := schema.Pipe[string](1)
		go func() {
			defer writer.Close()
			defer close(started)
			for chunk, err := range chunks {
				if err != nil {
					chunk, err = answerOf(ctx, err)
					select {
					case started <- err:
					default:
					}
				}
				if writer.Send(chunk, err) {
					return
				}
			}
		}()
		return &compose.StreamToolOutput{Result: reader}, <-started
	}
}

func gateEino[Out any](ctx context.Context, in *compose.ToolInput, run func(context.Context) (Out, error), told func(string) Out) (Out, error) {
	out, err := sentinel.Gate(func(ctx context.Context, _ string) (Out, error) { return run(ctx) },
		sentinel.Named(in.Name), sentinel.CallID(in.CallID))(ctx, in.Arguments)
	if err == nil {
		return out, nil
	}
	text, err := answerOf(ctx, err)
	return told(text), err
}

// answerOf returns what Eino gets for a tool's error. An interrupt's info is the request's id.
func answerOf(ctx context.Context, err error) (string, error) {
	refusal, refused := errors.AsType[*sentinel.Refusal](err)
	switch {
	case !refused:
		return "", err
	case errors.Is(err, sentinel.ErrPending):
		return "", tool.Interrupt(ctx, refusal.Request)
	}
	return err.Error(), nil
}

func textResult(text string) *schema.ToolResult {
	return &schema.ToolResult{Parts: []schema.ToolOutputPart{{Type: schema.ToolPartTypeText, Text: text}}}
}

func chunksOf[T any](stream *schema.StreamReader[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		defer stream.Close()
		for {
			chunk, err := stream.Recv()
			if errors.Is(err, io.EOF) || !yield(chunk, err) || err != nil {
				return
			}
		}
	}
}
