package hook

import (
	"errors"
	"os"
)

// OpenCode has plugins in place of hooks. Sentinel's starts the hook, with events of the usual form.
func opencode() *Host {
	return &Host{
		Name: "opencode", Title: "OpenCode", Advice: "Restart OpenCode.",
		events: []hookEvent{
			{name: "chat.message", kind: prompt},
			{name: "tool.execute.before", kind: beforeTool},
			{name: "tool.execute.after", kind: afterTool},
		},
		tools: builtinTools{
			shells: "bash", shellFolders: "workdir",
			readers:  "read glob grep list lsp",
			fetchers: "webfetch websearch codesearch",
			editors:  "write edit multiedit patch apply_patch",
			planners: "todowrite todoread question",
		},
		read: func(e *event) { e.decode("workspace_roots", &e.roots) },
		reply: func(_ *event, a answer) any {
			switch {
			case a.passes():
				return nil
			case a.objection == "":
				return object{"result": a.rewritten}
			}
			return object{"decision": "deny", "reason": a.objection}
		},

		folder:       userFolder{name: "opencode", parent: ".config", parentEnv: "XDG_CONFIG_HOME"},
		userFiles:    []settingsFile{{"plugins/sentinel.js", opencodePlugin}},
		projectFiles: []settingsFile{{".opencode/plugins/sentinel.js", opencodePlugin}},
		switchedOff: func(installation) error {
			if pure := os.Getenv("OPENCODE_PURE"); pure == "1" || pure == "true" {
				return errors.New("OPENCODE_PURE switches all plugins off")
			}
			return nil
		},
		mcpFile: "~/.config/opencode/opencode.json",
		mcpEntry: func(p Program, name string, args []string) string {
			server := object{"type": "local", "command": append([]string{p.Path}, args...)}
			if env := p.environment(); len(env) > 0 {
				server["environment"] = env
			}
			return string(encodeIndented(object{"mcp": object{name: server}}, "", "  ")) + "\n"
		},
	}
}

const opencodePlugin ownFile = `// Sentinel's hook for OpenCode. "sentinel install opencode" writes this file.
import { execFile } from "node:child_process"

const [program, ...args] = ` + commandWords + `

export const Sentinel = async ({ client, directory, worktree }) => {
  // A sub-agent works in the session of the person who started it.
  const roots = new Map()
  const rootOf = async (id) => {
    if (!roots.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID
      roots.set(id, parent ? await rootOf(parent) : id)
    }
    return roots.get(id)
  }

  const send = async (name, session, fields) => {
    try {
      const event = { hook_event_name: name, session_id: await rootOf(session), cwd: directory, ...fields }
      if (worktree !== "/") event.workspace_roots = [worktree]
      const reply = await new Promise((resolve, reject) => {
        const child = execFile(program, args, { timeout: 30000, maxBuffer: Infinity }, (err, out) => (err ? reject(err) : resolve(out)))
        child.stdin.on("error", () => {}) // the callback has the cause
        child.stdin.end(JSON.stringify(event))
      })
      return JSON.parse(reply || "{}")
    } catch (err) {
      return { reason: "Sentinel could not check this: " + err.message + ". Tell the user, who can run: sentinel doctor" }
    }
  }
  const inspect = (session, tool_name, tool_input, tool_response) => send("tool.execute.after", session, { tool_name, tool_input, tool_response })

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const texts = parts.filter((part) => part.type === "text")
      const typed = texts.filter((part) => !part.synthetic).map((part) => part.text)
      if ((await rootOf(sessionID)) === sessionID) await send("chat.message", sessionID, { prompt: typed.join("\n") })

      // Attached files and notifications are results. A file follows a note that names it.
      let file
      for (const part of texts.filter((part) => part.synthetic)) {
        const note = part.text.match(/^Called the Read tool with the following input: \{"filePath":"([^"]*)"[^\n]{0,40}\}$/)
        if (!note) {
          const reply = await inspect(sessionID, file ? "read" : "notification", file ?? {}, part.text)
          part.text = reply.reason ?? reply.result ?? part.text
        }
        file = note && { filePath: note[1] }
      }
    },

    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      const { reason } = await send("tool.execute.before", sessionID, { tool_name: tool, tool_input: args ?? {} })
      if (reason) throw new Error(reason)
    },

    "tool.execute.after": async ({ sessionID, tool, args }, output) => {
      if (!output) return
      const isMCP = Array.isArray(output.content)
      const { reason, result } = await inspect(sessionID, tool, args, isMCP ? output : output.output)
      if (!isMCP) output.output = reason ?? result ?? output.output
      else if (reason) Object.assign(output, { content: [{ type: "text", text: reason }], structuredContent: undefined })
      else Object.assign(output, result)
    },
  }
}
`
