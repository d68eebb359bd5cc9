package sentinel_test

import (
	"strings"
	"testing"

	"github.com/sentinel/sentinel"
)

func TestRecentShowsAnAllowedCallAsCheckDoes(t *testing.T) {
	const password = "Zq7-vw93Lk-p2Xr8"
	s := newSentinel(t, approving(true))
	ctx, session := s.NewSession(t.Context(), "")
	must(t, newProbe("DB_PASSWORD="+password).run(ctx, harmless))
	for _, padding := range []int{0, 100 << 10} {
		in := args{"path": "notes.txt", "content": "use " + password + " or " + token + strings.Repeat(" ", padding), "password": "hunter22"}
		want, err := sentinel.Check(ctx, "write_file", in)
		must(t, err)
		_, err = returning("ok", nil, sentinel.Named("write_file"))(ctx, in)
		must(t, err)
		clear(in)
		session.Close()
		got := s.Recent()[0]
		if got.Action != want.Action || got.ArgsHash != want.ArgsHash || strings.Count(got.Action, "[masked]") != 3 {
			t.Errorf("got %.200s, want %.200s", got.Action, want.Action)
		}
	}
}
