package proxy

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

func TestAnAnswerIsRewrittenInEveryPlaceAndNowhereElse(t *testing.T) {
	filler := strings.Repeat("The shade is made of linen. ", 100) + "\n\n"
	blob := func(text string) string { return `"` + base64.StdEncoding.EncodeToString([]byte(text)) + `"` }
	answers := func(text string) map[string]string {
		short, long := encode(text), encode(filler+text)
		image := blob("\x89PNG\r\n\x1a\n" + strings.Repeat("\x00\xfe\x91", 2000))
		return map[string]string{
			"text": fmt.Sprintf(`"result":{"z": 1.50, "content":[{"type":"text","text":%s},{"type":"text","text":"caf\u00e9 \/"},`+
				`{"type":"image","data":%s}],"structuredContent":{"rows":[{"note":%[1]s}],"n":9007199254740993}}`, short, image),
			"twice":     fmt.Sprintf(`"result":{"content":[{"type":"text","text":%s}],"structuredContent":{"content":%[1]s}}`, long),
			"as JSON":   fmt.Sprintf(`"result":{"content":[{"type":"text","text":%s}],"structuredContent":{"note":%s}}`, encode(`{"note":`+string(short)+`}`), short),
			"resources": fmt.Sprintf(`"result":{"content":[{"resource":{"text":%s}},{"resource":{"blob":%s}},{"resource":{"blob":%s}}]}`, short, blob(text), blob(filler+text)),
			"in binary": fmt.Sprintf(`"result":{"contents":[{"blob":%s}]}`, blob("\x00\x01\xff\xfe"+text+"\n\x00\x00\xff\x80")),
			"failure":   fmt.Sprintf(`"result":{"isError":true,"content":[{"type":"text","text":%s}]}`, short),
			"error":     fmt.Sprintf(`"error":{"code":-32000,"message":%s,"data":{"why":[%[1]s]}}`, short),
		}
	}
	for _, tt := range []struct{ name, given, want string }{
		{"key", "The lamp's key is " + token + " for now.", "The lamp's key is [masked] for now."},
		{"passage", "A sturdy lamp, and bright too.\n\n" + likely, "A sturdy lamp, and bright too.\n\n[removed by Sentinel]"},
		{"nothing", "A sturdy lamp.", "A sturdy lamp."},
	} {
		for place, answer := range answers(tt.given) {
			t.Run(tt.name+"/"+place, func(t *testing.T) {
				c, s, _ := wires(t)
				c.send(`"id":1,"method":"tools/call","params":{"name":"get_reviews"}`)
				s.answer("tools/list", `"result":{"tools":[]}`)
				s.answer("tools/call", answer)
				if got, want := await(t, c.lines), `{"jsonrpc":"2.0","id":1,`+answers(tt.want)[place]+"}"; got != want {
					t.Errorf("got\n%.500s\nwant\n%.500s", got, want)
				}
			})
		}
	}
}
