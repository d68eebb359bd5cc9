package server

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/sentinel/sentinel/internal/cli/mcp/registry"
	"github.com/sentinel/sentinel/internal/secrets"
)

const dialTimeout = 2 * time.Second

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
	servers, err := s.registry.List()
	all := make([]listedServer, len(servers))
	var wg sync.WaitGroup
	for i, server := range servers {
		all[i] = listed(server)
		wg.Go(func() {
			all[i].Health.Status = "online"
			if err := reach(r.Context(), server); err != nil {
				all[i].Health = serverHealth{"offline", describe(err)}
			}
		})
	}
	wg.Wait()
	return object{"servers": all}, err
}

// reach finds a server's program, or opens a connection to its port. It starts nothing and sends nothing.
func reach(ctx context.Context, server registry.Server) error {
	if server.Transport() == registry.Stdio {
		_, err := server.Command()
		return err
	}
	u, err := url.Parse(server.Endpoint)
	if err != nil {
		return err
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)))
	if err != nil {
		return err
	}
	return conn.Close()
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
