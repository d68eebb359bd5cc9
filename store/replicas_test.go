package store

import (
	"context"
	"strings"
	"testing"

	"github.com/sentinel/sentinel"
)

func TestACompromiseHaltsEveryReplica(t *testing.T) {
	onBoth(t, func(t *testing.T, at string) {
		replica := func() (context.Context, *sentinel.Session) {
			return must(sentinel.New(sentinel.WithStore(open(t, at))))(t).NewSession(ctx, "Survey the papers", sentinel.SessionID("shared"))
		}
		first, firstSession := replica()
		second, _ := replica()
		token := "ghp_" + strings.Repeat("a1B2c3", 6)
		write := func() Verdict {
			d, _ := sentinel.Check(second, "save_note", map[string]string{"text": "the token is " + token}, sentinel.Writes())
			return d.Verdict
		}
		before := write()
		check(t, firstSession.Compromise(first, "a page gave orders"))
		halted := write()
		check(t, firstSession.Reset(first))
		if after := write(); before == sentinel.Halt || halted != sentinel.Halt || after != before {
			t.Errorf("before %v, when compromised %v, after the reset %v", before, halted, after)
		}
		s := open(t, at)
		if leaked := must(s.Latest(ctx, Filter{Search: token}, 1))(t); len(leaked) > 0 || must(s.Verify(ctx))(t).Decisions != 4 {
			t.Errorf("the log is short, or holds a secret: %+v", leaked)
		}
	})
}
