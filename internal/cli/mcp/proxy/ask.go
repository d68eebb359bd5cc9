package proxy

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/secrets"
)

const (
	// answerWithin is how long a person has to answer.
	answerWithin = 10 * time.Minute
	maxQuestions = 256
	questionKey  = "sentinel_approval"
	statePrefix  = "sentinel.1."
)

type askerKey struct{}

// Approve is the approver of a proxy's Sentinel. It asks the person behind the client whose call ctx belongs to.
func Approve(ctx context.Context, d sentinel.Decision) (bool, error) {
	a, ok := ctx.Value(askerKey{}).(*asker)
	if !ok {
		return false, errors.New("there is no client to ask")
	}
	return a.ask(ctx, d)
}

// An asker settles one request's Review. Up to protocol 2025-11-25 it sends the client a question
// and waits. Since then the question is the call's result, and the call comes again with the answer.
type asker struct {
	*proxy
	server, name string
	req          *request
	args         json.RawMessage
	change       *Change

	// asked and reply are set where the request came with an answer to an open question.
	asked *question
	reply object
	// pending is the result that asks, where the call has to come again.
	pending json.RawMessage
}

// newAsker takes the proxy's own state and answer out of req, so that no server sees them.
func (p *proxy) newAsker(u *upstream, req *request, name string, args json.RawMessage, change *Change) *asker {
	a := &asker{proxy: p, server: u.name, name: name, req: req, args: args, change: change}
	if state := get[string](req.params, "requestState"); strings.HasPrefix(state, statePrefix) {
		reply := get[object](get[object](req.params, "inputResponses"), questionKey)
		delete(req.params, "requestState")
		delete(req.params, "inputResponses")
		if a.asked = p.questions.take(state); a.asked != nil {
			a.reply = reply
			maps.Copy(req.params, a.asked.resume)
		}
	}
	return a
}

func (a *asker) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, askerKey{}, a)
}

// declined reports a no, which holds even if the call has since stopped needing approval.
func (a *asker) declined() bool { return a.asked != nil && !approves(a.reply) }

func (a *asker) ask(ctx context.Context, d sentinel.Decision) (bool, error) {
	if !a.clientCanAsk() {
		if a.Inbox == nil {
			return false, errors.New("this MCP client can't ask a person")
		}
		return a.Inbox(ctx, d)
	}
	if !a.req.stateless() {
		ctx, cancel := context.WithTimeout(ctx, answerWithin)
		defer cancel()
		result, err := a.client.call(ctx, message{method: "elicitation/create", body: encode(a.form(d))})
		if err != nil {
			return false, err
		}
		reply, err := readObject(result)
		return approves(reply), err
	}

	subject := a.subject(d)
	if a.asked != nil && a.questions.isAbout(a.asked, subject) {
		return approves(a.reply), nil
	}
	resume := maps.Clone(a.req.params)
	maps.DeleteFunc(resume, func(key string, _ json.RawMessage) bool { return key != "requestState" && key != "inputResponses" })
	state, err := a.questions.open(subject, resume)
	if err != nil {
		return false, err
	}
	a.pending = encode(map[string]any{
		"resultType": "input_required", "requestState": state,
		"inputRequests": map[string]any{questionKey: map[string]any{"method": "elicitation/create", "params": a.form(d)}},
	})
	return false, sentinel.ErrPending
}

func (a *asker) clientCanAsk() bool {
	var capabilities object
	if a.req.stateless() {
		capabilities = get[object](get[object](a.req.params, "_meta"), mcp.MetaKeyClientCapabilities)
	} else if hello := a.hello.Load(); hello != nil {
		capabilities = hello.capabilities
	}
	modes := get[object](capabilities, "elicitation")
	return modes != nil && (modes["form"] != nil || modes["url"] == nil)
}

// subject is all that an approval covers: the exact call, and the objections that the person saw.
func (a *asker) subject(d sentinel.Decision) []byte {
	parts := []string{a.server, a.req.method, get[string](a.req.params, "name"), string(a.args)}
	if a.change != nil {
		parts = append(parts, a.change.ID)
	}
	for _, f := range d.Objections() {
		if f.Stage != sentinel.StageReviewer { // that only repeats a doubt, and may differ each time
			parts = append(parts, f.Rule, f.Evidence)
		}
	}
	return encode(parts)
}

// form returns the question. It has a field, since some clients accept an empty form unasked.
func (a *asker) form(d sentinel.Decision) map[string]any {
	lines := []string{fmt.Sprintf("Sentinel: may %s run on %s?", a.name, a.server), "Arguments: " + d.Action}
	if len(a.args) > value.MaxShown {
		lines = append(lines, fmt.Sprintf("They are shortened here, from %d bytes.", len(a.args)))
	}
	for _, f := range d.Objections() {
		if lines = append(lines, "Why ask: "+f.Reason+" ["+f.Rule+"]"); f.Evidence != "" {
			lines = append(lines, "  Evidence: "+f.Evidence)
		}
	}
	if a.change != nil {
		for _, field := range a.change.Fields() {
			now, _ := value.Show(string(a.change.After[field]), 1000, secrets.Mask)
			lines = append(lines, "Its "+field+" is now: "+now)
		}
	}
	for i, line := range lines {
		lines[i] = strings.Map(visible, line)
	}
	return map[string]any{
		"message": strings.Join(lines, "\n"),
		"requestedSchema": map[string]any{"type": "object", "properties": map[string]any{
			"approve": map[string]any{"type": "boolean", "title": "Run this call", "default": true},
		}},
	}
}

// visible keeps a call from adding lines to the question, or turning its text round.
func visible(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return unicode.ReplacementChar
}

func approves(reply object) bool {
	box := get[object](reply, "content")["approve"]
	return get[string](reply, "action") == "accept" && (box == nil || string(box) == "true")
}

// questions holds those that wait for their call to come again. A client may send an answer that
// nobody asked for, so each has a state that is signed over its subject, and is good for one use.
type questions struct {
	key []byte

	mu      sync.Mutex
	byState map[string]*question
}

type question struct {
	nonce, state string
	expires      time.Time
	// resume is the server's own state and answers, if the call was in the middle of the server's questions.
	resume object
}

func newQuestions() *questions {
	return &questions{key: []byte(rand.Text()), byState: map[string]*question{}}
}

func (qs *questions) sign(nonce string, subject []byte) string {
	mac := hmac.New(sha256.New, qs.key)
	mac.Write(append([]byte(nonce), subject...))
	return statePrefix + nonce + "." + hex.EncodeToString(mac.Sum(nil))
}

func (qs *questions) isAbout(q *question, subject []byte) bool {
	return hmac.Equal([]byte(q.state), []byte(qs.sign(q.nonce, subject)))
}

func (qs *questions) open(subject []byte, resume object) (state string, _ error) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(qs.byState, func(_ string, q *question) bool { return now.After(q.expires) })
	if len(qs.byState) >= maxQuestions {
		return "", fmt.Errorf("the limit of %d unanswered questions is reached", maxQuestions)
	}
	q := &question{nonce: rand.Text(), expires: now.Add(answerWithin), resume: resume}
	q.state = qs.sign(q.nonce, subject)
	qs.byState[q.state] = q
	return q.state, nil
}

// take uses up the question with a state. It returns nil if none is open.
func (qs *questions) take(state string) *question {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.byState[state]
	delete(qs.byState, state)
	if q == nil || time.Now().After(q.expires) {
		return nil
	}
	return q
}
