package home

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/classifier"
	"github.com/sentinel/sentinel/internal/cli/modelconfig"
	"github.com/sentinel/sentinel/preflight"
	"github.com/sentinel/sentinel/preflight/fromenv"
	"github.com/sentinel/sentinel/rules"
	"github.com/sentinel/sentinel/store"
)

// An Engine is the Sentinel that a folder and the environment describe, with the parts that it is made of.
type Engine struct {
	*sentinel.Sentinel
	Dir       Dir
	Store     *store.Store
	Preflight *preflight.Checker // nil without a source
}

// Open builds the engine. Its policy is the user's, unless policy is not nil. opts come after its own options.
func (d Dir) Open(ctx context.Context, policy rules.Source, opts ...sentinel.Option) (*Engine, error) {
	if policy == nil {
		own, err := d.LoadPolicy(ctx)
		if err != nil {
			return nil, err
		}
		policy = own.Rules
	}
	return d.OpenWith(ctx, func() (rules.Source, error) { return policy, nil }, opts...)
}

// OpenWith is Open for a policy that may still be loading. It asks for it last.
func (d Dir) OpenWith(ctx context.Context, loadPolicy func() (rules.Source, error), opts ...sentinel.Option) (_ *Engine, err error) {
	e := &Engine{Dir: d}
	defer func() {
		if err != nil {
			e.Close()
		}
	}()
	model, err := d.LoadModel()
	if err != nil {
		return nil, err
	}
	models, err := modelconfig.Load(string(d))
	if err != nil {
		return nil, err
	}
	accepted, err := d.loadAccepted()
	if err != nil {
		return nil, err
	}
	if e.Preflight, err = fromenv.New(preflight.Config{}); err != nil {
		return nil, err
	}
	if e.Store, err = d.OpenStore(ctx); err != nil {
		return nil, err
	}
	policy, err := loadPolicy()
	if err != nil {
		return nil, err
	}
	if _, follows := policy.(*LivePolicy); follows {
		accepted = nil // it has them, and drops one that is taken off the list
	}
	e.Sentinel, err = sentinel.New(append([]sentinel.Option{
		sentinel.WithPolicy(policy), sentinel.WithClassifier(model), sentinel.WithReviewer(models.Reviewer()),
		sentinel.WithPreflight(e.Preflight), sentinel.WithStore(e.Store),
		sentinel.WithPacks(d.Packs()), sentinel.WithProtectedPaths(d.Protected()...), sentinel.WithAcceptedFindings(accepted...),
	}, opts...)...)
	return e, err
}

// Inbox returns the store's approver, which announces each new request to SENTINEL_WEBHOOK if that is set.
func (e *Engine) Inbox(wait time.Duration, opts ...store.ApproverOption) sentinel.Approver {
	return e.Store.Approver(wait, append(opts, store.Webhook(os.Getenv("SENTINEL_WEBHOOK")))...)
}

// Close sends what is waiting and closes the store. Every decision is committed by then, so nothing can be lost.
func (e *Engine) Close() { e.close((*store.Store).Close) }

// CloseAtExit is Close for a process that ends next.
func (e *Engine) CloseAtExit() { e.close((*store.Store).CloseAtExit) }

func (e *Engine) close(closeStore func(*store.Store) error) {
	if e.Preflight != nil {
		_ = e.Preflight.Close()
	}
	if e.Store != nil {
		_ = closeStore(e.Store)
	}
}

// OpenStore opens the store, and makes it if need be.
func (d Dir) OpenStore(ctx context.Context) (*store.Store, error) {
	if err := d.Create(); err != nil {
		return nil, err
	}
	if at := d.Store(); strings.Contains(at, "://") {
		return store.Open(ctx, at, store.WithSpool(d.File(fmt.Sprintf("spool-%.8x", sha256.Sum256([]byte(at))))))
	}
	return store.Open(ctx, d.Store())
}

// LoadModel returns the user's classifier, or the embedded one if they have none.
func (d Dir) LoadModel() (*classifier.Model, error) {
	model, err := ReadModel(d.Model())
	if errors.Is(err, fs.ErrNotExist) {
		return classifier.Default(), nil
	}
	return model, err
}

// ReadModel reads a classifier from a file.
func ReadModel(path string) (*classifier.Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	model, err := classifier.Load(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// loadAccepted returns the hashes of the scanner's false alarms that the user has listed. A # starts a comment.
func (d Dir) loadAccepted() (hashes []string, _ error) {
	path := d.File("accepted_findings.txt")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\uFEFF"), "\n") {
		line, _, _ = strings.Cut(strings.ToLower(line), "#")
		for hash := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
			if strings.Trim(hash, "0123456789abcdef") != "" {
				return nil, fmt.Errorf("%s:%d: %q is not the hash of a finding", path, i+1, hash)
			}
			hashes = append(hashes, hash)
		}
	}
	return hashes, err
}
