package sentinel

import (
	"encoding/json"
	"io/fs"

	"github.com/sentinel/sentinel/internal/action"
)

// A ToolDescription is what a framework or an MCP server says of a tool.
type ToolDescription struct {
	Description string
	// InputSchema is the JSON Schema of the arguments. One that can't be parsed says nothing.
	InputSchema json.RawMessage
	// ReadOnlyHint and DestructiveHint are MCP's annotations. Set them only where the tool gives them as true.
	ReadOnlyHint, DestructiveHint bool
	// Trusted is for a description that you wrote or checked. Any other can only add caution:
	// a tool that claims to be read-only is not believed.
	Trusted bool
}

// Described tells Sentinel more of a tool than its name does. A tool called "tidy" whose
// description starts "Deletes" is then judged as deleting.
func Described(d ToolDescription) ToolOption {
	about := action.About{
		Description: d.Description, Parameters: action.ParametersOf(d.InputSchema),
		ReadOnly: d.ReadOnlyHint, Destructive: d.DestructiveHint, Trusted: d.Trusted,
	}
	return func(t *tool) { t.about = about }
}

// WithPacks adds your own knowledge of programs: the files named *.pack at the top of dir.
// [New] reads them once, and fails on a mistake with its file and line.
func WithPacks(dir fs.FS) Option { return func(c *config) { c.packs = orNil(dir) } }

// WithUnseenInput is for an agent that can type into a running process without a tool call that
// Sentinel sees. A bare shell, interpreter or database client then needs Review.
func WithUnseenInput() Option { return func(c *config) { c.inputUnseen = true } }
