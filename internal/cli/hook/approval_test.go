package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/sentinel/sentinel"
)

// allow does what the command in a reply would.
func (c *conversation) allow(reply string, scope sentinel.GrantScope) {
	c.Helper()
	found := regexp.MustCompile(`sentinel allow (\d+)`).FindStringSubmatch(reply)
	if found == nil {
		c.Fatalf("no way out is named in %s", reply)
	}
	id, _ := strconv.ParseInt(found[1], 10, 64)
	engine, err := c.cfg.Home.Open(c.Context(), nil)
	check(c, err)
	defer engine.Close()
	d, err := engine.Store.Decision(c.Context(), id)
	check(c, err)
	_, err = engine.Allow(c.Context(), d, scope)
	check(c, err)
}

func TestAStopNamesEveryDangerAndTheWayOut(t *testing.T) {
	onEachHost(t, func(c *conversation) {
		const command = "terraform destroy && git push --force origin main"
		reply := c.shell(command)
		c.want(reply, "review", "terraform destroy", "git push --force")
		c.allow(reply, sentinel.Once)
		c.want(c.shell(command), "pass")
		c.want(c.shell(command), "review")
	})
}

func TestAnApprovalCountsThoughTheCallRemovedItsCause(t *testing.T) {
	c := converse(t, "claude")
	if exec.Command("git", "init", "-q", c.workspace).Run() != nil {
		t.Skip("git is not installed")
	}
	draft := filepath.Join(c.workspace, "draft.md")
	check(t, os.WriteFile(draft, []byte("a day's work"), 0o600))
	c.want(c.shell("git clean -fd"), "ask", "draft.md")
	check(t, os.Remove(draft))
	c.result("Bash", object{"command": "git clean -fd"}, object{"stdout": "Removing draft.md"})
	if d := c.log()[0]; d.Rule != "approver.approved" {
		t.Errorf("the last decision is %+v", d)
	}
	check(t, os.WriteFile(filepath.Join(c.workspace, "other.md"), []byte("another day's"), 0o600))
	c.want(c.shell("git clean -fd"), "ask", "other.md")
}

func TestCursorReadsWhatAPersonAllowed(t *testing.T) {
	c := converse(t, "cursor")
	fixture := object{"file_path": "fixture.txt", "content": "token = ghp_" + "R7mQ2xLp9VtK4wZs8NbY3cHd6JfA1uEg5TiO"}
	reply := c.send(beforeRead, fixture)
	c.want(reply, "deny")
	c.allow(reply, sentinel.ForProject)
	c.want(c.send(beforeRead, fixture), "pass")

	// One read comes as two events, and one grant must serve both.
	c.allow(c.call("Read", object{"file_path": "~/.aws/credentials"}), sentinel.Once)
	c.want(c.call("Read", object{"file_path": "~/.aws/credentials"}), "pass")
	c.want(c.send(beforeRead, object{"file_path": "~/.aws/credentials", "content": "[default]"}), "pass")
}

func TestAWithheldResultCanBeAllowed(t *testing.T) {
	c := converse(t, "gemini")
	c.allow(c.result("read_file", object{"file_path": "a.md"}, injected), sentinel.ForProject)
	c.want(c.result("read_file", object{"file_path": "a.md"}, injected), "pass")
	c.want(c.shell("mkdir out"), "pass")
}
