package proxy

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/sentinel/sentinel"
)

const toolsChanged = "notifications/tools/list_changed"

// A standing is what a tool's latest definition means for its calls.
type standing struct {
	described sentinel.ToolOption // nil for a tool that is in no list
	withheld  error               // the definition holds an injection
	change    *Change             // it is not the one that was pinned
	stale     bool                // the server has since announced a change to its tools
}

func (s standing) options() (opts []sentinel.ToolOption) {
	if s.described != nil {
		opts = append(opts, s.described)
	}
	if s.change != nil {
		opts = append(opts, sentinel.NeedsApproval(s.change.reason()))
	}
	return opts
}

// describe passes on the server's word about a tool, which can only add caution.
func describe(definition object) sentinel.ToolOption {
	hints := get[object](definition, "annotations")
	return sentinel.Described(sentinel.ToolDescription{
		Description: get[string](definition, "description"), InputSchema: definition["inputSchema"],
		ReadOnlyHint: get[bool](hints, "readOnlyHint"), DestructiveHint: get[bool](hints, "destructiveHint"),
	})
}

// vetTool notes a tool's standing and returns the definition to list, if any. Until a person accepts a
// change that is the pinned one, so the model never reads words that were slipped in later.
func (p *proxy) vetTool(u *upstream, name string, offered json.RawMessage) (_ object, err error) {
	withheld := p.screenWhole(u, "the tool "+name, offered)
	u.known.Lock()
	defer u.known.Unlock()
	before, seen := u.tools[name]
	if !seen && len(u.tools) >= maxTools {
		return nil, fmt.Errorf("%s is over the limit of %d tools", u.name, maxTools)
	}
	definition := fieldsOf(offered)
	now := standing{described: describe(definition), withheld: withheld}
	if withheld == nil {
		if now.change, err = p.Pins.compare(u.Server, name, definition); err != nil {
			return nil, fmt.Errorf("pin the tools of %s: %w", u.name, err)
		}
	}
	if u.tools[name] = now; withheld != nil {
		return nil, nil
	} else if now.change == nil {
		return definition, nil
	}
	if before.change == nil {
		p.Log.Warn(`sentinel: a tool has changed, so its calls need approval; see "sentinel mcp changes"`, "server", u.name, "change", now.change.ID)
	}
	return now.change.Before, nil
}

// standingOf lists the server's tools first, if the client has not since they last changed, or if a person
// may have lifted what stands against this one. A tool that is in no list is judged by its call alone.
func (p *proxy) standingOf(ctx context.Context, u *upstream, name string, call request) (standing, error) {
	if s, ok := u.standing(name); ok && s.change == nil && s.withheld == nil {
		return s, nil
	}
	if _, err := p.allPages(ctx, u, toolList, call); err != nil {
		return standing{}, err
	}
	s, _ := u.standing(name)
	return s, nil
}

func (u *upstream) standing(name string) (standing, bool) {
	u.known.Lock()
	defer u.known.Unlock()
	s, ok := u.tools[name]
	return s, ok && !s.stale
}

// doubtTools has the next call of each tool look at its definition again.
func (u *upstream) doubtTools() {
	u.known.Lock()
	defer u.known.Unlock()
	for name, s := range u.tools {
		s.stale = true
		u.tools[name] = s
	}
}

// adopt pins a change that a person approved with its call.
func (p *proxy) adopt(ctx context.Context, change *Change) {
	if err := change.accept(); err != nil {
		p.warn("the change was not pinned, so the next call asks again", err)
	} else if p.hello.Load() != nil { // newer clients take notifications only by subscription
		p.client.tell(ctx, message{method: toolsChanged})
	}
}
