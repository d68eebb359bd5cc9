package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

type object = map[string]any

func jsonOf(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// A turn is a call that the model makes. The zero turn says "done".
type turn struct {
	tool string
	args object
}

// A scriptedModel takes its turns in order, in the protocol that it is asked in. It is also the
// hosts' HTTP proxy, and forwards nothing, so that they reach no other server.
type scriptedModel struct {
	*httptest.Server
	finished chan struct{}

	mu     sync.Mutex
	script []turn
	taken  int
	heard  strings.Builder
}

func newScriptedModel(t *testing.T, script []turn) *scriptedModel {
	m := &scriptedModel{script: script, finished: make(chan struct{})}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func (m *scriptedModel) hasHeard(text string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Contains(m.heard.String(), text)
}

func (m *scriptedModel) next(request []byte) (_ turn, id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.heard.Write(request)
	var offered struct{ Tools []any }
	if _ = json.Unmarshal(request, &offered); len(offered.Tools) == 0 { // as when a host asks for a title
		return turn{}, "aside"
	}
	if m.taken++; m.taken <= len(m.script) {
		return m.script[m.taken-1], fmt.Sprint("call_", m.taken)
	} else if m.taken == len(m.script)+1 {
		close(m.finished)
	}
	return turn{}, "last"
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var events func(turn, string) []object
	for suffix, protocol := range map[string]func(turn, string) []object{
		"/chat/completions": chatEvents, "/responses": responsesEvents, "/messages": messagesEvents, ":streamGenerateContent": geminiEvents,
	} {
		if strings.HasSuffix(r.URL.Path, suffix) {
			events = protocol
		}
	}
	request, err := io.ReadAll(r.Body)
	if events == nil || err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range events(m.next(request)) {
		if e["type"] != nil {
			fmt.Fprintf(w, "event: %s\n", e["type"])
		}
		fmt.Fprintf(w, "data: %s\n\n", jsonOf(e))
	}
}

func chatEvents(t turn, id string) []object {
	delta, finish := object{"role": "assistant", "content": "done"}, "stop"
	if t.tool != "" {
		call := object{"index": 0, "id": id, "type": "function", "function": object{"name": t.tool, "arguments": jsonOf(t.args)}}
		delta, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	return []object{{"id": id, "object": "chat.completion.chunk", "model": "m", "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}}
}

func responsesEvents(t turn, id string) []object {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "done"}}}
	if t.tool != "" {
		item = object{"type": "function_call", "call_id": id, "name": t.tool, "arguments": jsonOf(t.args)}
	}
	return []object{{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": object{"id": id}}}
}

func messagesEvents(t turn, id string) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "done"}, "end_turn"
	if t.tool != "" {
		block = object{"type": "tool_use", "id": id, "name": t.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": jsonOf(t.args)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{"id": id, "type": "message", "role": "assistant", "model": "m", "content": []object{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func geminiEvents(t turn, _ string) []object {
	part := object{"text": "done"}
	if t.tool != "" {
		part = object{"functionCall": object{"name": t.tool, "args": t.args}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
}
