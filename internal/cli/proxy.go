package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/mcp/proxy"
	"github.com/sentinel/sentinel/internal/cli/mcp/registry"
)

type proxyFlags struct {
	session, agent, workspace, task string
	headers                         []string
	wait                            time.Duration
}

func newProxyCommand() *cobra.Command {
	var f proxyFlags
	cmd := &cobra.Command{
		Use:   "proxy [NAME|URL]... [-- SERVER...]",
		Short: "Guard MCP servers: judge each call and inspect each result",
		Long: "Stand between an MCP client, on standard input and output, and its servers: a command after --,\n" +
			"URLs, or names from the registry. With no argument, all the registered servers. They share one session.",
		Example: "  sentinel proxy -- npx -y @modelcontextprotocol/server-filesystem .\n" +
			"  sentinel proxy --header 'Authorization: Bearer ${TOKEN}' https://mcp.example.com/mcp\n" +
			"  sentinel proxy files mail",
		RunE: f.run,
	}
	cmd.Flags().StringVar(&f.session, "session", "", "the session's `id`, to share it between proxies or start afresh (default: one for this client, workspace and servers)")
	cmd.Flags().StringVar(&f.agent, "agent", "mcp-proxy", "the agent's `name`, for the log and for rules")
	cmd.Flags().StringVar(&f.workspace, "workspace", "", "the `folder` in which changing files is ordinary work (default: the current one)")
	cmd.Flags().StringVar(&f.task, "task", "", "what the agent is there to do, in your own `words`")
	cmd.Flags().StringArrayVar(&f.headers, "header", nil, "a `header` for the one HTTP server, as 'Name: value'; ${VAR} is read from the environment")
	cmd.Flags().DurationVar(&f.wait, "approval-timeout", 0, "where the client can't ask, wait this long for approval in the dashboard (default: refuse)")
	return cmd
}

func (f *proxyFlags) run(cmd *cobra.Command, args []string) error {
	if f.wait < 0 {
		return errors.New("--approval-timeout can't be negative")
	}
	workspace, err := filepath.Abs(f.workspace)
	if info, statErr := os.Stat(workspace); err != nil || statErr != nil || !info.IsDir() {
		return fmt.Errorf("the workspace %s is not a folder", f.workspace)
	}
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	var command []string
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		if args, command = args[:dash:dash], args[dash:]; len(command) == 0 {
			return errors.New("the server's command must follow --")
		} else if !slices.ContainsFunc(command, func(word string) bool { return !isURL(word) }) {
			args, command = append(args, command...), nil
		}
	}
	servers, err := f.servers(dir, args, command, cmd.ErrOrStderr())
	if err != nil {
		return err
	}

	ctx, stop := untilInterrupted(cmd)
	defer stop()
	live, err := dir.OpenLive(ctx, sentinel.WithApprover(proxy.Approve), sentinel.WithKeyMasking())
	if err != nil {
		return err
	}
	defer live.Close()
	cfg := proxy.Config{
		Sentinel: live.Sentinel, Servers: servers, Pins: proxy.PinsIn(string(dir)), Task: f.task,
		Session: []sentinel.SessionOption{sentinel.AgentName(f.agent), sentinel.Workspace(workspace)},
		// The servers count as they were named, so that no edit of the registry or the disk lifts a halt.
		SessionID: f.session, Setup: slices.Concat([]string{f.agent, workspace}, slices.Sorted(slices.Values(args)), command),
	}
	if f.wait > 0 {
		cfg.Inbox = live.Inbox(f.wait)
	}
	return proxy.Run(ctx, cfg, cmd.InOrStdin(), cmd.OutOrStdout())
}

func isURL(word string) bool {
	return registry.Server{Endpoint: word}.Transport() != registry.Stdio
}

func (f *proxyFlags) servers(dir home.Dir, names, command []string, stderr io.Writer) (servers []proxy.Server, _ error) {
	var entries []registry.Server
	if len(names) > 0 || command == nil {
		var err error
		if entries, err = lookUpServers(dir, names); err != nil {
			return nil, err
		}
	}
	header, err := readHeaders(f.headers)
	if err != nil {
		return nil, err
	}
	sites := 0
	for _, entry := range entries {
		if servers = append(servers, proxy.Endpoint(entry, header, stderr)); isURL(entry.Endpoint) {
			sites++
		}
	}
	if len(header) > 0 && sites != 1 {
		return nil, errors.New("--header needs exactly one HTTP server, so that no other gets the credential")
	}
	if command != nil {
		servers = append(servers, proxy.Command(command, stderr))
	}
	return servers, nil
}

// lookUpServers returns an entry for each name or URL, and the whole registry for none.
func lookUpServers(dir home.Dir, names []string) (entries []registry.Server, _ error) {
	registered, err := registry.In(string(dir)).List()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if isURL(name) {
			entries = append(entries, registry.Server{Endpoint: name})
		} else if i := slices.IndexFunc(registered, func(s registry.Server) bool { return s.Name == name }); i >= 0 {
			entries = append(entries, registered[i])
		} else {
			return nil, fmt.Errorf("%.100q is neither a URL nor a registered server; a command goes after --", name)
		}
	}
	if len(names) > 0 {
		return entries, nil
	} else if len(registered) == 0 {
		return nil, errors.New(`no server is registered; name one, as in "sentinel proxy -- SERVER..." or "sentinel proxy URL"`)
	}
	return registered, nil
}

func readHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		name, text, found := strings.Cut(line, ":")
		var unset error
		text = strings.TrimSpace(os.Expand(text, func(variable string) string {
			if os.Getenv(variable) == "" {
				unset = fmt.Errorf("--header %s names a variable that is not set", name)
			}
			return os.Getenv(variable)
		}))
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(text) {
			return nil, errors.New("--header takes 'Name: value'")
		} else if unset != nil {
			return nil, unset
		}
		header.Add(name, text)
	}
	return header, nil
}

func newChangesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "changes",
		Short: "Show the tools that have changed since the proxy first saw them",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := home.Locate()
			if err != nil {
				return err
			}
			changes, err := proxy.PinsIn(string(dir)).Changes()
			if err != nil {
				return err
			} else if len(changes) == 0 {
				return report(cmd, changes, "No tool has changed.")
			}
			var text, ids strings.Builder
			for _, c := range changes {
				fmt.Fprintf(&text, "%s  %s on %s\n", c.ID, plain(c.Tool), plain(c.Server))
				for _, field := range c.Fields() {
					fmt.Fprintf(&text, "  %s\n    was: %s\n    now: %s\n", plain(field), plain(string(c.Before[field])), plain(string(c.After[field])))
				}
				ids.WriteString(" " + c.ID)
			}
			return report(cmd, changes, "%s\nIf you trust them: sentinel mcp accept%s", &text, &ids)
		},
	}
}

func newAcceptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "accept ID...",
		Short: "Accept changes to tools, so that their calls no longer need approval",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			dir, err := home.Locate()
			if err != nil {
				return err
			}
			if err := proxy.PinsIn(string(dir)).Accept(ids...); err != nil {
				return fmt.Errorf("%w; \"sentinel mcp changes\" shows the ids", err)
			}
			return report(cmd, map[string][]string{"accepted": ids}, "Accepted %s.", strings.Join(ids, ", "))
		},
	}
}
