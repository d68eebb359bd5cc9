package sentinel

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// entries is this process's copy of the store's entries. With no store, it is the only one.
type entries struct {
	store   Store      // may be nil
	mu      sync.Mutex // held to replace current
	current atomic.Pointer[entryList]
}

// An entryList is sorted by key, and never changed.
type entryList struct {
	revision int64
	all      []Entry
}

func (e *entries) now() entryList {
	if list := e.current.Load(); list != nil {
		return *list
	}
	return entryList{}
}

func (l entryList) find(key string) (int, bool) {
	return slices.BinarySearchFunc(l.all, key, func(e Entry, key string) int { return strings.Compare(e.Key, key) })
}

// get returns an entry as of the last load. Each call begins with one.
func (e *entries) get(key string) (Entry, bool) {
	list := e.now()
	if i, found := list.find(key); found {
		return list.all[i], true
	}
	return Entry{}, false
}

// list returns the entries whose keys start with prefix, as of the last load. They must not be changed.
func (e *entries) list(prefix string) []Entry {
	list := e.now()
	start, _ := list.find(prefix)
	end := start
	for end < len(list.all) && strings.HasPrefix(list.all[end].Key, prefix) {
		end++
	}
	return list.all[start:end:end]
}

// refresh catches up with the store, outside a call.
func (e *entries) refresh(ctx context.Context) (err error) {
	if e.store != nil {
		_, err = e.load(context.WithoutCancel(ctx), "", 0)
	}
	return err
}

func (e *entries) load(ctx context.Context, session string, after int64) (Snapshot, error) {
	known := e.now().revision
	snapshot, err := e.store.Load(ctx, session, Position{Seq: after, Revision: known})
	if err != nil || snapshot.Revision == known {
		return snapshot, err
	}
	all := slices.SortedFunc(slices.Values(snapshot.Entries), func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	e.mu.Lock()
	defer e.mu.Unlock()
	// A parallel load may have brought a later list. A restored database has an earlier one.
	if now := e.now().revision; now == known || now < snapshot.Revision {
		e.current.Store(&entryList{snapshot.Revision, all})
	}
	return snapshot, nil
}

// swap is [Store.Swap], also with no store. Whoever wins, get and list are then up to date.
func (e *entries) swap(ctx context.Context, entry Entry, old string) (swapped bool, err error) {
	if e.store != nil {
		if swapped, err = e.store.Swap(context.WithoutCancel(ctx), entry, old); err == nil {
			_ = e.refresh(ctx) // the swap stands, and the next call loads again
		}
		return swapped, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if now, _ := e.get(entry.Key); now.Value != old {
		return false, nil
	}
	list := e.now()
	i, found := list.find(entry.Key)
	before, after := list.all[:i:i], list.all[i:]
	if found {
		after = after[1:]
	}
	if entry.Value != "" {
		before = append(before, entry)
	}
	e.current.Store(&entryList{all: slices.Concat(before, after)})
	return true, nil
}
