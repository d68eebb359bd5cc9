package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/sentinel/sentinel"
)

// codeRefused is outside the range that JSON-RPC and MCP reserve.
const codeRefused = 403

// subjectKey returns the field that names what a method acts on, for the methods that are judged.
func subjectKey(method string) (string, bool) {
	if method == "resources/read" {
		return "uri", true
	}
	return "name", method == "tools/call" || method == "prompts/get"
}

// gate judges a call of a tool, or the reading of a resource or a prompt, then sends it on and inspects the answer.
func (p *proxy) gate(ctx context.Context, u *upstream, req request) (json.RawMessage, error) {
	// A server whose parser ignores case would run what was never judged.
	for key := range req.params {
		if slices.ContainsFunc([]string{"name", "arguments", "uri"}, func(judged string) bool { return key != judged && strings.EqualFold(key, judged) }) {
			return nil, failure(jsonrpc.CodeInvalidParams, "the field %q is one of the protocol's in another case", key)
		}
	}
	name, args := req.method, req.params["arguments"]
	var tool standing
	switch req.method {
	case "resources/read":
		args = encode(map[string]string{"uri": get[string](req.params, "uri")})
	case "tools/call":
		if name = get[string](req.params, "name"); name == "" {
			return nil, failure(jsonrpc.CodeInvalidParams, "the call names no tool")
		}
		var err error
		if tool, err = p.standingOf(ctx, u, name, req); err != nil {
			return nil, err
		} else if tool.withheld != nil {
			return refuse(ctx, req, tool.withheld)
		}
	}

	opts := append(tool.options(), sentinel.CallID(fmt.Sprint(req.id.Raw())))
	a := p.newAsker(u, &req, name, args, tool.change)
	_, err := sentinel.Check(a.into(ctx), name, args, opts...)
	switch {
	case a.pending != nil:
		return a.pending, nil
	case err != nil:
		return refuse(ctx, req, err)
	case a.declined():
		return refuse(ctx, req, failure(codeRefused, "the call did not run, as a person said no."))
	case tool.change != nil:
		p.adopt(ctx, tool.change)
	}
	return p.sendInspected(ctx, u, req, name, args, opts...)
}

// sendInspected is send for a call. It returns what the client may have of the result or the error.
func (p *proxy) sendInspected(ctx context.Context, u *upstream, req request, name string, args json.RawMessage, opts ...sentinel.ToolOption) (json.RawMessage, error) {
	answer, failed := p.send(ctx, u, req)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if failed != nil { // even a failure to reach the server may quote it
		answer = encode(wireError(failed))
	}
	before := legible(answer)
	after, err := sentinel.Inspect(ctx, name, args, before, nil, opts...)
	if err != nil {
		return refuse(ctx, req, err)
	}
	if answer = rewritten(answer, before, after); failed != nil {
		return nil, readError(answer)
	}
	return answer, nil
}

// refuse tells a tool's caller in a result, which hosts show to the model, and any other in an error.
func refuse(ctx context.Context, req request, cause error) (json.RawMessage, error) {
	text := cause.Error()
	session := sentinel.SessionFrom(ctx)
	if refusal, ok := errors.AsType[*sentinel.Refusal](cause); ok && refusal.Verdict == sentinel.Halt && session.Compromised() {
		text += "\nThe halt outlasts a restart. To end it, the user can run: sentinel session reset " + session.ID()
	}
	if req.method != "tools/call" {
		return nil, &jsonrpc.Error{Code: codeRefused, Message: text}
	}
	result := object{}.with("isError", true).with("content", []map[string]string{{"type": "text", "text": text}})
	if req.stateless() {
		result = result.with("resultType", "complete")
	}
	return encode(result), nil
}
