package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sentinel/sentinel/internal/cli/mcp/proxy"
	"github.com/sentinel/sentinel/internal/cli/mcp/registry"
	"github.com/sentinel/sentinel/internal/httpjson"
	"github.com/sentinel/sentinel/internal/secrets"
)

const (
	greetingTimeout = 15 * time.Second
	greetingsAtOnce = 8
)

// A listedServer is an entry of the registry as callers see it, with credentials masked.
type listedServer struct {
	registry.Server
	Type   registry.Transport `json:"type"`
	Health serverHealth       `json:"health,omitzero"`
}

type serverHealth struct {
	Status string `json:"status"`
	Detail string `json:"detail,omitempty"`
}

func listed(server registry.Server) listedServer {
	transport := server.Transport()
	server.Endpoint = secrets.Mask(server.Endpoint)
	return listedServer{Server: server, Type: transport}
}

func (s *Server) registered() ([]listedServer, error) {
	servers, err := s.registry.List()
	all := make([]listedServer, len(servers))
	for i, server := range servers {
		all[i] = listed(server)
	}
	return all, err
}

func (s *Server) listServers(r *http.Request) (any, error) {
	if r.URL.Query().Get("health") == "false" {
		return s.registryAfter(nil)
	}
	servers, err := s.registry.List()
	all := make([]listedServer, len(servers))
	var greetings errgroup.Group
	greetings.SetLimit(greetingsAtOnce)
	for i, server := range servers {
		all[i] = listed(server)
		greetings.Go(func() error {
			all[i].Health.Status = "online"
			if err := greet(r.Context(), server); err != nil {
				all[i].Health = serverHealth{"offline", describe(err)}
			}
			return nil
		})
	}
	return object{"servers": all}, cmp.Or(err, greetings.Wait())
}

// greet makes MCP's handshake with a server as the proxy would, and says in plain words why that fails.
func greet(ctx context.Context, entry registry.Server) error {
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	err := proxy.Endpoint(entry, nil, io.Discard).Probe(ctx)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("it did not answer within %v", greetingTimeout)
	case entry.Transport() == registry.Stdio:
		return errors.New("the command did not start an MCP server; run it in a terminal to see why")
	}
	return fmt.Errorf("no MCP server answers there: %w", httpjson.Explain(err))
}

func (s *Server) addServer(r *http.Request) (any, error) {
	var server registry.Server
	if err := lenientBody.read(r, &server); err != nil {
		return nil, err
	}
	return s.registryAfter(s.registry.Add(server))
}

func (s *Server) removeServer(r *http.Request) (any, error) {
	return s.registryAfter(s.registry.Remove(r.PathValue("name")))
}

func (s *Server) registryAfter(changeErr error) (any, error) {
	servers, err := s.registered()
	return object{"status": "ok", "servers": servers}, cmp.Or(changeErr, err)
}
