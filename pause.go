package sentinel

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// A PauseScope limits a pause to the calls that match each field that is set.
type PauseScope struct {
	// Agent is an agent's name. The pause holds the agents inside it too.
	Agent string `json:"agent,omitempty"`
	// Tenant is the session's [Attribute] "tenant".
	Tenant string `json:"tenant,omitempty"`
}

const pausePrefix = "pause/"

// String describes the calls that the scope covers.
func (p PauseScope) String() string {
	text := "every call"
	if p.Agent != "" {
		text += fmt.Sprintf(" of the agent %q", p.Agent)
	}
	if p.Tenant != "" {
		text += fmt.Sprintf(" for the tenant %q", p.Tenant)
	}
	return text
}

// Pause makes every call a Review until Resume, in all the processes that share the store.
// Given scopes, it pauses only those. A pause that the store can't take is not made.
func (s *Sentinel) Pause(ctx context.Context, scopes ...PauseScope) error {
	return s.setPaused(ctx, true, scopes)
}

// Resume ends the pauses with exactly these scopes, or else the pause of everything.
func (s *Sentinel) Resume(ctx context.Context, scopes ...PauseScope) error {
	return s.setPaused(ctx, false, scopes)
}

func (s *Sentinel) setPaused(ctx context.Context, paused bool, scopes []PauseScope) error {
	if len(scopes) == 0 {
		scopes = []PauseScope{{}}
	}
	for _, scope := range scopes {
		text, _ := json.Marshal(scope) // strings always can be
		entry, old := Entry{Key: pausePrefix, Value: string(text)}, ""
		if scope != (PauseScope{}) {
			entry.Key += entry.Value
		}
		event := Decision{Finding: Finding{Rule: "pause.started", Reason: fmt.Sprint(scope, " was paused")}, Agent: scope.Agent}
		if !paused {
			entry.Value, old = "", entry.Value
			event.Rule, event.Reason = "pause.ended", fmt.Sprint("the pause of ", scope, " was ended")
		}
		if scope.Tenant != "" {
			event.Attributes = map[string]string{"tenant": scope.Tenant}
		}
		if changed, err := s.entries.swap(ctx, entry, old); err != nil {
			return fmt.Errorf("sentinel: store the pause: %w", err)
		} else if changed {
			s.recordEvent(ctx, event)
		}
	}
	return nil
}

// Paused reports whether everything is paused. [Sentinel.Pauses] has the narrower pauses too.
func (s *Sentinel) Paused(ctx context.Context) (bool, error) {
	pauses, err := s.Pauses(ctx)
	return slices.Contains(pauses, PauseScope{}), err
}

// Pauses returns the scopes that are paused.
func (s *Sentinel) Pauses(ctx context.Context) ([]PauseScope, error) {
	err := s.entries.refresh(ctx)
	return s.pauses(), err
}

func (s *Sentinel) pauses() (scopes []PauseScope) {
	for _, entry := range s.entries.list(pausePrefix) {
		var scope PauseScope
		_ = json.Unmarshal([]byte(entry.Value), &scope) // one that can't be read pauses everything
		scopes = append(scopes, scope)
	}
	return scopes
}

// pauseFinding is what a pause says to a call. Its verdict is zero if none covers it.
func (c *Call) pauseFinding() Finding {
	for _, p := range c.s.pauses() {
		if (p.Agent == "" || p.Agent == c.agent || slices.Contains(c.around, p.Agent)) && (p.Tenant == "" || p.Tenant == c.attributes["tenant"]) {
			f := Finding{Verdict: Review, Stage: StagePause, Rule: "paused", Reason: "Sentinel is paused", Hint: "Wait until a person resumes it."}
			if p != (PauseScope{}) {
				f.Reason += " for " + p.String()
			}
			return f
		}
	}
	return Finding{}
}
