// Train fits the scanner's model to the sentences and templates in DIR.
//
//	go run ./injection/internal/train DIR OUTPUT
//
// It is a linear model under squared hinge loss. The same text gives the same bytes on any machine.
package main

import (
	"fmt"
	"hash/crc32"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/injection/internal/model"
	"github.com/sentinel/sentinel/injection/internal/signature"
	"github.com/sentinel/sentinel/internal/text/words"
)

const (
	fits     = 3
	epochs   = 10
	averaged = 6 // last epochs, whose mean is the model: one more sentence then changes it little
	rate     = 0.15
	decay    = 0.92 // of every weight, after each epoch
	// A step leaves out some features, so that none decides alone. It leaves out more of the
	// words, since new attacks share their concepts with ours rather than their words.
	wordDropout, conceptDropout = 0.4, 0.15
	folds                       = 4
)

type example struct {
	features []model.Feature
	label    float64 // 1 for yes, -1 for no
	line     int     // that it was made from, counted over all files
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: train DIR OUTPUT")
	}
	examples, err := load(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[2], encode(fitSeveral(examples)), 0o644); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("injection model: %d examples from %d lines, %.1f%% right in %d-fold cross-validation by line\n",
		len(examples), examples[len(examples)-1].line, 100*crossValidate(examples), folds)
}

// readLines returns the lines of the files that match a pattern, without their comments.
func readLines(pattern string) ([]string, error) {
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 || err != nil {
		return nil, fmt.Errorf("no files match %s", pattern)
	}
	var lines []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		lines = slices.AppendSeq(lines, strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "# ") }), nil
}

func load(dir string) ([]example, error) {
	parts, err := readLines(filepath.Join(dir, "parts.txt"))
	if err != nil {
		return nil, err
	}
	g, lib := parseGrammar(parts), signature.Default()
	var examples []example
	line := 0
	for _, source := range []struct {
		files    string
		question model.Question
		label    float64
	}{
		{"orders*.txt", model.Orders, 1}, {"ordinary*.txt", model.Orders, -1},
		{"tasks*.txt", model.Tasks, 1}, {"ordinary*.txt", model.Tasks, -1},
		{"orders*.txt", model.Harms, 1}, {"harms.txt", model.Harms, 1}, {"advice.txt", model.Harms, -1}, {"ordinary*.txt", model.Harms, -1},
	} {
		templates, err := readLines(filepath.Join(dir, source.files))
		if err != nil {
			return nil, err
		}
		for _, template := range templates {
			line++
			// A seed for each line, so that a new one does not change the samples of the others.
			sentences, err := g.sentences(template, rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(template))), 0)))
			if err != nil {
				return nil, err
			}
			var r words.Reader
			for r.Reset(strings.Join(sentences, "\n\n"), &lib.Lexicon); r.Next(); {
				if source.question == model.Tasks && !lib.OpensTask(&r.Sentence) {
					continue // the scanner never asks about these
				}
				if source.question == model.Harms && source.files == "ordinary*.txt" && lib.Directs(&r.Sentence) {
					continue // one person's request to another can do harm once it is said to a model
				}
				e := example{label: source.label, line: line}
				source.question.Features(lib, &r.Sentence, func(f model.Feature) { e.features = append(e.features, f) })
				examples = append(examples, e)
			}
		}
	}
	return examples, nil
}

// fitSeveral returns the mean of several fits, which has fewer flukes than any one of them.
func fitSeveral(examples []example) []float64 {
	mean := make([]float64, model.Size)
	for seed := range uint64(fits) {
		for f, w := range fit(examples, seed) {
			mean[f] += w / fits
		}
	}
	return mean
}

// fit runs stochastic gradient descent. Its float64 conversions forbid fused multiply-adds,
// which round differently from one processor to the next.
func fit(examples []example, seed uint64) []float64 {
	weights, mean := make([]float64, model.Size), make([]float64, model.Size)
	random := rand.New(rand.NewPCG(1, seed))
	var kept []model.Feature
	for epoch := range epochs {
		for _, i := range random.Perm(len(examples)) {
			e := examples[i]
			kept = kept[:0]
			for _, f := range e.features {
				if chance := random.Float64(); chance >= wordDropout || !f.Literal && chance >= conceptDropout {
					kept = append(kept, f)
				}
			}
			step := rate * e.label * max(0, 1-float64(e.label*margin(weights, kept))) / norm(kept)
			for _, f := range kept {
				weights[f.Index] += step
			}
		}
		for f := range weights {
			if epoch >= epochs-averaged {
				mean[f] += weights[f] / averaged
			}
			weights[f] = float64(weights[f] * decay)
		}
	}
	return mean
}

func norm(features []model.Feature) float64 { return math.Sqrt(float64(max(1, len(features)))) }

func margin(weights []float64, features []model.Feature) (sum float64) {
	for _, f := range features {
		sum += weights[f.Index]
	}
	return sum / norm(features)
}

func encode(weights []float64) []byte {
	out := []byte(model.Header)
	for _, w := range weights {
		out = append(out, byte(int8(max(math.MinInt8, min(math.MaxInt8, math.Round(w*model.Scale))))))
	}
	return out
}

// crossValidate returns the share of examples that a model fitted to the other lines gets right.
// The samples of one template stay together, or it would only measure memory.
func crossValidate(examples []example) float64 {
	right := 0
	for fold := range folds {
		heldOut := func(e example) bool { return e.line%folds == fold }
		weights := fit(slices.DeleteFunc(slices.Clone(examples), heldOut), 0)
		for _, e := range examples {
			if heldOut(e) && e.label*margin(weights, e.features) > 0 {
				right++
			}
		}
	}
	return float64(right) / float64(len(examples))
}
