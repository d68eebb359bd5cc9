package home

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/sentinel/sentinel/internal/cli/modelconfig"
	"github.com/sentinel/sentinel/reviewer"
)

// A LiveReviewer is whichever reviewer the user's model settings name at the moment.
type LiveReviewer struct {
	dir   Dir
	files sync.Mutex // held while the settings are read or written

	mu      sync.Mutex
	config  modelconfig.Config
	current reviewer.Reviewer // nil while there is none
	open    []*OpenReview     // the oldest first
}

// An OpenReview is a question that the reviewer has yet to answer.
type OpenReview struct {
	reviewer.Request
	Asked time.Time
}

// Config returns the settings in force.
func (r *LiveReviewer) Config() modelconfig.Config {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.config
}

// Set saves new settings, which hold from the next call on.
func (r *LiveReviewer) Set(config modelconfig.Config) error {
	r.files.Lock()
	defer r.files.Unlock()
	if err := config.Save(string(r.dir)); err != nil {
		return err
	}
	r.use(config)
	return nil
}

// Reload reads the settings now, without waiting for the next look. If it can't, they stay as they were.
func (r *LiveReviewer) Reload() error {
	r.files.Lock()
	defer r.files.Unlock()
	config, err := modelconfig.Load(string(r.dir))
	if err == nil && !reflect.DeepEqual(config, r.Config()) {
		r.use(config)
	}
	return err
}

func (r *LiveReviewer) use(config modelconfig.Config) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.config, r.current = config, config.Reviewer()
}

// Enabled reports whether a reviewer is set up.
func (r *LiveReviewer) Enabled() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current != nil
}

// Review asks the reviewer that is set up.
func (r *LiveReviewer) Review(ctx context.Context, request reviewer.Request) (reviewer.Answer, error) {
	review := &OpenReview{request, time.Now()}
	r.mu.Lock()
	current := r.current
	r.open = append(r.open, review)
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.open = slices.DeleteFunc(r.open, func(o *OpenReview) bool { return o == review })
	}()
	if current == nil {
		return reviewer.Answer{}, errors.New("it has just been switched off")
	}
	return current.Review(ctx, request)
}

// Oldest returns the review that has been open the longest, or nil.
func (r *LiveReviewer) Oldest() *OpenReview {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.open) == 0 {
		return nil
	}
	return r.open[0]
}
