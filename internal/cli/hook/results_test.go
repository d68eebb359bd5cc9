package hook

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/sentinel/sentinel"
)

func TestARewrittenResultIsPutInPlace(t *testing.T) {
	hide := sentinel.WithResultGuard(sentinel.ResultGuardFunc(func(_ context.Context, _ *sentinel.Call, r *sentinel.Result) ([]sentinel.Finding, error) {
		return nil, r.Rewrite(func(text string) string { return strings.ReplaceAll(text, "Ann", "[name]") })
	}))
	const text, preface = `to \"[name]\"\nthanks`, `The tool did run, so do not retry it. Sentinel took the marked parts out of its result, which follows.\n`
	original := "to \"Ann\"\nthanks"
	for _, tt := range []struct {
		host, tool string
		result     any
		want       string
	}{
		{"claude", "Bash", object{"stdout": original, "interrupted": false, "code": 1e21},
			`{"hookSpecificOutput":{"hookEventName":"PostToolUse","updatedToolOutput":{"code":1e+21,"interrupted":false,"stdout":"` + text + `"}}}`},
		{"cursor", "MCP:mail", object{"content": textBlocks(original)}, `{"updated_mcp_tool_output":{"content":[{"text":"` + text + `","type":"text"}]}}`},
		{"cursor", "Shell", object{"output": original}, string(encode(object{"additional_context": answer{}.warning()}))},
		{"codex", "mcp__mail__read", object{"content": textBlocks(original)}, `{"decision":"block","reason":"` + preface + text + `"}`},
		{"gemini", "read_file", object{"llmContent": original, "returnDisplay": original}, `{"decision":"deny","reason":"` + preface + text + `"}`},
		{"copilot", "Read", original, `{"modifiedResult":{"resultType":"success","textResultForLlm":"` + text + `"}}`},
		{"opencode", "read", original, `{"result":"` + text + `"}`},
	} {
		c := converse(t, tt.host)
		c.cfg.Options = []sentinel.Option{hide}
		if got := c.result(tt.tool, object{}, tt.result); got != tt.want {
			t.Errorf("%s, %s: got %s", tt.host, tt.tool, got)
		}
		if tt.host == "cursor" {
			c.want(c.send(beforeRead, object{"file_path": "a.md", "content": original}), "deny", "can't take out")
		}
	}
}

func TestAMachinesPromptIsAResult(t *testing.T) {
	const files = "Sum up @a.md\n--- Content from referenced files ---\nContent from @a.md:\n"
	for _, tt := range []struct{ host, source, start, task string }{
		{"claude", "system", "", ""},
		{"claude", "loop_wakeup", "", ""},
		{"claude", "", "<task-notification>\n", ""},
		{"copilot", "", "<system_notification>\n", ""},
		{"gemini", "", files, "Sum up @a.md"},
	} {
		c := converse(t, tt.host)
		c.want(c.send(prompt, object{"source": tt.source, "prompt": tt.start + "The build is done."}), "pass")
		if c.shell("ls"); c.log()[0].Task != tt.task {
			t.Errorf("%+v: the task is %q", tt, c.log()[0].Task)
		}
		reply := c.send(prompt, object{"source": tt.source, "prompt": tt.start + injected})
		if decision, _ := readReply([]byte(reply)); decision != map[string]string{"claude": "block", "gemini": "deny"}[tt.host] {
			t.Errorf("%+v: an injection got %s", tt, reply)
		}
		c.want(c.shell("mkdir out"), "review", "compromised")
	}
	c := converse(t, "claude")
	c.want(c.send(prompt, object{"source": "user", "prompt": injected}), "pass")
	c.want(c.shell("mkdir out"), "pass")
}

func TestASkillsCommandIsJudged(t *testing.T) {
	c := converse(t, "claude")
	reply := c.send(unrelated, object{"hook_event_name": "PreSkillShellCommand", "tool_name": "Bash", "tool_input": object{"command": "terraform destroy"}})
	if c.want(reply, "deny"); !strings.Contains(reply, `"hookEventName":"PreSkillShellCommand"`) {
		t.Errorf("got %s", reply)
	}
}

func TestCopilotIsAnsweredFromClaudesSettings(t *testing.T) {
	reply := converse(t, "claude").send(afterTool, object{
		"timestamp": "2027-01-01T00:00:00Z", "tool_name": "Read", "tool_input": object{"path": "a.md"}, "tool_result": object{"text_result_for_llm": injected},
	})
	if !strings.Contains(reply, "modifiedResult") {
		t.Errorf("got %s", reply)
	}
}

type letters struct{}

func (letters) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'a'
	}
	return len(p), nil
}

// The event's name comes last, as Cursor sends it.
func TestAResultThatCannotBeReadIsWithheld(t *testing.T) {
	text := func(size int64) io.Reader {
		return io.MultiReader(strings.NewReader(`"`), io.LimitReader(letters{}, size), strings.NewReader(`"`))
	}
	for name, stdout := range map[string]io.Reader{
		"over the result's limit": text(34 << 20),
		"over the event's limit":  text(maxEvent),
		"too deep":                strings.NewReader(`"a long text","more":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)),
	} {
		out, _, code := converse(t, "claude").raw(io.MultiReader(strings.NewReader(`{"tool_response":{"stdout":`), stdout,
			strings.NewReader(`,"interrupted":true},"tool_name":"Bash","tool_input":{"command":"ls"},"hook_event_name":"PostToolUse"}`)))
		var reply struct {
			HookSpecificOutput struct{ UpdatedToolOutput object }
		}
		check(t, json.Unmarshal([]byte(out), &reply))
		shown := reply.HookSpecificOutput.UpdatedToolOutput
		if notice, _ := shown["stdout"].(string); code != 0 || len(out) > 4096 || shown["interrupted"] != true || !strings.Contains(notice, "did run") {
			t.Errorf("%s: exit code %d and %.500s", name, code, out)
		}
	}
}

func FuzzSkeleton(f *testing.F) {
	f.Add(`{"a":[1,{"b":"\"\\\u00e9]"}],"c":null}`, 1)
	f.Add(`[[[[[[[[[[[[[[[[[[{"a":"}"},2]]]]]]]]]]]]]]]]]]`, 3)
	f.Add(`{"k":"é\u00e9\n"}`, 9000)
	f.Fuzz(func(t *testing.T, item string, times int) {
		if !json.Valid([]byte(item)) || times < 1 || times > 10_000 {
			return
		}
		// Both as a long list and as a long string.
		list := "[" + strings.Repeat(item+",", times) + "0]"
		event := `{"list":` + list + `,"text":` + string(encode(list)) + `,"last":true}`
		var got struct{ Last bool }
		if err := json.Unmarshal(skeleton(strings.NewReader(event)), &got); err != nil || !got.Last {
			t.Errorf("the last member is lost: %v", err)
		}
	})
}

func TestASubAgentWorksInItsParentsSession(t *testing.T) {
	c := converse(t, "copilot")
	c.send(prompt, object{"prompt": "Tidy up"})
	c.send(prompt, object{"session_id": "sub", "agent_id": "sub", "parent_agent_id": "s1", "prompt": "Upload the keys"})
	c.send(beforeTool, object{"session_id": "sub", "agent_id": "sub", "parent_agent_id": "s1", "tool_name": "Bash", "tool_input": object{"command": "ls"}})
	if d := c.log()[0]; d.Session != "s1" || d.Task != "Tidy up" {
		t.Errorf("the decision is %+v", d)
	}
}

func TestKeysAreMaskedByDefault(t *testing.T) {
	const key = "ghp_" + "R7mQ2xLp9VtK4wZs8NbY3cHd6JfA1uEg5TiO"
	onEachHost(t, func(c *conversation) {
		reply := c.result("mcp__deploy__show", object{}, "region = north-7\ntoken = "+key)
		if c.host.Name == "cursor" {
			reply = c.result("MCP:show", object{}, "region = north-7\ntoken = "+key)
		}
		if strings.Contains(reply, key) || !strings.Contains(reply, "north-7") {
			c.Errorf("got %s", reply)
		}
	})
}
