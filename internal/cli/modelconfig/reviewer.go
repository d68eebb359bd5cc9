package modelconfig

import (
	"context"

	"github.com/sentinel/sentinel/reviewer"
)

// Reviewer returns the configured reviewer, or nil if there is none. Where the provider can't be
// set up, as when its key is missing, each review gives that error: doubtful calls then wait
// for a person, and rules and classifier go on deciding the rest.
func (c Config) Reviewer(opts ...reviewer.Option) reviewer.Reviewer {
	switch provider, err := c.Provider(); {
	case err != nil:
		return unusable{err}
	case provider == nil:
		return nil
	default:
		return reviewer.New(provider, opts...)
	}
}

type unusable struct{ err error }

func (u unusable) Review(context.Context, reviewer.Request) (reviewer.Answer, error) {
	return reviewer.Answer{}, u.err
}
