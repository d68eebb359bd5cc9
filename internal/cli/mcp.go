package cli

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel/internal/cli/access"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/mcp/advisor"
)

func newMCPCommand() *cobra.Command {
	var listen string
	var hosts []string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer review_action and get_recent_decisions as an MCP server",
		Long: "Offer review_action and get_recent_decisions as an MCP server: on standard input and output, or with\n" +
			"--listen over streamable HTTP (/mcp) and SSE (/sse). These tools only advise; \"sentinel proxy\" enforces.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if listen == "" && len(hosts) > 0 {
				return errors.New("--allow-host needs --listen")
			}
			ctx, stop := untilInterrupted(cmd)
			defer stop()
			dir, err := home.Locate()
			if err != nil {
				return err
			}
			live, err := dir.OpenLive(ctx)
			if err != nil {
				return err
			}
			defer live.Close()
			if listen == "" {
				return advisor.ServeStdio(ctx, live.Engine, cmd.InOrStdin(), cmd.OutOrStdout())
			}
			return listenMCP(ctx, cmd, live.Engine, listen, hosts)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "", "serve HTTP on this `address`, such as 127.0.0.1:8002; port 0 picks a free one")
	cmd.Flags().StringSliceVar(&hosts, "allow-host", nil, "a host `name` under which clients reach the server, other than localhost")
	cmd.AddCommand(newChangesCommand(), newAcceptCommand())
	return cmd
}

func listenMCP(ctx context.Context, cmd *cobra.Command, engine *home.Engine, address string, hosts []string) error {
	key, keySource, err := engine.Dir.APIKey()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; --listen takes an address such as 127.0.0.1:8002", err)
	}
	defer listener.Close()
	base := "http://" + listener.Addr().String()
	err = report(cmd, map[string]string{"url": base, "key_source": keySource},
		"Sentinel's MCP tools are at %s/mcp and %[1]s/sse\nThe key is in %s\n", base, plain(keySource))
	if err != nil {
		return err
	}
	return advisor.ServeHTTP(ctx, engine, listener, access.NewGuard(key, listener.Addr(), hosts...))
}
