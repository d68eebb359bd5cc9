package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// The limits of one server's list, where the proxy follows its pages itself.
const (
	maxPages = 1000
	maxItems = 100_000
	maxTools = 10_000
)

// A listing is a method that lists, with the field that holds its items and the one that identifies each.
type listing struct{ method, field, key string }

var (
	toolList     = listing{"tools/list", "tools", "name"}
	promptList   = listing{"prompts/list", "prompts", "name"}
	resourceList = listing{"resources/list", "resources", "uri"}
	templateList = listing{"resources/templates/list", "resourceTemplates", "uriTemplate"}
)

func listingOf(method string) (listing, bool) {
	for _, kind := range []listing{toolList, promptList, resourceList, templateList} {
		if kind.method == method {
			return kind, true
		}
	}
	return listing{}, false
}

// list passes on a lone server's list page by page, and joins the lists of several.
func (p *proxy) list(ctx context.Context, kind listing, req request) (json.RawMessage, error) {
	if !p.several() {
		rest, items, err := p.page(ctx, p.upstreams[0], kind, req)
		return encode(rest.with(kind.field, items)), err
	}
	lists := make([][]object, len(p.upstreams))
	p.each(func(i int, u *upstream) {
		var err error
		if lists[i], err = p.allPages(ctx, u, kind, req); err != nil && !errors.Is(err, errHungUp) {
			p.warn("a server is left out of "+kind.method, err)
		}
	})
	return encode(object{}.with(kind.field, append([]object{}, slices.Concat(lists...)...))), nil
}

// allPages returns a server's whole list, which is empty if it has none. Of cause it only uses the _meta.
func (p *proxy) allPages(ctx context.Context, u *upstream, kind listing, cause request) (all []object, _ error) {
	req := request{method: kind.method, params: object{}}
	if meta := get[object](cause.params, "_meta"); meta != nil {
		delete(meta, "progressToken")
		req.params = req.params.with("_meta", meta)
	}
	size := 0
	for range maxPages {
		rest, items, err := p.page(ctx, u, kind, req)
		if wire, ok := errors.AsType[*jsonrpc.Error](err); ok && wire.Code == jsonrpc.CodeMethodNotFound {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		all, size = append(all, items...), size+len(encode(items))
		cursor := get[string](rest, "nextCursor")
		if len(all) > maxItems || size > maxMessage {
			break
		} else if cursor == "" {
			return all, nil
		}
		req.params = req.params.with("cursor", cursor)
	}
	return nil, fmt.Errorf("the %s of %s is over the limit of %d pages, %d items or %d MiB", kind.method, u.name, maxPages, maxItems, maxMessage>>20)
}

// page returns the items on one page that the client may see, and the rest of the result.
func (p *proxy) page(ctx context.Context, u *upstream, kind listing, req request) (rest object, items []object, _ error) {
	result, err := p.sendScreened(ctx, u, req)
	if err != nil {
		return nil, nil, err
	}
	var listed []json.RawMessage
	if rest, err = readObject(result); err != nil || rest[kind.field] != nil && json.Unmarshal(rest[kind.field], &listed) != nil {
		return nil, nil, fmt.Errorf("%s answered %s with no list", u.name, kind.method)
	} else if len(listed) > maxItems {
		return nil, nil, fmt.Errorf("the %s of %s is over the limit of %d items", kind.method, u.name, maxItems)
	}
	delete(rest, kind.field)
	if result, err = p.screen(u, kind.method, encode(rest)); err != nil {
		return nil, nil, err
	}
	items = []object{}
	for _, raw := range listed {
		key := get[string](fieldsOf(raw), kind.key)
		if key == "" {
			continue // no client could use it
		}
		var item object
		if kind != toolList {
			shown, _ := p.screen(u, kind.method+" "+key, raw) // nil if it is withheld
			item = fieldsOf(shown)
		} else if item, err = p.vetTool(u, key, raw); err != nil {
			return nil, nil, err
		}
		if get[string](item, kind.key) == key {
			items = append(items, u.claim(kind, key, item))
		}
	}
	return fieldsOf(result), items, nil
}
