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
	// Proxy, in the same file, serves the registered MCP servers through the proxy, which enforces.
	Proxy string `json:"proxy"`
}

// Setups returns the set-up for each host, and for Claude Desktop.
func Setups(p Program) []Setup {
	var setups []Setup
	for _, h := range Hosts() {
		file := h.userFiles[0]
		hook, _ := file.format.install(h, nil, p) // empty settings are valid
		s := Setup{
			Name: h.Name, Title: h.Title, Install: shellLine(p.invoking("install", h)), Advice: h.Advice,
			HookFile: path.Join("~", h.folder.parent, h.folder.name, file.path), Hook: string(hook), MCPFile: h.mcpFile,
		}
		setups = append(setups, s.withMCP(p, h.mcpEntry))
	}
	return append(setups, Setup{Name: "claude-desktop", Title: "Claude Desktop", MCPFile: "claude_desktop_config.json"}.withMCP(p, nil))
}

func (s Setup) withMCP(p Program, entry func(Program, string, []string) string) Setup {
	if entry == nil {
		entry = usualMCPEntry
	}
	s.MCP, s.Proxy = entry(p, "sentinel", []string{"mcp"}), entry(p, "guarded", []string{"proxy", "--approval-timeout", "2m"})
	return s
}

func usualMCPEntry(p Program, name string, args []string) string {
	server := object{"command": p.Path, "args": args}
	if env := p.environment(); len(env) > 0 {
		server["env"] = env
	}
	return string(encodeIndented(object{"mcpServers": object{name: server}}, "", "  ")) + "\n"
}
