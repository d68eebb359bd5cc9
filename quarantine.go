package sentinel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel/internal/guard"
	"github.com/sentinel/sentinel/preflight"
)

// Quarantined describes content that no call may name until a person releases it.
type Quarantined struct {
	// Checksum is the content's SHA-256, in hexadecimal.
	Checksum string    `json:"checksum"`
	Size     int64     `json:"size"`
	Path     string    `json:"path"`
	Reason   string    `json:"reason"`
	Session  string    `json:"session,omitempty"`
	Time     time.Time `json:"time"`
	// Findings are the first few that the check made. They quote the file, so they are for a person, not a model.
	Findings []DatasetFinding `json:"findings,omitempty"`
}

// A DatasetFinding is one reason why a file is in quarantine, as "sentinel dataset check" prints it.
type DatasetFinding struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Rows counts the suspect rows, and Lines holds the first of them.
	Rows  int   `json:"rows,omitempty"`
	Lines []int `json:"lines,omitempty"`
}

// These prefixes come before a checksum. A release is an entry of its own, so that it outlasts
// the next process that finds the same content poisoned.
const (
	datasetPrefix  = "dataset/"
	releasedPrefix = "released/"
)

// Quarantine returns the content that no call may name until it is released, the oldest first.
func (s *Sentinel) Quarantine(ctx context.Context) ([]Quarantined, error) {
	err := s.entries.refresh(ctx)
	return s.quarantined(), err
}

func (s *Sentinel) quarantined() (items []Quarantined) {
	for _, entry := range s.entries.list(datasetPrefix) {
		item := Quarantined{Checksum: strings.TrimPrefix(entry.Key, datasetPrefix)}
		_ = json.Unmarshal([]byte(entry.Value), &item) // one that can't be read is still held by its checksum
		items = append(items, item)
	}
	for _, item := range s.unstored.Range {
		if _, stored := s.entries.get(datasetPrefix + item.(Quarantined).Checksum); !stored {
			items = append(items, item.(Quarantined))
		}
	}
	items = slices.DeleteFunc(items, func(item Quarantined) bool { return s.released(item.Checksum) })
	slices.SortStableFunc(items, func(a, b Quarantined) int { return a.Time.Compare(b.Time) })
	return items
}

func (s *Sentinel) released(checksum string) bool {
	_, released := s.entries.get(releasedPrefix + checksum)
	return released
}

// quarantine holds an item. If the store fails, it holds in this process, and later calls try again.
func (s *Sentinel) quarantine(ctx context.Context, item Quarantined) error {
	text, err := json.Marshal(item)
	if err == nil {
		_, err = s.entries.swap(ctx, Entry{Key: datasetPrefix + item.Checksum, Value: string(text)}, "")
	}
	if err != nil {
		s.unstored.Store(item.Checksum, item)
	} else {
		s.unstored.Delete(item.Checksum)
	}
	return err
}

func (s *Sentinel) storeQuarantine(ctx context.Context) (err error) {
	s.unstored.Range(func(_, item any) bool {
		err = s.quarantine(ctx, item.(Quarantined))
		return err == nil
	})
	return err
}

// Release lets content out of quarantine for good, in every process. It is for a person to call,
// never a tool. The session that it compromised still needs its [Session.Reset].
func (s *Sentinel) Release(ctx context.Context, checksum string) error {
	items, err := s.Quarantine(ctx)
	i := slices.IndexFunc(items, func(item Quarantined) bool { return item.Checksum == checksum })
	if err == nil && i < 0 {
		return errors.New("sentinel: nothing in quarantine has the checksum " + checksum)
	}
	if err == nil {
		_, err = s.entries.swap(ctx, Entry{Key: releasedPrefix + checksum, Value: "{}"}, "")
	}
	if err != nil {
		return fmt.Errorf("sentinel: release %s: %w", checksum, err)
	}
	if held, ok := s.entries.get(datasetPrefix + checksum); ok {
		_, _ = s.entries.swap(ctx, Entry{Key: held.Key}, held.Value) // it binds nothing now
	}
	s.logEvent(ctx, "quarantine.released", fmt.Sprintf("%s (%.16s) was released from quarantine", items[i].Path, checksum), items[i].Session)
	s.report(preflight.Event{Kind: preflight.EventCleared, Dataset: checksum})
	return nil
}

func checkQuarantine(_ context.Context, c *Call) ([]Finding, error) {
	var items []guard.Quarantined
	for _, item := range c.s.quarantined() {
		items = append(items, guard.Quarantined{Checksum: item.Checksum, Size: item.Size, Path: item.Path, Reason: item.Reason})
	}
	return listed(guard.Quarantine(items, c.action, c.env.Dir)), nil
}
