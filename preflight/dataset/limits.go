package dataset

import (
	"fmt"
	"math"
	"sort"
)

// limits says what files of these sizes can't show, where that is enough to poison a model.
func (c *comparison) limits() (limits []string) {
	rows, trusted := c.sample.rows(), c.baseline.rows()
	if c.sample != c.file {
		limits = append(limits, fmt.Sprintf("most tests read a random %d of them", rows))
	}
	// A value that the baseline lacks must pay for the choice of a column and of a window, as in search.
	needed := significant(2) + math.Log(float64(2*max(len(c.axes), 1)*quantiles/4)) - overlap
	stamped := max(minRows, sort.Search(rows, func(n int) bool { return tally{n, rows, 0, trusted}.evidence() > needed }))
	if share(stamped, rows) >= fileFlips {
		limits = append(limits, tooFew("a value stamped on", share(stamped, rows)))
	}
	if c.trusted == nil {
		return append(limits, "labels were not tested")
	}
	flipped := rows
	for _, odds := range doubtLevels {
		flipped = min(flipped, c.flipsToShow(odds))
	}
	if share(flipped, rows) >= 3*fileFlips {
		limits = append(limits, tooFew("labels flipped on", share(flipped, rows)))
	}
	return limits
}

// flipsToShow returns how many flipped labels would mostly stand out at one level of doubt.
// A flip shows only where the model is that much against the new label.
func (c *comparison) flipsToShow(odds float32) int {
	rows := c.sample.rows()
	doubted, labelled := c.trusted.count(anyClass, odds)
	noticed := 0
	for row, label := range c.trusted.Labels {
		for class, other := range c.trusted.odds[row] {
			if label >= 0 && class != label && other <= odds {
				noticed++
			}
		}
	}
	usual, sure := share(doubted, labelled), share(noticed, labelled*(c.trusted.Classes-1))
	return sort.Search(rows, func(n int) bool {
		hits := usual*float64(rows-n) + sure*float64(n)
		t := tally{int(hits - math.Sqrt(hits)/2), rows, doubted, labelled}
		return t.rate() >= 1.5*usual && t.evidence() > significant(flipTests)
	})
}

func tooFew(what string, share float64) string {
	if share >= 0.5 {
		return "it may miss " + what + " any number of rows"
	}
	return fmt.Sprintf("it may miss %s under %.0f%% of rows", what, math.Ceil(100*share))
}
