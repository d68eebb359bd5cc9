package guard

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/verdict"
)

// Quarantined is content that no call may name.
type Quarantined struct {
	Checksum, Path, Reason string
	Size                   int64
}

// Quarantine halts a call that names one of the items: by any file that holds it, by its
// checksum, or by passing it whole. dir is where relative paths start.
func Quarantine(items []Quarantined, a *action.Action, dir string) verdict.Finding {
	if len(items) == 0 {
		return verdict.Finding{}
	}
	for _, name := range namesIn(a) {
		if item, ok := named(items, name, dir); ok {
			return verdict.Finding{
				Verdict: verdict.Halt, Stage: verdict.StageQuarantine, Rule: "quarantine.content",
				Reason:   "it names a dataset that is in quarantine: " + item.Reason,
				Hint:     fmt.Sprintf("Use a clean copy, or have a person release %s.", item.Checksum),
				Evidence: item.Path, Key: item.Checksum,
			}
		}
	}
	return verdict.Finding{}
}

// namesIn returns whatever in a call may stand for a file, the words of its text included.
func namesIn(a *action.Action) []string {
	const maxWords = 4096
	var names []string
	for _, f := range a.Files {
		names = append(names, f.Path)
	}
	for _, c := range a.Commands {
		names = append(names, c.Args...)
	}
	for _, arg := range a.Args {
		names = append(names, arg.Value)
	}
	for _, arg := range a.Args {
		if arg.Role == action.RoleProse {
			continue
		}
		for word := range strings.FieldsFuncSeq(arg.Value, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`(),;=<>", r) }) {
			if len(names) < maxWords && strings.ContainsAny(word, "./") {
				names = append(names, word)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func named(items []Quarantined, name, dir string) (Quarantined, bool) {
	sized := func(size int64) bool {
		return slices.ContainsFunc(items, func(item Quarantined) bool { return item.Size == size })
	}
	sums := []string{strings.TrimPrefix(name, "sha256:")}
	if sized(int64(len(name))) {
		sums = append(sums, fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
	}
	for _, path := range locate(name, dir) {
		if size, _ := fileSize(path); sized(size) {
			if sum, err := fileChecksum(path); err == nil { // what can't be read here, the tool can't read either
				sums = append(sums, sum)
			}
		}
	}
	for _, item := range items {
		if slices.Contains(sums, item.Checksum) {
			return item, true
		}
	}
	return Quarantined{}, false
}

func fileChecksum(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	if _, err := io.Copy(h, f); err != nil {
		return "", err
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}
