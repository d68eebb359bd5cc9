package cli

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/access"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/server"
)

func newServeCommand() *cobra.Command {
	var listen string
	var hosts []string
	var cfg server.Config
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the dashboard, the REST API and MCP",
		Long: "Serve the dashboard, the REST API, and MCP over HTTP and SSE.\n\n" +
			"On loopback, /health, /status, /review and the MCP tools need no key. All else needs\n" +
			"SENTINEL_API_KEY, or the key that is made at the first start. Give agents only the agent key,\n" +
			"which can ask about calls and can't approve or allow them.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cfg.Wait < 0 || cfg.Wait > server.MaxWait {
				return fmt.Errorf("--approval-timeout must be from 0 to %v", server.MaxWait)
			}
			ctx, stop := untilInterrupted(cmd)
			defer stop()
			context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
			if cfg.Home, err = home.Locate(); err != nil {
				return err
			}
			key, keySource, err := cfg.Home.APIKey()
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", listen)
			if err != nil {
				return fmt.Errorf("%w; choose an address with --listen, such as 127.0.0.1:8001", err)
			}
			defer listener.Close()
			cfg.Guard = access.NewGuard(key, listener.Addr(), hosts...)
			if filepath.IsAbs(keySource) {
				cfg.KeyFile = keySource
			}
			s, err := server.Open(ctx, cfg)
			if err != nil {
				return err
			}
			defer s.Close()

			base := browsable(listener.Addr().(*net.TCPAddr))
			link := s.SignInLink(base)
			err = report(cmd, map[string]string{"url": base, "sign_in_url": link, "key_source": keySource, "agent_key_source": s.AgentKeySource()},
				"Sentinel is serving on %s\n\n  Dashboard  %s\n  REST API   %[1]s/docs\n  MCP        %[1]s/mcp and %[1]s/sse\n  Key        in %[3]s\n  Agent key  in %[4]s\n",
				base, link, plain(keySource), plain(s.AgentKeySource()))
			if err != nil {
				return err
			}
			if cfg.Guard.Exposed {
				fmt.Fprintln(cmd.ErrOrStderr(), "Other machines can reach this address, so every request needs the key. It speaks plain HTTP: put TLS in front of it.")
			}
			return s.Serve(ctx, listener)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:8000", "the `address` to listen on; port 0 picks a free one")
	cmd.Flags().StringSliceVar(&hosts, "allow-host", nil, "a host `name` under which clients reach the server, other than localhost")
	cmd.Flags().DurationVar(&cfg.Wait, "approval-timeout", 2*time.Minute, "how long a call to /check waits for a person")
	return cmd
}

// browsable returns a URL at which this machine reaches a listener.
func browsable(addr *net.TCPAddr) string {
	if addr.IP.IsUnspecified() {
		return "http://127.0.0.1:" + strconv.Itoa(addr.Port)
	}
	return "http://" + addr.String()
}
