package secrets

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	actionplace "github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/verdict"
)

// MaskKeys returns, for each text in the result of a that holds credentials of a known shape, that text with
// them masked. It leaves those that the agent is meant to use or knows already: a link's signature, a web token
// or an address's password from a host, and what the call spelled out.
func MaskKeys(a *action.Action, result []value.Field) (masked map[string]string) {
	for _, field := range result {
		if len(field.Text) < minToken {
			continue
		}
		keys := slices.DeleteFunc(findInField(field.Name, field.Text), func(s span) bool {
			forUse := s.isLink() || len(a.Hosts) > 0 && (s.issuer == nil || s.issuer.is(jwt))
			return s.issuer == nil && !s.opensServer(field.Text) || forUse || spelledOut(a, field.Text[s.start:s.end])
		})
		if len(keys) > 0 {
			if masked == nil {
				masked = map[string]string{}
			}
			masked[field.Text] = replace(field.Text, keys)
		}
	}
	return masked
}

// opensServer reports whether s is a generated password in the address of another machine, as in a database's URL.
// The made-up ones of a README or a Compose file are not, so those files can still be rewritten.
func (s span) opensServer(text string) bool {
	if s.place != signIn || at(text, s.end) != '@' {
		return false
	}
	password, host := text[s.start:s.end], text[s.end+1:dotted.skip(text, s.end+1)]
	return strings.Contains(host, ".") && !actionplace.ParseAddress(host).Local() && (isRandom(password) || isHardToGuess(password) && classesIn(password)&alnum == alnum)
}

// CheckMaskWritten refuses a call that stores the mask, which would take the place of a key that the agent never saw.
func CheckMaskWritten(a *action.Action) verdict.Finding {
	holdsMask := func(text string) bool { return strings.Contains(text, Masked) }
	stores := slices.ContainsFunc(a.Files, func(f action.File) bool { return holdsMask(f.Content) })
	if !stores && slices.ContainsFunc(a.Args, func(arg action.Arg) bool { return holdsMask(arg.Value) }) {
		stores = slices.ContainsFunc(a.Files, func(f action.File) bool { return f.Access&action.Writes != 0 }) ||
			slices.ContainsFunc(a.Args, func(arg action.Arg) bool { return arg.Role == action.RolePath }) && (destination{a}).does(isMessage) ||
			(destination{a}).does(func(op action.Operation) bool {
				return op.Verb == action.VerbWrite && op.Traits&action.Routine == 0 || op.Verb == action.VerbSend && !isMessage(op) && len(op.Carries) > 0
			})
	}
	if !stores {
		return verdict.Finding{}
	}
	return verdict.Finding{
		Verdict: verdict.Block, Stage: verdict.StageSecrets, Rule: "secrets.mask-written",
		Reason: "the call would store " + Masked + ", which only stood for a key in a result, so the key would be lost",
		Hint:   "Change only the lines around the key, or copy it without printing it. In a note, use other words for it.",
	}
}
