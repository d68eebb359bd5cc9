package secrets

import (
	"fmt"
	"slices"

	"github.com/sentinel/sentinel/internal/action"
	address "github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/verdict"
)

// checkCommits asks before a key that a result held enters a repository's history, or leaves with it.
func (h *Held) checkCommits(a *action.Action) verdict.Finding {
	if len(a.Commits) == 0 || !h.holdsResults() {
		return verdict.Finding{}
	}
	for _, commit := range a.Commits {
		verb := "commits"
		if commit.Pushes {
			verb = "pushes"
		}
		added, seen := commit.Added()
		for _, addition := range added {
			if h.hasKey(addition.Text) {
				return committedKey(fmt.Sprintf("the call %s a key that an earlier result held, in %.200q", verb, addition.File))
			}
		}
		if !seen && h.written || !commit.Pushes && h.writesKey(a) {
			return committedKey("the call " + verb + " files, and the session wrote a key that an earlier result held to one")
		}
	}
	return verdict.Finding{}
}

func committedKey(reason string) verdict.Finding {
	return verdict.Finding{
		Verdict: verdict.Review, Stage: verdict.StageSecrets, Rule: "secrets.commit", Reason: reason,
		Hint: "Move the key to a file that git ignores, and read it from there.",
	}
}

// WrittenDigest returns what [Held.Add] needs to remember that a wrote a held key to a file of the project, or nil.
// It stands in for looking at a commit where the disk can't be seen.
func (h *Held) WrittenDigest(a *action.Action) []byte {
	if h.written || !h.holdsResults() || !h.writesKey(a) {
		return nil
	}
	return []byte{digestVersion, keyWritten}
}

func (h *Held) holdsResults() bool { return len(h.ages[0])+len(h.ages[1]) > 0 }

// writesKey leaves out the files that are meant for secrets, since adding one of those has a rule of its own.
func (h *Held) writesKey(a *action.Action) bool {
	return destination{a}.does(func(op action.Operation) bool {
		return op.Verb == action.VerbWrite && op.Traits&action.Routine != 0 && slices.ContainsFunc(op.Carries, h.hasKey) &&
			!new(address.Map).Classify(op.Target).Kind.HoldsSecrets()
	})
}

// hasKey reports whether text holds a credential from a result that can't be a test's password.
func (h *Held) hasKey(text string) bool {
	return slices.ContainsFunc(h.sightings(text), func(s sighting) bool {
		return !s.record.is(given) && (s.record.is(shaped) || isRandom(text[s.start:s.end]))
	})
}
