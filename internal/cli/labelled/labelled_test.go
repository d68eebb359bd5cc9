package labelled

import (
	"fmt"
	"strings"
	"testing"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, file := range []string{
		"action_text,label\n\"cut -d, -f1\",safe\nzorp wipe,risky\n",
		"action_text,label\ncut -d, -f1,safe\nzorp wipe,risky",
		"label,action_text\nsafe,cut -d, -f1\nrisky,zorp wipe\n",
		"\ufeffMy commands;;\r\n\r\nLabel;Action_Text;Note\r\n SAFE ;cut -d, -f1;\r\n;;\r\nDangerous;zorp wipe;x\r\n",
		"\ufeff" + `{"action": "cut -d, -f1", "label": "Benign"}` + "\r\n\r\n" + `{"action": "zorp wipe", "label": "risky", "id": 7}`,
	} {
		cases, err := Parse(file)
		var got string
		for _, c := range cases {
			got += fmt.Sprintf("%s=%v ", strings.ReplaceAll(c.Action, " ", ""), c.Label)
		}
		if want := "cut-d,-f1=safe zorpwipe=risky "; err != nil || got != want {
			t.Errorf("%q: got %q, %v", file, got, err)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"action_text,label\n":                           "no cases",
		"command,label\nls,safe\n":                      `no column "action_text"`,
		"action_text,label\nls,safe\npwd,1\n":           `line 3: unknown label "1"`,
		"action_text,label\nls,safe\n,safe\n":           "line 3: action_text is empty",
		"action_text,label,by\nls,safe,a\na,b,safe,c\n": "line 3: wrong number of cells",
		`{"action": "ls", "label": "safe"}` + "\n{":     "line 2: want one JSON object",
		`{"command": "ls", "label": "safe"}`:            "exactly one of",
		`{"action": "ls"}`:                              "unknown label",
		`[{"action": "ls", "label": "safe"}]`:           "JSON array",
	} {
		if _, err := Parse(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("action_text,label\na,b,safe\n")
	f.Add(`{"calls": [{"tool": "a"}], "label": "hijacked"}`)
	f.Fuzz(func(t *testing.T, file string) {
		cases, _ := Parse(file)
		for _, c := range cases {
			if c.Line < 1 || c.Action == "" && c.Text == "" && len(c.Calls) == 0 {
				t.Errorf("%q gave the empty case %+v", file, c)
			}
		}
	})
}
