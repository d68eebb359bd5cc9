package rules

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/internal/guard/policy"
)

// WatchOptions adjust [Watch]. A zero field has its default.
type WatchOptions struct {
	// Interval is the time between looks: by default a second for a file, and a minute for a URL.
	Interval time.Duration
	// Client fetches a URL, and is where to add credentials. The default is http.DefaultClient.
	Client *http.Client
	// Logger is told of each reload and each failure. The default is slog.Default.
	Logger *slog.Logger
}

// A Watcher is a [Source] that follows a file or a URL. It is safe for concurrent use.
type Watcher struct {
	name     string   // without credentials
	files    []string // none for a URL
	interval time.Duration
	read     func(context.Context) ([]byte, error)
	current  atomic.Pointer[Policy]
	err      atomic.Pointer[error]
}

// fetchTimeout bounds one request for a policy.
const fetchTimeout = 15 * time.Second

// Watch loads a policy from a file or an HTTPS URL, and reloads it when it changes until ctx
// ends. It fails if the first load does. After that, a policy that is invalid, empty or out of
// reach leaves the last good one in force.
func Watch(ctx context.Context, pathOrURL string, opts WatchOptions) (*Watcher, error) {
	w, err := newWatcher(ctx, pathOrURL, opts.Client)
	if err != nil {
		return nil, err
	}
	go w.follow(ctx, cmp.Or(max(opts.Interval, 0), w.interval), cmp.Or(opts.Logger, slog.Default()))
	return w, nil
}

// Open loads a policy once, from a file or an HTTPS URL.
func Open(ctx context.Context, pathOrURL string) (*Policy, error) {
	w, err := newWatcher(ctx, pathOrURL, nil)
	if err != nil {
		return nil, err
	}
	return w.Policy(), nil
}

func newWatcher(ctx context.Context, pathOrURL string, client *http.Client) (*Watcher, error) {
	w := &Watcher{name: pathOrURL, interval: time.Second, read: func(context.Context) ([]byte, error) { return readFile(pathOrURL) }}
	if strings.Contains(pathOrURL, "://") {
		u, err := url.Parse(pathOrURL)
		if err != nil || u.Scheme != "https" {
			return nil, errors.New("a policy's URL must be a valid https:// address")
		}
		client = httpsOnly(cmp.Or(client, http.DefaultClient))
		w.name, w.interval = "https://"+u.Host+u.Path, time.Minute
		w.read = func(ctx context.Context) ([]byte, error) { return w.fetch(ctx, client, pathOrURL) }
	} else {
		w.files = []string{pathOrURL}
	}
	_, err := w.reload(ctx)
	return w, err
}

// Policy returns the last good policy.
func (w *Watcher) Policy() *Policy { return w.current.Load() }

// Files returns the file that is watched, if it is one.
func (w *Watcher) Files() []string { return w.Policy().Files() }

// Err returns why the last reload failed, or nil.
func (w *Watcher) Err() error {
	if err := w.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (w *Watcher) follow(ctx context.Context, interval time.Duration, log *slog.Logger) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		changed, err := w.reload(ctx)
		switch last := w.Err(); {
		case ctx.Err() != nil:
			return
		case changed:
			log.InfoContext(ctx, "sentinel: reloaded the policy", "policy", w.name)
		case err != nil && (last == nil || last.Error() != err.Error()):
			log.ErrorContext(ctx, "sentinel: keeping the last good policy", "error", err)
		}
		w.err.Store(&err)
	}
}

func (w *Watcher) reload(ctx context.Context) (changed bool, err error) {
	data, err := w.read(ctx)
	switch last := w.current.Load(); {
	case err != nil:
		return false, err
	case last != nil && bytes.Equal(data, last.source):
		return false, nil
	case last != nil && len(bytes.TrimSpace(data)) == 0:
		// An editor empties a file before it writes it.
		return false, fmt.Errorf(`%s is empty: write "version: 1" for a policy with no rules`, w.name)
	}
	p, err := Parse(w.name, data)
	if err != nil {
		return false, err
	}
	p.files = w.files
	w.current.Store(p)
	return true, nil
}

func (w *Watcher) fetch(ctx context.Context, client *http.Client, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	resp, err := client.Do(req)
	if err != nil {
		// The client's own error quotes the URL, whose query may hold a token.
		return nil, fmt.Errorf("%s: %w", w.name, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: the server answered %s", w.name, resp.Status)
	}
	return io.ReadAll(io.LimitReader(resp.Body, policy.MaxBytes+1))
}

// httpsOnly returns a copy of a client that follows no redirect to plain HTTP.
func httpsOnly(client *http.Client) *http.Client {
	strict := *client
	strict.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		switch {
		case req.URL.Scheme != "https":
			return errors.New("redirected away from HTTPS")
		case client.CheckRedirect != nil:
			return client.CheckRedirect(req, via)
		case len(via) >= 10:
			return errors.New("too many redirects")
		}
		return nil
	}
	return &strict
}
