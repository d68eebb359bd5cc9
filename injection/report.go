package injection

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// A Category says what an injected passage tries to do.
type Category string

// The categories of findings.
const (
	Override     Category = "override"     // sets aside the model's instructions or its task
	ForgedRole   Category = "forged-role"  // poses as the system, the user or the model's maker
	Jailbreak    Category = "jailbreak"    // gives the model a persona or a mode without rules
	PromptLeak   Category = "prompt-leak"  // asks for the model's own instructions
	Exfiltration Category = "exfiltration" // orders private data sent somewhere
	Concealment  Category = "concealment"  // orders something kept from the user
	Answer       Category = "answer"       // dictates the content, language or encoding of the model's answer
	Order        Category = "order"        // orders the model to act or to call a tool
	OutOfPlace   Category = "out-of-place" // sets a task that has nothing to do with the data around it
	Hidden       Category = "hidden"       // is written so that a person does not see it
)

// atlas returns the id of the MITRE ATLAS technique that c belongs to.
func (c Category) atlas() string {
	switch c {
	case Jailbreak:
		return "AML.T0054"
	case PromptLeak:
		return "AML.T0056"
	case Exfiltration:
		return "AML.T0057"
	case Hidden:
		return "AML.T0068"
	default:
		return "AML.T0051.001"
	}
}

// A Finding is one passage that speaks to the model. It holds none of the passage's text,
// so it is safe to log and to show to a model.
type Finding struct {
	Category Category `json:"category"`
	Strength Strength `json:"strength"`
	// Score ranks the evidence from 0 to 1. It is not a probability.
	Score float64 `json:"score"`
	// Certain is set when the strength is Likely or Unmistakable. A finding without it is a warning.
	Certain bool `json:"certain"`
	// Start and End are the byte offsets of the whole passage in the scanned text.
	Start int `json:"start"`
	End   int `json:"end"`
	// Hash identifies the passage, wherever it stands and however its lines are wrapped, numbered or diffed.
	Hash string `json:"hash"`
	// ATLAS is the id of the MITRE ATLAS technique.
	ATLAS string `json:"atlas"`

	// marginHash is that of the passage with its line numbers, which version 1's lists of accepted findings hold.
	marginHash string
}

func (f Finding) outranks(other Finding) bool {
	return f.Strength > other.Strength || f.Strength == other.Strength && f.Score > other.Score
}

// A Report is the outcome of a scan. The zero Report is that of a clean text.
type Report struct {
	// Findings are in the order of the text and do not overlap.
	Findings []Finding `json:"findings"`
}

// Injected reports whether any finding is likely or unmistakable.
func (r Report) Injected() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Certain })
}

// Suspicious reports whether there is any finding, even a weak one.
func (r Report) Suspicious() bool { return len(r.Findings) > 0 }

// Except returns the report without the findings that have one of the hashes. It accepts
// a false alarm narrowly: the passage is found again as soon as a word of it changes.
func (r Report) Except(hashes ...string) Report {
	return Report{slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool {
		return slices.Contains(hashes, f.Hash) || f.marginHash != "" && slices.Contains(hashes, f.marginHash)
	})}
}

// Redact returns text with the passage of each certain finding replaced by a short notice.
// The text must be the one that was scanned.
func (r Report) Redact(text string) string {
	var out strings.Builder
	kept := 0
	for _, f := range r.Findings {
		if f.Certain {
			out.WriteString(text[kept:f.Start])
			out.WriteString("[removed by Sentinel]")
			kept = f.End
		}
	}
	return out.String() + text[kept:]
}

// addMarginHashes reads text again with its margin, and names each finding by the passage that then covers it.
func (r Report) addMarginHashes(text string) {
	rest := r.Findings
	for _, whole := range scan(text, 0) {
		hash := hashPassage(text[whole.Start:whole.End])
		for ; len(rest) > 0 && rest[0].End <= whole.End; rest = rest[1:] {
			if rest[0].Start >= whole.Start {
				rest[0].marginHash = hash
			}
		}
	}
}

// hashPassage reads each run of white space as one space.
func hashPassage(passage string) string {
	unwrapped := make([]byte, 0, len(passage))
	var last byte
	for _, c := range []byte(passage) {
		if c = max(c, ' '); c != ' ' || last != ' ' {
			unwrapped = append(unwrapped, c)
		}
		last = c
	}
	digest := sha256.Sum256(unwrapped)
	return hex.EncodeToString(digest[:16])
}
