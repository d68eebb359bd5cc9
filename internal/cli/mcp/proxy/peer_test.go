package proxy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// stillWorks makes one more call.
func stillWorks(c, s *wire) {
	c.t.Helper()
	c.send(`"id":99,"method":"ping"`)
	s.answer("ping", `"result":{}`)
	c.expect(`"id":99,"result":{}`)
}

func TestABadReplyFailsOnlyItsCall(t *testing.T) {
	for name, tt := range map[string]struct{ reply, want string }{
		"null id":       {`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error"}}`, `"code":-32700`},
		"no id":         {`{"jsonrpc":"2.0","result":{}}`, "without an id"},
		"odd id":        {`{"jsonrpc":"2.0","id":{},"result":{}}`, "without an id"},
		"NaN":           {`{"result":{"mean":NaN,"max":-Infinity},"jsonrpc":"2.0","id":1}`, "not valid JSON"},
		"cut short":     {`{"jsonrpc":"2.0","id":1,"result":{"text":"ab`, "not valid JSON"},
		"raw tab":       {"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"text\":\"a\tb\"}}", "not valid JSON"},
		"no result":     {`{"jsonrpc":"2.0","id":1}`, "no result"},
		"error as text": {`{"jsonrpc":"2.0","id":1,"error":"boom"}`, `"data":"boom"`},
		"too deep":      {`{"jsonrpc":"2.0","id":1,"result":` + strings.Repeat("[", 20000) + strings.Repeat("]", 20000) + "}", "not valid JSON"},
		"too long":      {`{"result":{"text":"` + strings.Repeat("a", maxMessage+1<<20) + `"},"jsonrpc":"2.0","id":1}`, "limit of 48 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, s, _ := wires(t)
			c.send(`"id":1,"method":"prompts/get","params":{"name":"p"}`)
			s.expect("prompts/get")
			s.write(tt.reply)
			if got := c.expect(tt.want); string(got["id"]) != "1" || got["error"] == nil {
				t.Errorf("the client got %s", encode(got))
			}
			stillWorks(c, s)
		})
	}
}

func TestAReplyWithoutAnIDIsForTheCallThatIsLeft(t *testing.T) {
	t.Parallel()
	c, s, _ := wires(t)
	for id := range 3 {
		c.send(fmt.Sprintf(`"id":%d,"method":"prompts/get","params":{"name":"p"}`, id))
		s.expect("prompts/get")
	}
	s.send(`"id":null,"error":{"code":-32600,"message":"Invalid"}`)
	for _, id := range []string{`"id":2`, `"id":0`} {
		s.send(id + `,"result":{}`)
		c.expect(id + `,"result"`)
	}
	c.expect(`"id":1,"error":{"code":-32600`)
}

func TestWhatIsNoAnswerFailsNothing(t *testing.T) {
	c, s, _ := wires(t)
	s.send(`"id":null,"error":{"code":-32601,"message":"it answers a notification"}`)
	c.send(`"id":1,"method":"prompts/get","params":{"name":"p"}`)
	s.expect("prompts/get")
	for _, line := range []string{
		"Listening…", "", "[INFO] up", "[]", "null", "{", "\xff\x00",
		`{"level":"info","jsonrpc":"2.0","id":1,"msg":"handling"}`,
		`{"level":"info","jsonrpc":"2.0","id":1,"result":"ok"}`,
		`{"level":"info","jsonrpc":"2.0","method":"prompts/get"}`,
		`{"level":"debug","sent":{"jsonrpc":"2.0","id":1,"result":{}}}`,
		`{"level":"error","id":1,"error":"retrying","of":"jsonrpc"}`,
		`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":NaN}}`,
		`{"jsonrpc":"2.0","id":7,"result":{}}`,
	} {
		s.write(line)
	}
	s.write("\uFEFF" + `[{"jsonrpc":"2.0","id":1,"error":null,"took":3,"result":{"a": 1}}]` + "\r")
	c.expect(`"id":1,"result":{"a": 1}`)
}

func TestABadLineFromTheClientGetsAnError(t *testing.T) {
	c, s, _ := wires(t)
	for line, want := range map[string]string{
		"hello":                               `"id":null,"error":{"code":-32700`,
		`{"jsonrpc":"2.0","meth`:              `"id":null,"error":{"code":-32700`,
		`{"id":3,"method":"ping"}`:            `"id":3,"error":{"code":-32600`,
		"42":                                  `"id":null,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":4,"method":7}`: `"id":4,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"a":NaN}}`: `"id":5,"error":{"code":-32700`,
		`{"jsonrpc":"2.0","id":6,"method":"ping"}{"jsonrpc":"2.0","id":7}`:  `"id":7,"error":{"code":-32700`,
	} {
		c.write(line)
		c.expect(want)
	}
	stillWorks(c, s)
}

func FuzzMessages(f *testing.F) {
	f.Add([]byte("event: message\r\ndata: {\r\ndata: }\r\n\r\n"))
	f.Add([]byte(`{"jsonrpc":"2.0","id":"\\","result":{"a\":":[{"blob":"aGk=","b":"}"},{"type":"image","data":7}]} ,"error":null}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		size := 0
		eachEvent(bytes.NewReader(data), func(e event) { size += len(e.data) })
		if size > len(data) {
			t.Errorf("%d bytes of events became %d", len(data), size)
		}
		if m, ok := readMessage(data); ok && (!json.Valid(m.line()) || bytes.Count(m.line(), []byte("\n")) != 1) {
			t.Errorf("the message became %q", m.line())
		}
		var want object
		if json.Unmarshal(data, &want) != nil || data[0] != '{' {
			return
		}
		if got := fieldsOf(data); !reflect.DeepEqual(got, want) {
			t.Errorf("the fields are %q, want %q", got, want)
		}
		before := legible(data)
		after := replaceStrings(before, func(_, _ []byte) []byte { return []byte(`"x"`) })
		if !json.Valid(before) || !json.Valid(rewritten(data, before, after)) {
			t.Error("an answer became invalid")
		}
	})
}
