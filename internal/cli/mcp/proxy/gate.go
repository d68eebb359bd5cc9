package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/injection"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/internal/verdict"
)

// codeRefused is outside the range that JSON-RPC and MCP reserve.
const codeRefused = 403

// gate judges a call of a tool, or the reading of a resource or a prompt, then sends it on and
// inspects the answer. It declares nothing of a tool, since annotations are only the server's word.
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
			return p.refuse(req, tool.withheld)
		}
	}

	var opts []sentinel.ToolOption
	if tool.change != nil {
		opts = append(opts, sentinel.NeedsApproval(tool.change.reason()))
	}
	a := p.newAsker(u, &req, name, args, tool.change)
	_, err := sentinel.Check(a.into(ctx), name, args, opts...)
	switch {
	case a.pending != nil:
		return a.pending, nil
	case err != nil:
		return p.refuse(req, err)
	case a.declined():
		return p.refuse(req, failure(codeRefused, "the call did not run, as a person said no."))
	case tool.change != nil:
		p.adopt(ctx, tool.change)
	}
	result, err := p.send(ctx, u, req)
	return p.inspect(ctx, req, name, args, result, err)
}

// inspect returns what the client may have of a server's answer.
func (p *proxy) inspect(ctx context.Context, req request, name string, args, result json.RawMessage, sendErr error) (json.RawMessage, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	answer := said(result, sendErr)
	shown, err := sentinel.Inspect(ctx, name, args, answer, nil)
	if err != nil {
		return p.refuse(req, err)
	}
	if rewritten, ok := shown.(json.RawMessage); ok {
		return rewritten, nil
	}
	if !reflect.DeepEqual(shown, answer) { // an error, or a result whose binary content was decoded
		return p.refuse(req, failure(codeRefused, "the answer is withheld, as a part of it must not reach the model and can't be cut out."))
	}
	return result, sendErr
}

// said returns the text in a server's answer. Even a failure to reach the server may quote it.
func said(result json.RawMessage, err error) any {
	if wire, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return map[string]any{"error": wire.Message, "data": wire.Data}
	} else if err != nil {
		return err.Error()
	}
	return legible(result)
}

// refuse tells a tool's caller in a result, which hosts show to the model, and any other in an error.
func (p *proxy) refuse(req request, cause error) (json.RawMessage, error) {
	message := cause.Error()
	if refusal, ok := errors.AsType[*sentinel.Refusal](cause); ok && refusal.Verdict == sentinel.Halt && p.session.Compromised() {
		message += " The session's id is " + p.session.ID() + "."
	}
	if req.method != "tools/call" {
		return nil, &jsonrpc.Error{Code: codeRefused, Message: message}
	}
	result := object{}.with("isError", true).with("content", []map[string]string{{"type": "text", "text": message}})
	if req.stateless() {
		result = result.with("resultType", "complete")
	}
	return encode(result), nil
}

// screen returns an error for an injection in what a server says outside any call: its definitions,
// instructions, notifications and requests. Such text speaks to the model by right, so the session does not
// remember it as an outsider's. Nor is the session halted, since the model never sees what is withheld.
func (p *proxy) screen(u *upstream, method, item string, content json.RawMessage) error {
	return p.screenValue(u, method, item, legible(content))
}

func (p *proxy) screenValue(u *upstream, method, item string, content any) error {
	flat, err := value.Result(content)
	report := injection.Scan(value.Join(flat.Fields))
	if err == nil && !report.Injected() {
		return nil
	}
	name := "the server " + u.Name
	shown, err := sentinel.Inspect(p.aside(), name, map[string]string{"message": method, "item": item}, content, nil)
	refusal, ok := errors.AsType[*sentinel.Refusal](err)
	if err == nil && !reflect.DeepEqual(shown, content) { // what is left of a poisoned definition is not to be used
		found := report.Findings[slices.IndexFunc(report.Findings, func(f injection.Finding) bool { return f.Certain })]
		refusal = &sentinel.Refusal{}
		refusal.Stage, refusal.Rule = verdict.StageScanner, "injection."+string(found.Category)
		refusal.Hint = "If it is a false alarm, a person can accept the finding " + found.Hash + "."
	} else if !ok {
		return err
	}
	// The server chose these two, so they go to the person's log and never into what the model reads.
	item, _ = value.Show(item, 200, secrets.Mask)
	method, _ = value.Show(method, 200, secrets.Mask)
	p.Log.Warn("sentinel: withheld", "server", u.Name, "message", method, "item", item, "rule", refusal.Rule, "hint", refusal.Hint)
	if refusal.Stage == verdict.StageScanner {
		return failure(codeRefused, "this is withheld, as what %s says of it holds a prompt injection. %s", name, refusal.Hint)
	}
	return failure(codeRefused, "this is withheld, as %s.", refusal.Reason)
}

// sendScreened is send for a request that is no call. The caller screens the result.
func (p *proxy) sendScreened(ctx context.Context, u *upstream, req request) (json.RawMessage, error) {
	result, err := p.send(ctx, u, req)
	if err == nil {
		return result, nil
	}
	if withheld := p.screenValue(u, req.method, "", said(nil, err)); withheld != nil {
		return nil, withheld
	}
	return nil, fmt.Errorf("%s: %w", u.Name, err)
}

// vetGreeting returns a server's answer to the handshake, without instructions that hold an injection.
func (p *proxy) vetGreeting(u *upstream, result json.RawMessage) (object, error) {
	greeting, err := readObject(result)
	if err != nil {
		return nil, err
	}
	instructions := greeting["instructions"]
	delete(greeting, "instructions")
	if err := p.screen(u, "initialize", "", encode(greeting)); err != nil {
		return nil, err
	}
	if instructions != nil && p.screen(u, "initialize", "instructions", instructions) == nil {
		greeting["instructions"] = instructions
	}
	return greeting, nil
}
