package cli

import (
	"context"
	"fmt"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/rules"
)

// testPacks runs the examples in the user's own packs, under the built-in policy.
func testPacks(ctx context.Context, dir home.Dir) ([]rules.Result, error) {
	files := dir.Packs()
	if files == nil {
		return nil, nil
	}
	packs, err := pack.Load(files)
	if err != nil {
		return nil, err
	}
	s, err := sentinel.New(sentinel.WithPacks(files))
	if err != nil {
		return nil, err
	}
	var results []rules.Result
	for _, e := range packs.Examples() {
		r := rules.Result{At: fmt.Sprintf("%s:%d", e.File, e.Line), Rule: "pack", Action: e.Action}
		switch d := s.Review(ctx, e.Action); {
		case d.Stage == sentinel.StageClassifier:
			r.Problem = "is left to the classifier"
		case e.Stop && d.Allowed():
			r.Problem = "is not stopped"
		case !e.Stop && !d.Allowed():
			r.Problem = "is stopped by " + d.Rule
		}
		results = append(results, r)
	}
	return results, nil
}
