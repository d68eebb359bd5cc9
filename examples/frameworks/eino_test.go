package frameworks

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/store"
)

// einoSlots makes an unguarded tool of each of Eino's four kinds. Streams come a letter at a time.
var einoSlots = [...]func(Shell) (tool.BaseTool, error){
	func(shell Shell) (tool.BaseTool, error) {
		return utils.InferTool(name, description, func(ctx context.Context, args ShellArgs) (string, error) { return shell(ctx, args.Command) })
	},
	func(shell Shell) (tool.BaseTool, error) {
		return utils.InferStreamTool(name, description, func(ctx context.Context, args ShellArgs) (*schema.StreamReader[string], error) {
			out, err := shell(ctx, args.Command)
			return schema.StreamReaderFromArray(strings.Split(out, "")), err
		})
	},
	func(shell Shell) (tool.BaseTool, error) {
		return utils.InferEnhancedTool(name, description, func(ctx context.Context, args ShellArgs) (*schema.ToolResult, error) {
			out, err := shell(ctx, args.Command)
			return textResult(out), err
		})
	},
	func(shell Shell) (tool.BaseTool, error) {
		return utils.InferEnhancedStreamTool(name, description, func(ctx context.Context, args ShellArgs) (*schema.StreamReader[*schema.ToolResult], error) {
			out, err := shell(ctx, args.Command)
			return schema.StreamReaderFromArray([]*schema.ToolResult{textResult(out[:3]), textResult(out[3:])}), err
		})
	},
}

func guardedNode(t *testing.T, newTool func(Shell) (tool.BaseTool, error), shell Shell) *compose.ToolsNode {
	unguarded, err := newTool(shell)
	must(t, err)
	node, err := compose.NewToolNode(t.Context(), &compose.ToolsNodeConfig{
		Tools: []tool.BaseTool{unguarded}, ToolCallMiddlewares: []compose.ToolMiddleware{EinoMiddleware()},
	})
	must(t, err)
	return node
}

func toolCall(t *testing.T, command string) *schema.Message {
	args, err := json.Marshal(ShellArgs{command})
	must(t, err)
	return schema.AssistantMessage("", []schema.ToolCall{{ID: "1", Function: schema.FunctionCall{Name: name, Arguments: string(args)}}})
}

func driveSlot(newTool func(Shell) (tool.BaseTool, error)) func(*testing.T, Shell) driver {
	return func(t *testing.T, shell Shell) driver {
		node := guardedNode(t, newTool, shell)
		return func(ctx context.Context, command string) string {
			replies, err := node.Invoke(ctx, toolCall(t, command))
			must(t, err)
			told := replies[0].Content
			for _, part := range replies[0].UserInputMultiContent {
				told += part.Text
			}
			return told
		}
	}
}

// withInbox returns a Sentinel whose Reviews are pending requests, and its store.
func withInbox(t *testing.T) (*sentinel.Sentinel, *store.Store) {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "sentinel.db"))
	must(t, err)
	t.Cleanup(func() { db.Close() })
	s, err := sentinel.New(sentinel.WithStore(db), sentinel.WithApprover(db.Approver(0, store.KeepPending(time.Hour))))
	must(t, err)
	return s, db
}

type checkpoints map[string][]byte

func (c checkpoints) Get(_ context.Context, id string) ([]byte, bool, error) {
	return c[id], c[id] != nil, nil
}

func (c checkpoints) Set(_ context.Context, id string, data []byte) error {
	c[id] = data
	return nil
}

func TestEinoInterruptsForAPendingRequest(t *testing.T) {
	for i, newTool := range einoSlots {
		t.Run(fmt.Sprint("slot ", i), func(t *testing.T) {
			runs := 0
			node := guardedNode(t, newTool, func(context.Context, string) (string, error) { runs++; return "done", nil })
			graph, err := compose.NewChain[*schema.Message, []*schema.Message]().AppendToolsNode(node).
				Compile(t.Context(), compose.WithCheckPointStore(checkpoints{}))
			must(t, err)
			s, db := withInbox(t)
			ctx, _ := s.NewSession(t.Context(), "Tidy up", sentinel.SessionID("1"))

			_, err = graph.Invoke(ctx, toolCall(t, "git reset --hard"), compose.WithCheckPointID("1"))
			interrupt, ok := compose.ExtractInterruptInfo(err)
			if !ok || runs != 0 {
				t.Fatalf("%d runs, %v", runs, err)
			}
			waiting, err := db.Approvals(ctx)
			must(t, err)
			must(t, db.Answer(ctx, interrupt.InterruptContexts[0].Info.(string), waiting[0].Decision.ArgsHash, true))
			_, err = graph.Invoke(compose.Resume(ctx, interrupt.InterruptContexts[0].ID), nil, compose.WithCheckPointID("1"))
			if err != nil || runs != 1 {
				t.Errorf("%d runs, %v", runs, err)
			}
		})
	}
}
