package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sentinel/sentinel"
)

// maxNoteBytes is well above the largest summary of a session.
const maxNoteBytes = 16 << 20

// A save is one call of Save.
type save struct {
	sentinel.Change
	seq      int64 // of the last note, once it is written
	conflict bool
}

func newSave(c sentinel.Change) (*save, error) {
	if c.Session == "" {
		return nil, errors.New("a session needs an id")
	}
	for _, note := range c.Notes {
		if len(note) > maxNoteBytes {
			return nil, fmt.Errorf("a note of %d bytes is over the limit of %d", len(note), maxNoteBytes)
		}
	}
	c.Session, c.Agent, c.Task = key(c.Session), storable(c.Agent), storable(c.Task)
	return &save{Change: c}, nil
}

// join adds c to a group. Changes that only add notes share their statements.
func (c *save) join(g *group) {
	if c.IfSeq == nil && c.Flag == nil && !c.Reset && !c.Replace {
		g.saves = append(g.saves, c)
	} else {
		g.changes = append(g.changes, func(t *transaction) error { return t.save(c) })
	}
}

// RecordAndSave does what Record and Save do, in one commit, for a change that only adds notes. It spools nothing.
func (s *Store) RecordAndSave(_ context.Context, d *Decision, c sentinel.Change) (int64, error) {
	r, rowErr := newRow(d)
	one, err := newSave(c)
	if err := errors.Join(rowErr, err); err != nil {
		return 0, s.failure(err)
	}
	if err := s.write(func(g *group) { g.rows = append(g.rows, r); s.closeRequests(g, d); one.join(g) }); err != nil {
		return 0, err
	}
	d.ID = r.id
	return one.seq, nil
}

// Save applies a change to a session, as [sentinel.Store] describes. If the database can't take
// it, a change without a condition goes to the spool, where the next Load of any process finds it.
func (s *Store) Save(_ context.Context, c sentinel.Change) (int64, error) {
	one, err := newSave(c)
	if err != nil {
		return 0, s.failure(err)
	}
	if c.Reset {
		// Or a flag from before the reset would come back.
		if _, err := s.drain(c.Session); err != nil {
			return 0, err
		}
	}
	spoolable := s.spool != "" && c.IfSeq == nil && !c.Reset && !c.Replace
	if spoolable {
		err = s.writeChange(spoolAfter, one.join)
	} else {
		err = s.write(one.join)
	}
	switch {
	case err != nil && spoolable && !s.closed.Load() && s.spool.put(one.Change) == nil:
		return 0, nil
	case err != nil:
		return 0, err
	case one.conflict:
		return 0, sentinel.ErrConflict
	}
	return one.seq, nil
}

// selectSeq gives 0 for a journal that is empty.
const selectSeq = "CASE WHEN notes > 0 THEN last_seq ELSE 0 END"

func (t *transaction) save(c *save) error {
	if c.IfSeq != nil {
		seq, err := queryIn(t, scanValue[int64], "SELECT "+selectSeq+" FROM sentinel_sessions WHERE id = ?", c.Session)
		if c.conflict = cmp.Or(seq...) != *c.IfSeq; err != nil || c.conflict {
			return err
		}
	}
	if c.Replace {
		if err := t.exec("DELETE FROM sentinel_notes WHERE session = ?", c.Session); err != nil {
			return err
		}
	}
	if err := t.updateSessions(nil, []*save{c}); err != nil {
		return err
	}
	switch {
	case c.Flag != nil:
		text, err := json.Marshal(c.Flag)
		if err != nil {
			return err
		}
		return t.exec("UPDATE sentinel_sessions SET flag = ? WHERE id = ? AND flag IS NULL", string(text), c.Session)
	case c.Reset:
		return t.exec("UPDATE sentinel_sessions SET flag = NULL WHERE id = ?", c.Session)
	}
	return nil
}

// A sessionChange is what one group adds to one session.
type sessionChange struct {
	agent, task, attributes   string
	decisions, stopped, notes int64
	saves                     []*save
	// creates is not set by reviews of text, so that one-off checks leave no session behind.
	creates bool
}

const (
	sessionsInto = "sentinel_sessions AS s (id, started, active, agent, task, attributes, decisions, stopped, last_seq, notes)"
	addToSession = `ON CONFLICT (id) DO UPDATE SET active = excluded.active, agent = coalesce(nullif(s.agent, ''), excluded.agent),
		task = coalesce(nullif(excluded.task, ''), s.task), attributes = coalesce(nullif(excluded.attributes, ''), s.attributes),
		decisions = s.decisions + excluded.decisions, stopped = s.stopped + excluded.stopped,
		last_seq = s.last_seq + excluded.notes, notes = s.notes + excluded.notes
		RETURNING id, last_seq`
)

// updateSessions adds a group's decisions and notes to their sessions, in two statements for all of them.
func (t *transaction) updateSessions(rows []*row, saves []*save) error {
	changes := gatherChanges(rows, saves)
	now := time.Now()
	var sessions, notes []any
	for id, c := range changes {
		if c.creates {
			// Seq starts from the clock, so that it still rises if a session is pruned and then used again.
			sessions = append(sessions,
				id, nanos(now), nanos(now), c.agent, c.task, c.attributes, c.decisions, c.stopped, now.UnixMicro()+c.notes, c.notes)
		} else if err := t.exec("UPDATE sentinel_sessions SET active = ?, decisions = decisions + ?, stopped = stopped + ? WHERE id = ?",
			nanos(now), c.decisions, c.stopped, id); err != nil {
			return err
		}
	}
	number := func(rows *sql.Rows) (id string, _ error) {
		var seq int64
		if err := rows.Scan(&id, &seq); err != nil {
			return "", err
		}
		seq -= changes[id].notes
		for _, c := range changes[id].saves {
			for _, note := range c.Notes {
				seq++
				notes, c.seq = append(notes, id, seq, note), seq
			}
		}
		return id, nil
	}
	for statement, args := range inserts(sessionsInto, 10, sessions) {
		if _, err := queryIn(t, number, statement+addToSession, args...); err != nil {
			return err
		}
	}
	return t.insert("sentinel_notes", 3, notes, "")
}

func gatherChanges(rows []*row, saves []*save) map[string]*sessionChange {
	changes := map[string]*sessionChange{}
	of := func(id, agent, task string) *sessionChange {
		c := changes[id]
		if c == nil {
			c = &sessionChange{}
			changes[id] = c
		}
		c.agent, c.task = cmp.Or(c.agent, agent), cmp.Or(task, c.task)
		return c
	}
	for _, r := range rows {
		if r.session == "" || r.isEvent() {
			continue
		}
		c := of(r.session, r.agent, r.task)
		c.creates = c.creates || r.tool != ""
		c.decisions++
		if r.stopped {
			c.stopped++
		}
	}
	for _, one := range saves {
		c := of(one.Session, one.Agent, one.Task)
		c.creates, c.saves = true, append(c.saves, one)
		c.notes += int64(len(one.Notes))
		if len(one.Attributes) > 0 {
			text, _ := json.Marshal(one.Attributes) // strings always can be
			c.attributes = string(text)
		}
	}
	return changes
}

// notes returns the notes after a Seq, and the Seq of the last.
func (s *Store) notes(ctx context.Context, session string, after int64) (notes [][]byte, last int64, err error) {
	notes, err = query(ctx, s, func(rows *sql.Rows) (note []byte, err error) {
		err = rows.Scan(&last, &note)
		return note, err
	}, "SELECT seq, data FROM sentinel_notes WHERE session = ? AND seq > ? ORDER BY seq", session, after)
	return notes, last, err
}
