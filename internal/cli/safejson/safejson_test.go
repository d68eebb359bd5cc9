package safejson

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
)

func FuzzEncode(f *testing.F) {
	f.Add("é 日本 \u009b2J \u202egnp.exe \U000E0041 \x7f \x1b \\\u200b")
	f.Fuzz(func(t *testing.T, text string) {
		var out strings.Builder
		var back string
		if err := Encode(&out, text); err != nil || json.Unmarshal([]byte(out.String()), &back) != nil || back != string([]rune(text)) {
			t.Errorf("%q became %s: %v", text, &out, err)
		}
		if strings.ContainsFunc(strings.TrimSuffix(out.String(), "\n"), func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Errorf("%q is not printable", &out)
		}
	})
}
