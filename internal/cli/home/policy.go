package home

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sentinel/sentinel/internal/cli/atomicfile"
	"github.com/sentinel/sentinel/rules"
)

const (
	// fetchEvery is how long the answer of a policy's server, or its failure, serves every process.
	fetchEvery = time.Minute
	// refetchTimeout is the wait for that server where there is a copy to fall back on.
	refetchTimeout = 3 * time.Second
	// saveTime is how long a file may be missing because an editor is replacing it.
	saveTime = 200 * time.Millisecond
)

// A Policy is the rules in force, and where they come from.
type Policy struct {
	Rules *rules.Policy
	// Source is the user's file, or their URL without its credentials. It is empty if they have no policy.
	Source string
	// Stale says why Source can't be used, where Rules are from its last good copy. Copy is that file.
	Stale error
	Copy  string
	// Repositories holds the repositories' files that are part of Rules, the outermost first.
	Repositories []Repository
}

// Warning says that the last good copy is in force, and why. It is empty if that is not so.
func (p Policy) Warning() string {
	if p.Stale == nil {
		return ""
	}
	return fmt.Sprintf("the last good copy of your policy is in force (%s), since %v", p.Copy, p.Stale)
}

// LoadPolicy returns the user's policy. If that is empty, invalid or out of reach, its last good
// copy serves. Deleting rules.yaml removes the policy, and the copy with it.
func (d Dir) LoadPolicy(ctx context.Context) (Policy, error) { return d.reloadPolicy(ctx, nil) }

// reloadPolicy spares parsing last again. It may be nil.
func (d Dir) reloadPolicy(ctx context.Context, last *rules.Policy) (Policy, error) {
	source, isURL := d.Policy(), strings.Contains(d.Policy(), "://")
	p := Policy{Source: source}
	if isURL {
		address, _, _ := strings.Cut(source, "?")
		p.Source = "https://" + address[max(strings.Index(address, "://")+3, strings.LastIndex(address, "@")+1):]
	} else if abs, err := filepath.Abs(source); err == nil {
		source = abs
	}
	p.Copy = d.fileAbout("policy-copies", source) + ".yaml"
	kept, _ := os.ReadFile(p.Copy) // without a copy, a failure below is an error
	if kept == nil && last != nil {
		kept = last.YAML() // the folder may be read-only
	}

	var err error
	switch {
	case isURL:
		p.Rules, err = fetchPolicy(ctx, source, p.Copy+".fetched", len(kept) > 0)
	case os.Getenv("SENTINEL_POLICY") == "" && isRemoved(source, len(kept) > 0):
		if len(kept) > 0 {
			_ = os.Remove(p.Copy) // or it would come back with the next empty file
		}
		return Policy{Rules: rules.Default()}, nil
	default:
		p.Rules, err = readPolicy(p.Source, last)
	}
	if p.Rules != nil && len(kept) > 0 && len(bytes.TrimSpace(p.Rules.YAML())) == 0 {
		p.Rules, err = nil, fmt.Errorf(`%s is empty: write "version: 1" for a policy with no rules`, p.Source)
	}
	if p.Rules != nil {
		keep(p.Copy, kept, p.Rules.YAML())
		return p, nil
	}
	if len(kept) == 0 {
		return Policy{}, err
	}
	p.Stale = err
	if p.Rules, err = parsePolicy(p.Source, kept, last); err != nil {
		return Policy{}, errors.Join(p.Stale, fmt.Errorf("the copy in %s is not valid: %w", p.Copy, err))
	}
	return p, nil
}

// keep brings the copy up to date. The policy is in force whether or not that works.
func keep(path string, old, text []byte) {
	if !bytes.Equal(text, old) && len(bytes.TrimSpace(text)) > 0 && atomicfile.Write(path, text, 0o600) != nil {
		_ = os.Remove(path) // an older policy must not serve in its place
	}
}

// fileAbout returns the file in a subfolder that holds something about a path or a URL.
func (d Dir) fileAbout(folder, name string) string {
	return filepath.Join(string(d), folder, fmt.Sprintf("%.16x", sha256.Sum256([]byte(name))))
}

// isRemoved reports whether nothing is at a path, not even a link that leads nowhere.
func isRemoved(path string, wasThere bool) bool {
	_, err := os.Lstat(path)
	if wasThere && err != nil {
		time.Sleep(saveTime)
		_, err = os.Lstat(path)
	}
	return errors.Is(err, fs.ErrNotExist)
}

func readPolicy(path string, last *rules.Policy) (*rules.Policy, error) {
	if last != nil {
		if text, err := os.ReadFile(path); err == nil && bytes.Equal(text, last.YAML()) {
			return last, nil
		}
	}
	return rules.Load(path)
}

func parsePolicy(name string, text []byte, last *rules.Policy) (*rules.Policy, error) {
	if last != nil && bytes.Equal(text, last.YAML()) {
		return last, nil
	}
	return rules.Parse(name, text)
}

// fetchPolicy asks a policy's server, unless some process has lately. It then returns no policy,
// and that process's error. The file outcome holds the error, and has the time of the request.
func fetchPolicy(ctx context.Context, url, outcome string, haveCopy bool) (*rules.Policy, error) {
	if haveCopy {
		if info, err := os.Stat(outcome); err == nil && time.Since(info.ModTime()).Abs() < fetchEvery {
			if failure, _ := os.ReadFile(outcome); len(failure) > 0 {
				return nil, errors.New(string(failure))
			}
			return nil, nil
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, refetchTimeout)
		defer cancel()
	}
	policy, err := rules.Open(ctx, url)
	if err == nil && haveCopy && len(bytes.TrimSpace(policy.YAML())) == 0 {
		policy, err = nil, errors.New("the policy's server gave an empty answer")
	}
	var failure []byte
	if err != nil {
		failure = []byte(err.Error())
	}
	_ = atomicfile.Write(outcome, failure, 0o600) // or else the next process asks again
	return policy, err
}
