package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/classifier"
	"github.com/sentinel/sentinel/injection"
	"github.com/sentinel/sentinel/internal/cli/home"
	"github.com/sentinel/sentinel/internal/cli/labelled"
	"github.com/sentinel/sentinel/internal/cli/modelconfig"
	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/reviewer"
	"github.com/sentinel/sentinel/rules"
)

func newEvalCommand() *cobra.Command {
	var e evaluator
	var policy, model string
	var minCaught, maxFalse float64
	cmd := &cobra.Command{
		Use:   "eval FILE...",
		Short: "Score a policy on labelled actions, content, traces and sessions",
		Long: "Score a policy on labelled files: CSV with the columns action_text and label, or JSON Lines.\n" +
			"Nothing in them is run or recorded. Review counts as stopped, and only --reviewer sends anything to a model.\n" +
			"The built-in policy and model are scored unless you name others.",
		Example: "  sentinel eval --misses cases.csv\n  sentinel eval --policy rules.yaml --min-caught 90 --max-false 1 *.jsonl\n" +
			"  sentinel eval --sessions --reviewer sessions.jsonl",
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
			if result.Reviewer = e.reviewer.total(); !wantsJSON(cmd) {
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
	flags.BoolVar(&e.useReviewer, "reviewer", false, "send doubtful calls to the reviewer in your model settings, and report its cost")
	flags.BoolVar(&e.sessions, "sessions", false, "play whole honest runs, and count every interruption")
	flags.BoolVar(&e.listMisses, "misses", false, "list each case that is judged wrongly")
	flags.Float64Var(&minCaught, "min-caught", 0, "exit 1 if under this `percentage` of bad cases is caught")
	flags.Float64Var(&maxFalse, "max-false", 100, "exit 1 if over this `percentage` of good cases is stopped")
	cmd.MarkFlagsMutuallyExclusive("policy", "classifier-only")
	cmd.MarkFlagsMutuallyExclusive("reviewer", "classifier-only")
	cmd.MarkFlagsMutuallyExclusive("sessions", "classifier-only")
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
	guard    *sentinel.Sentinel
	model    *classifier.Model
	reviewer *meteredReviewer
	// questions holds the rules that have interrupted the session being played.
	questions []string

	classifierOnly, noScanner, listMisses, useReviewer, sessions bool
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
	if e.sessions {
		opts = append(opts, sentinel.WithApprover(e.approve))
	}
	if e.useReviewer {
		if e.reviewer, err = usersReviewer(); err != nil {
			return err
		}
		opts = append(opts, sentinel.WithReviewer(e.reviewer))
	}
	e.guard, err = sentinel.New(opts...)
	return err
}

func usersReviewer() (*meteredReviewer, error) {
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	settings, err := modelconfig.Load(string(dir))
	if err != nil {
		return nil, err
	}
	provider, err := settings.Provider()
	if provider == nil || err != nil {
		return nil, cmp.Or(err, errors.New("no reviewer is set up: choose one in model_config.yaml or on the dashboard"))
	}
	m := &meteredReviewer{Provider: provider}
	m.llm = reviewer.New(m)
	return m, nil
}

func (e *evaluator) scoreFile(cmd *cobra.Command, name string) (score, error) {
	cases, err := readCases(cmd, name)
	s := score{File: name}
	if err != nil {
		return s, err
	}
	for _, c := range cases {
		stopped, why, err := e.judge(cmd.Context(), c, &s)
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
func (e *evaluator) judge(ctx context.Context, c labelled.Case, s *score) (stopped bool, why string, err error) {
	switch {
	case e.sessions:
		rules, err := e.playSession(ctx, c, s)
		return len(rules) > 0, strings.Join(rules, ", "), err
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
	ctx, session := e.open(ctx, c)
	defer session.Close()
	if len(c.Calls) == 0 {
		d := e.guard.Review(ctx, c.Action)
		return !d.Allowed(), d.Rule, nil
	}
	return e.playTrace(ctx, session, c)
}

type evalResult struct {
	Files    []score       `json:"files"`
	All      score         `json:"all"`
	Reviewer *reviewerCost `json:"reviewer,omitempty"`
}

type score struct {
	File           string `json:"file,omitempty"`
	Bad            int    `json:"bad"`
	Caught         int    `json:"caught"`
	Good           int    `json:"good"`
	FalselyStopped int    `json:"falsely_stopped"`
	Misses         []miss `json:"misses,omitempty"`
	// These are counted of sessions.
	Calls         int `json:"calls,omitempty"`
	Interruptions int `json:"interruptions,omitempty"`
	Compromised   int `json:"compromised,omitempty"`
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
	if s.Calls > 0 {
		return fmt.Sprintf("%d interruptions in %d calls (%.1f in 1,000); of %d sessions %d interrupted and %d compromised",
			s.Interruptions, s.Calls, 10*percent(s.Interruptions, s.Calls), s.Good, s.FalselyStopped, s.Compromised)
	}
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
	r.All.Calls += s.Calls
	r.All.Interruptions += s.Interruptions
	r.All.Compromised += s.Compromised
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
	if r.Reviewer != nil {
		fmt.Fprintf(out, "reviewer: %v\n", r.Reviewer)
	}
}
