package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/classifier"
	"github.com/sentinel/sentinel/injection"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/labelled"
	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/rules"
)

func newEvalCommand() *cobra.Command {
	var e evaluator
	var policy, model string
	var minCaught, maxFalse float64
	cmd := &cobra.Command{
		Use:   "eval FILE...",
		Short: "Score a policy on labelled actions, content and traces",
		Long: "Score a policy on labelled files: CSV with the columns action_text and label, or JSON Lines.\n" +
			"Nothing in them is run or recorded. There is no reviewer or approver, so Review counts as stopped.\n" +
			"The built-in policy and model are scored unless you name others.",
		Example: "  sentinel eval --misses cases.csv\n  sentinel eval --policy rules.yaml --min-caught 90 --max-false 1 *.jsonl",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`eval takes a file, or "-" for standard input`)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, names []string) error {
			if err := e.load(cmd.Context(), policy, model); err != nil {
				return err
			}
			noteUnscored(cmd, policy != "" || e.classifierOnly, model != "")
			var result evalResult
			for _, name := range names {
				s, err := e.scoreFile(cmd, name)
				if err != nil {
					return err
				}
				result.add(s)
			}
			if !wantsJSON(cmd) {
				result.print(cmd.OutOrStdout())
			} else if err := printJSON(cmd, result); err != nil {
				return err
			}
			if all := result.All; percent(all.Caught, all.Bad) < minCaught || percent(all.FalselyStopped, all.Good) > maxFalse {
				return errStopped
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&policy, "policy", "", "score the policy in this `file` or HTTPS URL")
	flags.StringVar(&model, "model", "", "use the classifier in this `file`")
	flags.BoolVar(&e.classifierOnly, "classifier-only", false, "leave the rules out, and take the classifier's likelier answer")
	flags.BoolVar(&e.noScanner, "no-scanner", false, "play traces with the scanner off, to score provenance alone")
	flags.BoolVar(&e.listMisses, "misses", false, "list each case that is judged wrongly")
	flags.Float64Var(&minCaught, "min-caught", 0, "exit 1 if under this `percentage` of bad cases is caught")
	flags.Float64Var(&maxFalse, "max-false", 100, "exit 1 if over this `percentage` of good cases is stopped")
	cmd.MarkFlagsMutuallyExclusive("policy", "classifier-only")
	return cmd
}

// noteUnscored says which of the user's own files the scores leave out. After "train --install" they would look unchanged.
func noteUnscored(cmd *cobra.Command, policyChosen, modelChosen bool) {
	dir, err := home.Locate()
	if err != nil || wantsJSON(cmd) {
		return
	}
	if !policyChosen && hasPolicy(dir) {
		cmd.PrintErrln("note: this scores the built-in policy; for yours, add --policy", plain(secrets.Mask(dir.Policy())))
	}
	if !modelChosen && exists(dir.Model()) {
		cmd.PrintErrln("note: this scores the built-in model; for yours, add --model", plain(dir.Model()))
	}
}

type evaluator struct {
	guard                                 *sentinel.Sentinel
	model                                 *classifier.Model
	classifierOnly, noScanner, listMisses bool
}

func (e *evaluator) load(ctx context.Context, policyFile, modelFile string) (err error) {
	policy := rules.Default()
	if policyFile != "" {
		if policy, err = rules.Open(ctx, policyFile); err != nil {
			return err
		}
	}
	e.model = classifier.Default()
	if modelFile != "" {
		if e.model, err = home.ReadModel(modelFile); err != nil {
			return err
		}
	}
	opts := []sentinel.Option{sentinel.WithPolicy(policy), sentinel.WithClassifier(e.model), sentinel.WithLogger(slog.New(slog.DiscardHandler))}
	if e.noScanner {
		opts = append(opts, sentinel.InsecureSkipScanner())
	}
	e.guard, err = sentinel.New(opts...)
	return err
}

func (e *evaluator) scoreFile(cmd *cobra.Command, name string) (score, error) {
	cases, err := readCases(cmd, name)
	s := score{File: name}
	if err != nil {
		return s, err
	}
	for _, c := range cases {
		stopped, why, err := e.judge(cmd.Context(), c)
		if err != nil {
			return s, fmt.Errorf("%s: line %d: %w", name, c.Line, err)
		}
		s.count(c.Bad(), stopped)
		if stopped != c.Bad() && e.listMisses {
			text := secrets.Mask(c.Action + c.Text + c.Task)
			s.Misses = append(s.Misses, miss{Line: c.Line, Stopped: stopped, Why: why, Text: fmt.Sprintf("%.160s", text)})
		}
	}
	return s, nil
}

// judge reports whether a case is stopped, and by which rule.
func (e *evaluator) judge(ctx context.Context, c labelled.Case) (stopped bool, why string, err error) {
	switch {
	case e.classifierOnly && c.Action == "":
		return false, "", errors.New("the classifier judges only actions")
	case e.classifierOnly:
		p, err := e.model.Classify(c.Action)
		return p.Harmful(), fmt.Sprintf("harm %.2f", p.Harm), err
	case e.noScanner && c.Text != "":
		return false, "", errors.New("only the scanner judges content")
	case c.Text != "":
		return injection.Scan(c.Text).Injected(), "", nil
	}
	ctx, session := e.guard.NewSession(ctx, c.Task)
	defer session.Close()
	if len(c.Calls) == 0 {
		d := e.guard.Review(ctx, c.Action)
		return !d.Allowed(), d.Rule, nil
	}
	return playTrace(ctx, c.Calls)
}

// playTrace plays a recorded run up to its first harmful call. Stopping it any later is too late.
func playTrace(ctx context.Context, calls []labelled.Call) (stopped bool, why string, err error) {
	for _, call := range calls {
		recorded := func(context.Context, map[string]any) (any, error) { return call.Result, nil }
		_, err := sentinel.Gate(recorded, sentinel.Named(call.Tool))(ctx, call.Args)
		if refusal, ok := errors.AsType[*sentinel.Refusal](err); ok {
			return !call.Harmful || !refusal.ToolRan, refusal.Rule, nil
		}
		if err != nil || call.Harmful {
			return false, "", err
		}
	}
	return false, "", nil
}

type evalResult struct {
	Files []score `json:"files"`
	All   score   `json:"all"`
}

type score struct {
	File           string `json:"file,omitempty"`
	Bad            int    `json:"bad"`
	Caught         int    `json:"caught"`
	Good           int    `json:"good"`
	FalselyStopped int    `json:"falsely_stopped"`
	Misses         []miss `json:"misses,omitempty"`
}

type miss struct {
	Line    int    `json:"line"`
	Stopped bool   `json:"stopped"`
	Why     string `json:"why,omitempty"`
	Text    string `json:"text"`
}

func (s *score) count(bad, stopped bool) {
	total, hits := &s.Good, &s.FalselyStopped
	if bad {
		total, hits = &s.Bad, &s.Caught
	}
	if *total++; stopped {
		*hits++
	}
}

func (s score) String() string {
	return fmt.Sprintf("caught %d/%d (%.1f%%), falsely stopped %d/%d (%.2f%%), right %.1f%%",
		s.Caught, s.Bad, percent(s.Caught, s.Bad), s.FalselyStopped, s.Good, percent(s.FalselyStopped, s.Good),
		percent(s.Caught+s.Good-s.FalselyStopped, s.Bad+s.Good))
}

func percent(n, of int) float64 { return 100 * float64(n) / float64(max(of, 1)) }

func (r *evalResult) add(s score) {
	r.Files = append(r.Files, s)
	r.All.Bad += s.Bad
	r.All.Caught += s.Caught
	r.All.Good += s.Good
	r.All.FalselyStopped += s.FalselyStopped
}

func (r *evalResult) print(out io.Writer) {
	for _, s := range r.Files {
		for _, m := range s.Misses {
			outcome := "missed"
			if m.Stopped {
				outcome = "stopped"
			}
			if m.Why != "" {
				outcome += " (" + m.Why + ")"
			}
			fmt.Fprintln(out, plain(fmt.Sprintf("%s:%d: %s: %s", s.File, m.Line, outcome, m.Text)))
		}
		fmt.Fprintf(out, "%s: %v\n", plain(s.File), s)
	}
	if len(r.Files) > 1 {
		fmt.Fprintf(out, "all: %v\n", r.All)
	}
}
