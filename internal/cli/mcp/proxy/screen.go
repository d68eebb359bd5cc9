package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/injection"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/secrets"
)

// screen returns what the client may have of what a server says outside any call: its definitions,
// instructions, notifications and requests. A likely injection is cut out, and an unmistakable one is an
// error. Such text speaks to the model by right, so the session does not remember it as an outsider's.
// Nor is the session halted, since the model never sees what is withheld.
func (p *proxy) screen(u *upstream, about string, content json.RawMessage) (json.RawMessage, error) {
	before := legible(content)
	if flat, err := value.Result(before); err == nil && !injection.Scan(value.Join(flat.Fields)).Injected() {
		return content, nil
	}
	name := "the server " + u.name
	after, err := sentinel.Inspect(p.aside(), name, map[string]string{"message": about}, before, nil, sentinel.Outbound())
	// The server chose a part of this, so it goes to the person's log and never into what the model reads.
	about, _ = value.Show(about, 200, secrets.Mask)
	refusal, ok := errors.AsType[*sentinel.Refusal](err)
	if !ok {
		if !bytes.Equal(before, after) {
			p.Log.Warn(`sentinel: a likely injection was kept from the model; see "sentinel audit tail"`, "server", u.name, "in", about)
		}
		return rewritten(content, before, after), err
	}
	why := refusal.Reason + ". [" + refusal.Rule + "]"
	if refusal.Stage == sentinel.StageScanner {
		why = fmt.Sprintf("what %s says of it holds a prompt injection. [%s]", name, refusal.Rule)
	}
	if refusal.ID != 0 && refusal.Verdict != sentinel.Block {
		why += fmt.Sprintf(" If this is a false alarm, the user can run: sentinel allow %d --always", refusal.ID)
	}
	p.Log.Warn("sentinel: withheld", "server", u.name, "in", about, "why", why)
	return nil, failure(codeRefused, "this is withheld, as %s", why)
}

// screenWhole is screen for a server's own orders to the model. Whoever put an attack in them wrote
// the rest too, so a likely one withholds them all.
func (p *proxy) screenWhole(u *upstream, about string, content json.RawMessage) error {
	shown, err := p.screen(u, about, content)
	if err == nil && !bytes.Equal(shown, content) {
		return failure(codeRefused, "this is withheld, as what the server %s says of it holds a likely prompt injection. If this is a false alarm, "+
			"the user can find its number with: sentinel audit tail --session %s, and run: sentinel allow NUMBER --always", u.name, sentinel.SessionFrom(p.aside()).ID())
	}
	return err
}

// sendScreened is send for a request that is no call. The caller screens the result.
func (p *proxy) sendScreened(ctx context.Context, u *upstream, req request) (json.RawMessage, error) {
	result, err := p.send(ctx, u, req)
	if err == nil {
		return result, nil
	}
	said := encode(wireError(err))
	if shown, withheld := p.screen(u, req.method, said); withheld != nil {
		return nil, withheld
	} else if !bytes.Equal(shown, said) {
		err = readError(shown)
	}
	return nil, fmt.Errorf("%s: %w", u.name, err)
}

// greetingOf passes on the client's first request. Instructions that are withheld don't take the rest of the answer with them.
func (p *proxy) greetingOf(ctx context.Context, u *upstream, req request) (object, error) {
	result, err := p.sendScreened(ctx, u, req)
	if err != nil {
		return nil, err
	}
	greeting, err := readObject(result)
	if err != nil {
		return nil, err
	}
	instructions := greeting["instructions"]
	delete(greeting, "instructions")
	if result, err = p.screen(u, req.method, encode(greeting)); err != nil {
		return nil, err
	}
	greeting = fieldsOf(result)
	if instructions != nil && p.screenWhole(u, "instructions", instructions) == nil {
		greeting = greeting.with("instructions", instructions)
	}
	return greeting, nil
}
