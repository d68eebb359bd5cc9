package hook

import "fmt"

// A Setup is the text that a person copies to connect one application to Sentinel.
type Setup struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Install is the command that adds Hook to HookFile, and Advice what is left to do then.
	// All four are empty for an application without hooks.
	Install  string `json:"install,omitempty"`
	HookFile string `json:"hook_file,omitempty"`
	Hook     string `json:"hook,omitempty"`
	Advice   string `json:"advice,omitempty"`
	// MCP, in MCPFile, adds Sentinel's MCP server, which advises and does not enforce.
	MCPFile string `json:"mcp_file"`
	MCP     string `json:"mcp"`
}

// Setups returns the set-up for each host, and for Claude Desktop.
func Setups(p Program) []Setup {
	server := object{"command": p.Path, "args": []string{"mcp"}}
	toml := fmt.Sprintf("[mcp_servers.sentinel]\ncommand = %s\nargs = [\"mcp\"]\n", encode(p.Path, "", ""))
	if p.Home != "" {
		server["env"] = object{"SENTINEL_HOME": p.Home}
		toml += fmt.Sprintf("env = { SENTINEL_HOME = %s }\n", encode(p.Home, "", ""))
	}
	mcp := string(encode(object{"mcpServers": object{"sentinel": server}}, "", "  ")) + "\n"

	var setups []Setup
	for _, h := range Hosts() {
		settings, _ := h.Install(nil, p) // empty settings are valid
		s := Setup{
			Name: h.Name, Title: h.Title, Install: "sentinel install " + h.Name, Advice: h.Advice,
			HookFile: "~/" + h.settings.folder + "/" + h.settings.file, Hook: string(settings), MCP: mcp,
		}
		switch h.Name {
		case "claude":
			s.MCPFile = ".mcp.json"
		case "cursor":
			s.MCPFile = "~/.cursor/mcp.json"
		case "codex":
			s.MCPFile, s.MCP = "~/.codex/config.toml", toml
		default:
			s.MCPFile = s.HookFile
		}
		setups = append(setups, s)
	}
	return append(setups, Setup{Name: "claude-desktop", Title: "Claude Desktop", MCPFile: "claude_desktop_config.json", MCP: mcp})
}
