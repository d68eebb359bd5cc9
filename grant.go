package sentinel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel/internal/action/value"
)

// A GrantScope says how far a [Grant] reaches.
type GrantScope string

// The scopes, from the narrowest.
const (
	Once       GrantScope = "once"    // the exact call, one time, within a day
	ForSession GrantScope = "session" // in the decision's session
	ForProject GrantScope = "project" // in the decision's workspace
	Always     GrantScope = "always"  // everywhere
)

// A Grant is a stored record that a person allowed what some rules stopped: one command, one
// value, one passage, or else the exact call. It never lifts a Block.
type Grant struct {
	ID    string     `json:"id"`
	Scope GrantScope `json:"scope"`
	Time  time.Time  `json:"time"`
	// Decision is the ID of the decision that the grant answers.
	Decision int64 `json:"decision,omitempty"`
	// Rules and Subject tell a person what is allowed.
	Rules   []string `json:"rules"`
	Subject string   `json:"subject"`
	// Keys are those of the findings that it lifts.
	Keys []string `json:"keys"`

	// A call must match each of these that is set.
	Session    string            `json:"session,omitempty"`
	Workspace  string            `json:"workspace,omitempty"`
	ArgsHash   string            `json:"args_hash,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
}

// A storedGrant is a grant as the store has it.
type storedGrant struct {
	Grant
	// UsedBy is the host's id of the call that used up a grant for once, at Time. The grant stays
	// for a moment, as a user's hook and a project's both judge that call.
	UsedBy string `json:"used_by,omitempty"`
}

func (g storedGrant) expired() bool {
	return g.Scope == Once && time.Since(g.Time) > onceLasts || g.UsedBy != "" && time.Since(g.Time) > usedLasts
}

const (
	grantPrefix = "grant/1/" // the number is the format's version
	maxGrants   = 4096
	onceLasts   = 24 * time.Hour
	usedLasts   = 10 * time.Second
)

// NewGrant returns the narrowest grant that lifts the findings of d within a scope, and stores nothing.
// It has no keys where only the session's flag stopped the call.
func NewGrant(d Decision, scope GrantScope) (Grant, error) {
	g := Grant{Scope: scope, Time: time.Now(), Decision: d.ID}
	switch {
	case scope == Once && d.runs() && !d.ToolRan:
		return Grant{}, errors.New("sentinel: nothing stopped that call, so allowing it once would let it run again")
	case scope == Once:
		g.ArgsHash, g.Workspace, g.Attributes = d.ArgsHash, d.Workspace, d.Attributes
	case scope == ForSession && d.Session != "":
		g.Session = d.Session
	case scope == ForProject && d.Workspace != "":
		g.Workspace = d.Workspace
	case scope == ForSession || scope == ForProject:
		return Grant{}, fmt.Errorf("sentinel: the call belongs to no %s, so choose another scope", scope)
	case scope != Always:
		return Grant{}, fmt.Errorf("sentinel: unknown scope %q: use once, session, project or always", scope)
	}
	var subjects []string
	for _, f := range d.Steps {
		switch {
		case f.Verdict == Block && f.Stage != StageApprover:
			return Grant{}, fmt.Errorf("sentinel: %s is a Block, which no grant lifts; only an override in the policy can", f.Rule)
		case f.Key != "" && (f.Stage != StagePause || scope == Once):
			g.Keys, g.Rules = append(g.Keys, strings.Fields(f.Key)...), append(g.Rules, f.Rule)
			if f.Evidence == "" || strings.HasPrefix(f.Key, wholeCall) || scope == Once && !d.ToolRan {
				f.Evidence = strings.TrimSpace(d.Tool + " " + d.Action)
			}
			subjects = append(subjects, f.Evidence)
		}
	}
	if g.Keys == nil && !slices.ContainsFunc(d.Steps, isFlag) {
		return Grant{}, nothingToGrant(d)
	}
	slices.Sort(g.Keys)
	g.Keys, g.Rules = slices.Compact(g.Keys), slices.Compact(g.Rules)
	g.Subject, _ = value.Show(strings.Join(slices.Compact(subjects), "; "), 200, func(masked string) string { return masked })
	g.ID = digest(string(scope), g.Session, g.Workspace, g.ArgsHash, fmt.Sprint(g.Attributes, g.Keys))[:12]
	return g, nil
}

func nothingToGrant(d Decision) error {
	switch {
	case d.Stage == StagePause:
		return errors.New("sentinel: only a pause holds the call: resume, or allow it once")
	case d.Verdict <= Warn:
		return errors.New("sentinel: nothing stopped that call")
	}
	return errors.New("sentinel: an earlier version logged that decision: make the call again, and allow the new one")
}

// Covers reports whether g would have lifted all that stopped d. With it a log shows what else a grant lets through.
func (g Grant) Covers(d Decision) bool {
	lifts := false
	for _, f := range d.Steps {
		if f.Key != "" && g.lifts(f.Key) {
			lifts = true
		} else if f.Verdict > Warn && f.Stage != StageApprover && f.Stage != StageReviewer {
			return false
		}
	}
	return lifts && g.reaches(d.Session, d.Workspace, d.ArgsHash, d.Attributes)
}

func (g Grant) lifts(keys string) bool {
	return !slices.ContainsFunc(strings.Fields(keys), func(key string) bool { return !slices.Contains(g.Keys, key) })
}

func (g Grant) reaches(session, workspace, argsHash string, attributes map[string]string) bool {
	return (g.Session == "" || g.Session == session) && (g.Workspace == "" || g.Workspace == workspace) &&
		(g.Scope != Once || g.ArgsHash == argsHash && maps.Equal(g.Attributes, attributes))
}

// Allow gets a call or a result past a false alarm. It stores the narrowest grant that lifts
// the findings of d, reads it back to check that it does, and resets the session if d
// compromised it or was stopped by its flag. Every process that shares the store follows at
// its next call. Allow is for a person to call, never a tool.
func (s *Sentinel) Allow(ctx context.Context, d Decision, reach GrantScope) (Grant, error) {
	g, err := NewGrant(d, reach)
	if err == nil && g.Keys != nil {
		err = s.storeGrant(ctx, g, d.Session)
	}
	if err != nil {
		return Grant{}, err
	}
	raisedFlag := d.Verdict == Halt && !d.Observed && (d.ToolRan || d.Stage == StageDataset)
	if d.Session != "" && (raisedFlag || slices.ContainsFunc(d.Steps, isFlag)) {
		err = s.open(ctx, scope{}, sessionConfig{id: d.Session}).session.Reset(ctx)
	}
	return g, err
}

func isFlag(f Finding) bool { return f.Rule == "session.compromised" }

func (s *Sentinel) storeGrant(ctx context.Context, g Grant, session string) error {
	if err := s.entries.refresh(ctx); err != nil {
		return fmt.Errorf("sentinel: store the grant: %w", err)
	}
	for other, entry := range s.grantsWith(`"once"`) {
		if other.expired() || other.UsedBy != "" {
			_, _ = s.entries.swap(ctx, Entry{Key: entry.Key}, entry.Value) // the next grant tries again
		}
	}
	if len(s.entries.list(grantPrefix)) >= maxGrants {
		return fmt.Errorf("sentinel: there are %d grants, which is the limit: revoke some, or write a rule", maxGrants)
	}
	text, _ := json.Marshal(g) // strings and a time always can be
	entry := Entry{Key: grantPrefix + g.ID, Value: string(text)}
	if g.Scope == Once || g.Scope == ForSession {
		entry.Session = session
	}
	added, err := s.entries.swap(ctx, entry, "")
	if err != nil {
		return fmt.Errorf("sentinel: store the grant: %w", err)
	}
	if added {
		s.logEvent(ctx, "grant.made", "a person allowed "+g.String(), session)
	}
	if _, stored := s.entries.get(entry.Key); !stored && g.Scope != Once { // a waiting call may have used that up already
		return errors.New("sentinel: the store does not give the grant back")
	}
	return nil
}

// String says what the grant allows, and where.
func (g Grant) String() string {
	where := map[GrantScope]string{Once: "once", ForSession: "in session " + g.Session, ForProject: "in " + g.Workspace, Always: "everywhere"}
	return fmt.Sprintf("%s for %q, %s (grant %s)", strings.Join(g.Rules, ", "), g.Subject, where[g.Scope], g.ID)
}

// grantsWith yields the grants whose entries hold a text, as of the last load. One that can't be read allows nothing.
func (s *Sentinel) grantsWith(text string) iter.Seq2[storedGrant, Entry] {
	return func(yield func(storedGrant, Entry) bool) {
		for _, entry := range s.entries.list(grantPrefix) {
			if !strings.Contains(entry.Value, text) {
				continue
			}
			var g storedGrant
			if json.Unmarshal([]byte(entry.Value), &g) == nil && !yield(g, entry) {
				return
			}
		}
	}
}

// Grants returns the grants in force, the oldest first.
func (s *Sentinel) Grants(ctx context.Context) (grants []Grant, err error) {
	err = s.entries.refresh(ctx)
	for g := range s.grantsWith("") {
		if !g.expired() && g.UsedBy == "" {
			grants = append(grants, g.Grant)
		}
	}
	slices.SortFunc(grants, func(a, b Grant) int { return a.Time.Compare(b.Time) })
	return grants, err
}

// Revoke ends a grant. The error matches [fs.ErrNotExist] if none has that id.
func (s *Sentinel) Revoke(ctx context.Context, id string) error {
	err := s.entries.refresh(ctx)
	for g, entry := range s.grantsWith(id) {
		if g.ID != id || g.UsedBy != "" || err != nil {
			continue
		}
		if _, err = s.entries.swap(ctx, Entry{Key: entry.Key}, entry.Value); err == nil {
			s.logEvent(ctx, "grant.revoked", "a person revoked "+g.String(), entry.Session)
			return nil
		}
	}
	return fmt.Errorf("sentinel: revoke grant %q: %w", id, cmp.Or(err, fs.ErrNotExist))
}
