package proxy

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// BenchmarkCall makes the same call through the proxy and directly, in turn. All is in memory, so
// the direct call costs far less than one to a real server. Like one, this gives its text twice.
func BenchmarkCall(b *testing.B) {
	for _, logged := range []bool{false, true} {
		for _, size := range []int{100, 100_000, 5_000_000} {
			b.Run(fmt.Sprintf("store=%v/%dB", logged, size), func(b *testing.B) {
				var text strings.Builder
				for n := 0; text.Len() < size; n++ {
					fmt.Fprintf(&text, "The report for week %d shows that sales in the northern region rose slightly.\n", n)
				}
				f := newFake("box", nil)
				f.tool("read_file", "", func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
					result, err := says(text.String())(ctx, req)
					result.StructuredContent = args{"content": text.String()}
					return result, err
				})
				var cfg Config
				if logged {
					cfg.Sentinel, _ = stored(b, b.TempDir())
				}
				clients := []client{connect(b, stateful, nil, cfg, f), dial(b, stateful, nil, f.listen(b))}
				var spent [2]time.Duration
				for n := 0; b.Loop(); n++ {
					for i, c := range clients {
						started := time.Now()
						result, err := c.CallTool(b.Context(), &mcp.CallToolParams{Name: "read_file", Arguments: args{"path": fmt.Sprint("notes/", n, ".txt")}})
						if spent[i] += time.Since(started); err != nil || result.IsError {
							b.Fatalf("%.500s: %v", encode(result), err)
						}
					}
				}
				b.ReportMetric(float64(spent[0])/float64(b.N), "ns/op")
				b.ReportMetric(float64(spent[0])/float64(spent[1]), "x-direct")
			})
		}
	}
}
