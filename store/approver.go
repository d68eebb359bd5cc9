package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/httpjson"
	"github.com/sentinel/sentinel/internal/session"
)

const (
	maxWaiting = 1000
	// answerLasts is the least time for which an answer waits for its call to be made again.
	answerLasts = 24 * time.Hour
)

// An ApproverOption configures [Store.Approver].
type ApproverOption func(*approver)

// KeepPending keeps a request open for a time, however soon its call stops waiting. The call is
// then refused with [sentinel.ErrPending], and takes the answer when it is made again.
func KeepPending(d time.Duration) ApproverOption { return func(a *approver) { a.keep = d } }

// Webhook posts each new request to a URL, as the JSON of its [Approval] with a line of "text"
// for chat services. A failure is logged, and the request stands. An empty URL posts nothing.
func Webhook(url string) ApproverOption { return func(a *approver) { a.webhook = url } }

type approver struct {
	*Store
	wait, keep time.Duration
	webhook    string
}

// Approver returns an approver for sentinel.WithApprover. It puts the call in the inbox, and
// waits up to a time for any process to give an [Store.Answer]. An answer is used up by one
// call: the one that waits, or else the same call made again in its session, on any replica.
//
//	db.Approver(5*time.Minute)                       // waits, and then refuses
//	db.Approver(0, store.KeepPending(24*time.Hour))  // returns at once, with the request's id
func (s *Store) Approver(wait time.Duration, opts ...ApproverOption) func(context.Context, Decision) (bool, error) {
	a := &approver{Store: s, wait: wait}
	for _, opt := range opts {
		opt(a)
	}
	if a.keep > a.wait {
		s.keepsPending.Store(true)
	}
	return a.approve
}

// A request is a row of the inbox, as its call sees it.
type request struct {
	id       string
	approved sql.NullBool
	reason   string
}

func (r request) outcome() (bool, error) {
	if !r.approved.Bool && r.reason != "" {
		return false, sentinel.Denied(r.reason)
	}
	return r.approved.Bool, nil
}

func (a *approver) approve(ctx context.Context, d Decision) (bool, error) {
	late := fmt.Errorf("nobody answered within %v", a.wait)
	waiting, cancel := context.WithTimeoutCause(ctx, a.wait, late)
	defer cancel()
	expires, _ := waiting.Deadline()
	if a.keep > a.wait {
		expires, late = time.Now().Add(a.keep), sentinel.ErrPending
	}
	inquiry := session.InquiryIn(ctx)
	for first := true; ; first = false {
		r, err := a.open(ctx, d, expires)
		if err != nil {
			return false, err
		}
		if inquiry.Request, inquiry.AnsweredBefore = r.id, first && r.approved.Valid; r.approved.Valid {
			return r.outcome()
		}
		if !a.answered(waiting, r.id) {
			break
		}
	}
	if a.keep <= a.wait {
		// It goes together with its answer, so that none can come in between and be lost.
		r, err := a.withdraw(inquiry.Request)
		if err != nil {
			return false, err
		}
		if r.approved.Valid && ctx.Err() == nil {
			return r.outcome()
		}
	}
	return false, cmp.Or(context.Cause(ctx), late)
}

// answered waits until a request is no longer open, and reports whether that came before ctx ended.
func (a *approver) answered(ctx context.Context, id string) bool {
	for pause := 10 * time.Millisecond; sleep(ctx, pause); pause = min(2*pause, 200*time.Millisecond) {
		// An error is waited out, as the server may be back before the person is.
		open, err := query(ctx, a.Store, scanValue[string], "SELECT id FROM sentinel_approvals WHERE id = ? AND approved IS NULL", id)
		if err == nil && len(open) == 0 {
			return true
		}
	}
	return false
}

// open returns the request for a call, which it makes if there is none. It takes an answered one out of the inbox.
func (a *approver) open(ctx context.Context, d Decision, expires time.Time) (r request, err error) {
	text, err := json.Marshal(d)
	if err != nil {
		return r, a.failure(err)
	}
	now, made, full := time.Now(), false, false
	err = a.change(func(t *transaction) error {
		r, made, full = request{}, false, false
		// What a killed process left behind goes, with a margin for clocks that differ.
		if err := t.exec("DELETE FROM sentinel_approvals WHERE expires < ?", nanos(now.Add(-time.Minute))); err != nil {
			return err
		}
		if r, err = t.requestFor(d, now); err != nil || r.id != "" {
			return err
		}
		waiting, err := queryIn(t, scanValue[int], "SELECT count(*) FROM sentinel_approvals WHERE approved IS NULL")
		if err != nil {
			return err
		}
		if full = waiting[0] >= maxWaiting; full {
			return nil
		}
		r.id, made = rand.Text(), true
		return t.exec("INSERT INTO sentinel_approvals VALUES (?, ?, ?, ?, NULL, ?, ?, '')",
			r.id, nanos(now), nanos(expires), key(d.ArgsHash), string(text), key(d.Session))
	})
	switch {
	case err == nil && full:
		err = fmt.Errorf("the inbox is at its limit of %d waiting calls", maxWaiting)
	case err == nil && made:
		a.announce(ctx, Approval{r.id, now, expires, d})
	}
	return r, err
}

// requestFor finds the request of the same call in the same session. One whose reader was not
// shown all that stands in the call's way now does not count.
func (t *transaction) requestFor(d Decision, now time.Time) (request, error) {
	type row struct {
		request
		shown Decision
	}
	rows, err := queryIn(t, func(rows *sql.Rows) (r row, err error) {
		var shown []byte
		if err = rows.Scan(&r.id, &r.approved, &r.reason, &shown); err == nil {
			err = json.Unmarshal(shown, &r.shown)
		}
		return r, err
	}, `SELECT id, approved, reason, decision FROM sentinel_approvals
		WHERE args_hash = ? AND session = ? AND expires > ? ORDER BY approved IS NULL, asked`, key(d.ArgsHash), key(d.Session), nanos(now))
	for _, r := range rows {
		unseen := func(f sentinel.Finding) bool {
			return f.Stage != sentinel.StageReviewer && !slices.ContainsFunc(r.shown.Steps, func(g sentinel.Finding) bool {
				return g.Rule == f.Rule && g.Key == f.Key && (g.Reason == f.Reason || g.Stage != sentinel.StageRules)
			})
		}
		switch {
		case r.shown.Workspace != d.Workspace || !maps.Equal(r.shown.Attributes, d.Attributes) || slices.ContainsFunc(d.Objections(), unseen):
		case r.approved.Valid:
			return r.request, t.exec("DELETE FROM sentinel_approvals WHERE id = ?", r.id)
		default:
			return r.request, nil
		}
	}
	return request{}, err
}

// closeRequests has a group close the requests of a call that runs without their answer, by a grant or
// after a pause. Approving one later would run the call a second time.
func (s *Store) closeRequests(g *group, d *Decision) {
	if s.keepsPending.Load() && d.Allowed() && !d.ToolRan && d.Step(sentinel.StageApprover).Verdict != sentinel.Allow {
		g.changes = append(g.changes, func(t *transaction) error {
			return t.exec("DELETE FROM sentinel_approvals WHERE args_hash = ? AND session = ?", key(d.ArgsHash), key(d.Session))
		})
	}
}

func (a *approver) announce(ctx context.Context, waiting Approval) {
	if a.webhook == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	message := struct {
		Approval
		Text string `json:"text"` // holds nothing from the call, which a chat service would take for markup
	}{waiting, "Sentinel: request " + waiting.ID + " waits for approval."}
	if err := (httpjson.Client{}).Post(ctx, a.webhook, message, nil); err != nil {
		// The error would quote the URL, whose path is often a secret.
		slog.WarnContext(ctx, "sentinel: the webhook did not take a request", "request", waiting.ID,
			"error", strings.ReplaceAll(err.Error(), a.webhook, "the webhook"))
	}
}

func (a *approver) withdraw(id string) (r request, err error) {
	err = a.change(func(t *transaction) error {
		_, err := queryIn(t, func(rows *sql.Rows) (struct{}, error) { return struct{}{}, rows.Scan(&r.approved, &r.reason) },
			"DELETE FROM sentinel_approvals WHERE id = ? RETURNING approved, reason", id)
		return err
	})
	return r, err
}
