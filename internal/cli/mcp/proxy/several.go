package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel/internal/cli/home"
)

// startWithin leaves a package runner the time to download its server.
const startWithin = 2 * time.Minute

func (p *proxy) several() bool { return len(p.Servers) > 1 }

// prefixes returns what goes before the names of each server's tools and prompts, so that none can pass for another's.
func prefixes(servers []Server) ([]string, error) {
	switch len(servers) {
	case 0:
		return nil, errors.New("there is no server to guard")
	case 1:
		return []string{""}, nil
	}
	other := regexp.MustCompile("[^A-Za-z0-9]+")
	var all []string
	for _, s := range servers {
		prefix := other.ReplaceAllString(s.name, "-") + "__"
		if i := slices.Index(all, prefix); i >= 0 {
			return nil, fmt.Errorf("the servers %q and %q would give their tools the same names; register them under others", servers[i].name, s.name)
		}
		all = append(all, prefix)
	}
	return all, nil
}

func (p *proxy) initialize(ctx context.Context, req request) (json.RawMessage, error) {
	greeting, err := p.greetAll(ctx, req)
	if err != nil {
		return nil, err
	}
	p.hello.Store(&handshake{get[object](req.params, "capabilities"), get[string](greeting, "protocolVersion")})
	return encode(greeting), nil
}

// greetAll greets each server in the client's own words, and answers with what they can do together.
func (p *proxy) greetAll(ctx context.Context, req request) (object, error) {
	greetings, failures := make([]object, len(p.upstreams)), make([]error, len(p.upstreams))
	p.each(func(i int, u *upstream) { greetings[i], failures[i] = p.greet(ctx, u, req) })
	if !p.several() {
		return greetings[0], failures[0]
	}

	var versions, instructions []string
	capabilities := map[string]map[string]bool{}
	for i, greeting := range greetings {
		if failures[i] != nil {
			p.warn("a server is left out", failures[i])
			go p.upstreams[i].conn.close()
			continue
		}
		versions = append(versions, get[string](greeting, "protocolVersion"))
		if text := get[string](greeting, "instructions"); text != "" {
			instructions = append(instructions, fmt.Sprintf("For the tools whose names start with %s:\n%s", p.upstreams[i].prefix, text))
		}
		addCapabilities(capabilities, get[object](greeting, "capabilities"))
	}
	if len(versions) == 0 {
		return nil, errors.Join(failures...)
	}
	return object{
		"protocolVersion": encode(slices.Min(versions)), "capabilities": encode(capabilities),
		"instructions": encode(strings.Join(instructions, "\n\n")),
		"serverInfo":   encode(mcp.Implementation{Name: "sentinel-proxy", Version: home.Version()}),
	}, nil
}

func (p *proxy) greet(ctx context.Context, u *upstream, req request) (object, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startWithin, fmt.Errorf("no answer came within %v", startWithin))
	defer cancel()
	greeting, err := p.greetingOf(ctx, u, req)
	if conn, ok := u.conn.(*streamable); ok && err == nil {
		conn.agree(u.peer, get[string](greeting, "protocolVersion"))
	}
	return greeting, err
}

// addCapabilities takes those whose requests route can tell apart.
func addCapabilities(all map[string]map[string]bool, one object) {
	for _, name := range []string{"tools", "prompts", "resources", "completions", "logging"} {
		features := get[object](one, name)
		if features != nil && all[name] == nil {
			all[name] = map[string]bool{}
		}
		for feature := range features {
			if get[bool](features, feature) {
				all[name][feature] = true
			}
		}
	}
}

// claim returns a listed item as the client sees it, and notes whose it is.
func (u *upstream) claim(kind listing, key string, item object) object {
	if u.prefix == "" {
		return item
	} else if kind.key == "name" {
		return item.with("name", u.prefix+key)
	}
	u.known.Lock()
	defer u.known.Unlock()
	if len(u.uris) < 2*maxItems {
		u.uris[key] = struct{}{}
	}
	return item
}

// route returns the server that a request is for, and the request in that server's names.
func (p *proxy) route(ctx context.Context, req request) (u *upstream, _ request, err error) {
	if !p.several() {
		return p.upstreams[0], req, nil
	}
	switch req.method {
	case "tools/call", "prompts/get":
		u, req.params, err = p.byName(req.params)
	case "resources/read", "resources/subscribe", "resources/unsubscribe":
		u, err = p.byURI(ctx, get[string](req.params, "uri"), req)
	case "completion/complete":
		if ref := get[object](req.params, "ref"); get[string](ref, "type") == "ref/resource" {
			u, err = p.byURI(ctx, get[string](ref, "uri"), req)
		} else if u, ref, err = p.byName(ref); err == nil {
			req.params = req.params.with("ref", ref)
		}
	default:
		// For server/discover this makes the client fall back on initialize, which servers of every age share.
		err = failure(jsonrpc.CodeMethodNotFound, "%.100q is not passed on to several servers at once", req.method)
	}
	return u, req, err
}

func (p *proxy) byName(params object) (*upstream, object, error) {
	name := get[string](params, "name")
	for _, u := range p.upstreams {
		if own, ok := strings.CutPrefix(name, u.prefix); ok {
			return u, params.with("name", own), nil
		}
	}
	return nil, nil, failure(jsonrpc.CodeInvalidParams, "no server has %.200q; each name starts with its server's and \"__\"", name)
}

// byURI picks the server that lists a resource, or else the one whose resources and templates are most like it.
func (p *proxy) byURI(ctx context.Context, uri string, cause request) (*upstream, error) {
	owners, exact := p.closest(uri)
	if !exact {
		p.each(func(_ int, u *upstream) {
			for _, kind := range []listing{resourceList, templateList} {
				_, _ = p.allPages(ctx, u, kind, cause) // a server that can't list lays no claim
			}
		})
		owners, _ = p.closest(uri)
	}
	if len(owners) != 1 {
		return nil, failure(jsonrpc.CodeInvalidParams, "%d servers offer the resource %.200q, and it takes exactly one", len(owners), uri)
	}
	return owners[0], nil
}

func (p *proxy) closest(uri string) (owners []*upstream, exact bool) {
	best := strings.Index(uri, ":") + 1 // at least the scheme must be the same
	for _, u := range p.upstreams {
		if likeness := u.likeness(uri); likeness > best {
			owners, best = []*upstream{u}, likeness
		} else if likeness == best && best > 0 {
			owners = append(owners, u)
		}
	}
	return owners, best > len(uri)
}

// likeness is how many of a URI's first bytes one of the server's shares, and more than all for the URI itself.
func (u *upstream) likeness(uri string) (longest int) {
	u.known.Lock()
	defer u.known.Unlock()
	if _, listed := u.uris[uri]; listed {
		return len(uri) + 1
	}
	for own := range u.uris {
		n := 0
		for n < min(len(own), len(uri)) && own[n] == uri[n] {
			n++
		}
		longest = max(longest, n)
	}
	return longest
}
