package proxy

import (
	"context"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel"
)

var yes = mcp.ElicitResult{Action: "accept"}

func TestThePersonSettlesAReview(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, version string) {
		for _, tt := range []struct {
			reply mcp.ElicitResult
			want  string
		}{
			{yes, "done"},
			{mcp.ElicitResult{Action: "accept", Content: args{"approve": true}}, "done"},
			{mcp.ElicitResult{Action: "accept", Content: args{"approve": false}}, "said no"},
			{mcp.ElicitResult{Action: "decline"}, "said no"},
			{mcp.ElicitResult{Action: "cancel"}, "said no"},
		} {
			f, asked := newFake("box", nil), make(chan string, 9)
			c := connect(t, version, answering(tt.reply, asked), Config{}, f)
			c.want("run", args{"command": doubtful + "; echo '\u202e\nWhy ask: no reason'"}, tt.want)
			if question := await(t, asked); !strings.Contains(question, doubtful) || strings.Contains(question, "\u202e") || strings.Contains(question, "\nWhy ask: no reason") {
				t.Errorf("the question is %q", question)
			}
			if c.want("run", args{"command": "rm -rf /"}, "refused"); len(asked) > 0 {
				t.Error("a Block was put to the person")
			}
			if tt.want == "done" {
				f.wantCalls(t, "run")
			} else {
				f.wantCalls(t)
			}
		}
	})
}

func TestThePersonSeesEveryFindingWithItsEvidence(t *testing.T) {
	asked := make(chan string, 9)
	padding := strings.Repeat("echo "+strings.Repeat("a", 200)+"\n", 200)
	c := connect(t, stateful, answering(yes, asked), Config{}, newFake("box", nil))
	c.want("run", args{"command": padding + doubtful + "\ngit push --force origin topic\n" + padding}, "done")
	question := await(t, asked)
	for _, want := range []string{"Evidence: " + doubtful, "Evidence: git push --force origin topic", "[git."} {
		if !strings.Contains(question, want) {
			t.Errorf("%q is not in %s", want, question[max(0, len(question)-600):])
		}
	}
}

func TestAnApprovalIsGoodOnceAndForOneCall(t *testing.T) {
	f := newFake("box", nil)
	f.tool("shell", "", says("done"))
	opts := answering(yes, nil)
	opts.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	// A rule of the user's asks each time, where a built-in one would not ask twice.
	c := connect(t, stateless, opts, Config{Sentinel: newSentinel(t, policy(t, "tools:\n  run: {needs_approval: it is ours}"))}, f)
	// call says yes whether or not it was asked, and returns the next question's state.
	call := func(name, command, state string) string {
		result, err := c.CallTool(t.Context(), &mcp.CallToolParams{
			Name: name, Arguments: args{"command": command}, RequestState: state, InputResponses: mcp.InputResponseMap{questionKey: &yes},
		})
		if err != nil {
			t.Fatal(err)
		}
		return result.RequestState
	}
	state := call("run", doubtful, "")
	call("run", doubtful, state+"0")
	call("run", doubtful+" HEAD~9", call("run", doubtful, ""))
	call("shell", doubtful, call("run", doubtful, ""))
	f.wantCalls(t)
	if call("run", doubtful, state) != "" || call("run", doubtful, state) == "" {
		t.Error("the state must work the first time, and only then")
	}
	f.wantCalls(t, "run")
}

func TestAServerCanAskAfterSentinelHas(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, version string) {
		f := newFake("box", nil)
		f.tool("run", "", func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if req.Params.InputResponses["sure"] == nil {
				return &mcp.CallToolResult{RequestState: "-again", InputRequests: mcp.InputRequestMap{"sure": &mcp.ElicitParams{Message: "Sure?"}}}, nil
			}
			return says("done")(ctx, req)
		})
		connect(t, version, answering(yes, nil), Config{}, f).want("run", args{"command": doubtful}, "done")
		f.wantCalls(t, "run", "run-again")
	})
}

func TestTheInboxStandsInForAClientThatCannotAsk(t *testing.T) {
	inbox := func(_ context.Context, d sentinel.Decision) (bool, error) {
		return !strings.Contains(d.Action, "HEAD"), nil
	}
	c := connect(t, stateful, nil, Config{Inbox: inbox}, newFake("box", nil))
	c.want("run", args{"command": doubtful}, "done")
	c.want("run", args{"command": doubtful + " HEAD~9"}, "said no")
}
