package sentinel

import (
	"sync/atomic"

	"github.com/sentinel/sentinel/internal/action/value"
)

const (
	recentSize = 256
	// maxKept bounds the arguments that wait for Recent to show them.
	maxKept = 2 * value.MaxShown
)

// recentDecisions is a ring of the latest decisions.
type recentDecisions struct {
	ring  [recentSize]atomic.Pointer[pastDecision]
	total atomic.Uint64
}

type pastDecision struct {
	Decision
	// addArguments is set where the decision lacks them.
	addArguments func(*Decision)
}

func (r *recentDecisions) add(d *pastDecision) { r.ring[r.total.Add(1)%recentSize].Store(d) }

// Recent returns up to 256 of the latest decisions, the newest first.
func (s *Sentinel) Recent() []Decision {
	total := s.recent.total.Load()
	decisions := make([]Decision, 0, min(total, recentSize))
	for n := total; n > 0 && total-n < recentSize; n-- {
		if past := s.recent.ring[n%recentSize].Load(); past != nil {
			if decisions = append(decisions, past.Decision); past.addArguments != nil {
				past.addArguments(&decisions[len(decisions)-1])
			}
		}
	}
	return decisions
}

// onlyForRecent reports whether no caller, recorder or span gets d. Masking and hashing the
// arguments can cost more than judging them, and can then wait until somebody asks.
func (c *Call) onlyForRecent(d *Decision) bool {
	return c.runsTool && d.Verdict == Allow && len(c.s.recorders) == 0 && !c.span.Recording() &&
		c.session != nil && len(c.flat.Fields) > 0 && c.flat.Size() <= maxKept
}

// addArgumentsLater returns addArguments, without the call's context, action and result.
func (c *Call) addArgumentsLater() func(*Decision) {
	s, t, session, flat, secrets := c.s, c.tool, c.session, c.flat, *c.secretArguments()
	return func(d *Decision) {
		kept := Call{s: s, tool: t, flat: flat}
		kept.session, kept.secrets, kept.secretsRead, kept.flattened = session, secrets, true, true
		kept.addArguments(d)
	}
}
