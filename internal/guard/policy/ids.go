package policy

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/verdict"
)

//go:embed guards.txt
var guardsText string

// A guardRule is a line of guards.txt.
type guardRule struct {
	verdict.Finding
	fixed bool
}

var guardRules = sync.OnceValue(func() (all []guardRule) {
	for line := range strings.Lines(guardsText) {
		words := strings.SplitN(strings.TrimSpace(line), " ", 4)
		if len(words) < 4 || line[0] == '#' {
			continue
		}
		r := guardRule{verdict.Finding{Rule: words[0], Stage: verdict.Stage(words[1]), Reason: words[3]}, words[2] == "fixed"}
		if !r.fixed {
			if err := r.Verdict.UnmarshalText([]byte(words[2])); err != nil {
				panic("policy: guards.txt: " + err.Error())
			}
		}
		all = append(all, r)
	}
	return all
})

func isFixed(id string) bool {
	return slices.ContainsFunc(guardRules(), func(r guardRule) bool { return r.fixed && r.Rule == id })
}

// isPackRule reports whether an id, or a glob of ids, names a rule of the packs.
func isPackRule(id string) bool {
	_, ok := pack.LookupRule(id)
	return ok || strings.Contains(id, "*") && slices.ContainsFunc(pack.Rules(), func(r pack.Rule) bool { return pack.Glob(id, r.ID) })
}

// isGuardRule reports whether an id, or a glob of ids, names something that a guard finds and a policy may change.
func isGuardRule(id string) bool {
	return strings.HasPrefix(id, ownGuard) ||
		strings.Contains(id, ".") && slices.ContainsFunc(guardRules(), func(r guardRule) bool { return !r.fixed && names(id, r.Finding) })
}

// These come before an id that a policy can't check at load: that of a program's own guard, or of a rule in a user's pack.
const (
	ownGuard = "guard:"
	ownPack  = "pack:"
)

func isBuiltIn(id string) bool {
	return isGuardRule(id) || isPackRule(id) || strings.HasPrefix(id, ownPack)
}

// checkBuiltIn reports an id, or a glob of ids, that names nothing to override.
func checkBuiltIn(id string) error {
	switch {
	case isBuiltIn(id):
		return nil
	case isFixed(id):
		return fmt.Errorf("%q can't be overridden: it stands where a call was not checked, or where a person said to wait", id)
	}
	return fmt.Errorf(`no built-in rule has the id %q: "sentinel rules list" shows them, and one from your own pack is written pack:ID`, id)
}

// stages returns the stages that a policy may observe.
func stages() []string {
	all := []string{string(verdict.StageRules)}
	for _, r := range guardRules() {
		if r.Stage != verdict.StagePause && r.Stage != verdict.StageTool {
			all = append(all, string(r.Stage))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
