package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"
)

// A row is a decision as the log holds it. What can be filtered or searched has a column,
// and detail holds the rest as JSON.
type row struct {
	id, time, duration int64

	verdict, stage, rule, session, agent, tool, traceID, reason, action, task, detail string

	hash string
	// seal is the salt of the row's text, or what stands for that text once it is erased.
	seal    string
	stopped bool // not stored
}

const (
	rowColumns = "id, time, duration, verdict, stage, rule, session, agent, tool, trace_id, reason, action, task, detail, hash, seal"
	rowWidth   = 16
	selectRows = "SELECT " + rowColumns + " FROM sentinel_decisions"
)

// texts returns the text columns before the hash, in the table's order.
func (r *row) texts() [11]*string {
	return [...]*string{
		&r.verdict, &r.stage, &r.rule, &r.session, &r.agent, &r.tool, &r.traceID, &r.reason, &r.action, &r.task, &r.detail,
	}
}

// detail is a decision without the fields that have columns, which the empty fields here hide.
type detail struct {
	*Decision
	ID       omitted `json:"id,omitzero"`
	Time     omitted `json:"time,omitzero"`
	Duration omitted `json:"duration_ns,omitzero"`
	Verdict  omitted `json:"verdict,omitzero"`
	Stage    omitted `json:"stage,omitzero"`
	Rule     omitted `json:"rule,omitzero"`
	Session  omitted `json:"session,omitzero"`
	Agent    omitted `json:"agent,omitzero"`
	Tool     omitted `json:"tool,omitzero"`
	TraceID  omitted `json:"trace_id,omitzero"`
	Reason   omitted `json:"reason,omitzero"`
	Action   omitted `json:"action,omitzero"`
	Task     omitted `json:"task,omitzero"`
}

type omitted struct{}

func newRow(d *Decision) (*row, error) {
	rest, err := json.Marshal(detail{Decision: d})
	if err != nil {
		return nil, err
	}
	at := d.Time
	if at.IsZero() {
		at = time.Now()
	}
	r := &row{
		time: nanos(at), duration: int64(d.Duration), verdict: d.Verdict.String(), stage: key(string(d.Stage)), rule: d.Rule,
		session: key(d.Session), agent: d.Agent, tool: d.Tool, traceID: d.TraceID, reason: d.Reason, action: d.Action,
		task: d.Task, detail: string(rest), seal: rand.Text(), stopped: !d.Allowed() && !d.Observed,
	}
	for _, text := range r.texts() {
		*text = storable(*text)
	}
	return r, nil
}

func scanRow(rows *sql.Rows) (*row, error) {
	r := &row{}
	fields := append(make([]any, 0, rowWidth), &r.id, &r.time, &r.duration)
	for _, text := range r.texts() {
		fields = append(fields, text)
	}
	return r, rows.Scan(append(fields, &r.hash, &r.seal)...)
}

func scanDecision(rows *sql.Rows) (d Decision, err error) {
	r, err := scanRow(rows)
	if err == nil && r.erased() {
		r.reason = "its text was erased"
	} else if err == nil {
		err = json.Unmarshal([]byte(r.detail), &d)
	}
	if err == nil {
		err = d.Verdict.UnmarshalText([]byte(r.verdict))
	}
	if err != nil {
		return d, fmt.Errorf("decision %d can't be read: %w", r.id, err)
	}
	d.ID, d.Time, d.Duration = r.id, fromNanos(r.time), time.Duration(r.duration)
	d.Stage, d.Rule, d.Reason = Stage(r.stage), r.rule, r.reason
	d.Session, d.Agent, d.Tool, d.TraceID, d.Action, d.Task = r.session, r.agent, r.tool, r.traceID, r.action, r.task
	return d, nil
}

// isEvent reports whether the row tells of something that a person did, and of no call.
func (r *row) isEvent() bool { return r.verdict == eventVerdict }

const eventVerdict = "none"

// Record appends d to the log and sets d.ID. It returns once the row is synced to disk, even
// if ctx is cancelled. Concurrent calls share one commit.
func (s *Store) Record(_ context.Context, d *Decision) error {
	r, err := newRow(d)
	if err != nil {
		return s.failure(err)
	}
	if err := s.write(func(g *group) { g.rows = append(g.rows, r); s.closeRequests(g, d) }); err != nil {
		return err
	}
	d.ID = r.id
	return nil
}

func (t *transaction) appendToLog(rows []*row) error {
	if len(rows) == 0 {
		return nil
	}
	head := &t.ends.head
	values := make([]any, 0, len(rows)*rowWidth)
	for _, r := range rows {
		r.id = head.ID + 1
		r.hash = r.digest(head.Hash)
		*head = Link{r.id, r.hash}
		values = append(values, r.id, r.time, r.duration)
		for _, text := range r.texts() {
			values = append(values, *text)
		}
		values = append(values, r.hash, r.seal)
	}
	if err := t.insert("sentinel_decisions", rowWidth, values, ""); err != nil {
		return err
	}
	if err := t.exec("UPDATE sentinel_state SET head_id = ?, head_hash = ?", head.ID, head.Hash); err != nil {
		return err
	}
	return t.tally(rows, +1)
}
