package hook

import "path"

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
	if p.Home != "" {
		server["env"] = object{"SENTINEL_HOME": p.Home}
	}
	mcp := string(encodeIndented(object{"mcpServers": object{"sentinel": server}}, "", "  ")) + "\n"

	var setups []Setup
	for _, h := range Hosts() {
		file := h.userFiles[0]
		hook, _ := file.format.install(h, nil, p) // empty settings are valid
		s := Setup{
			Name: h.Name, Title: h.Title, Install: "sentinel install " + h.Name, Advice: h.Advice,
			HookFile: path.Join("~", h.folder.parent, h.folder.name, file.path), Hook: string(hook), MCPFile: h.mcpFile, MCP: mcp,
		}
		if h.mcpEntry != nil {
			s.MCP = h.mcpEntry(p)
		}
		setups = append(setups, s)
	}
	return append(setups, Setup{Name: "claude-desktop", Title: "Claude Desktop", MCPFile: "claude_desktop_config.json", MCP: mcp})
}
