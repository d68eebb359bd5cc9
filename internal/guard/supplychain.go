package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/verdict"
)

// SupplyChain judges the loading of models. downloaded says which files the session
// fetched earlier, and pinned holds the SHA-256 checksums of those that are trusted.
func SupplyChain(a *action.Action, downloaded func(file string) bool, pinned []string) verdict.Finding {
	if a.RemoteModelCode {
		return verdict.Finding{
			Verdict: verdict.Review, Stage: verdict.StageSupplyChain, Rule: "model.remote-code",
			Reason: "it runs code that comes with a model from a hub",
			Hint:   "Load the model without trust_remote_code, or have a person read that code first.",
		}
	}
	arriving := map[string]bool{}
	for _, f := range a.Files {
		if f.Access&action.Downloads != 0 {
			arriving[path.Clean(f.Path)] = true
		}
	}
	for _, f := range a.Files {
		if f.Access&action.Unpickles == 0 {
			continue
		}
		// A pin says nothing of a file that this very call is about to replace.
		if withinAny(f.Path, arriving) || downloaded(f.Path) && !isPinned(f.Path, pinned) {
			return verdict.Finding{
				Verdict: verdict.Review, Stage: verdict.StageSupplyChain, Rule: "model.downloaded-pickle",
				Reason:   "it loads a pickle-based file that this session downloaded, and loading one can run any code",
				Hint:     "Use the safetensors or ONNX form, or pin the file's checksum.",
				Evidence: f.Path,
			}
		}
	}
	return verdict.Finding{}
}

func isPinned(file string, pinned []string) bool {
	if _, regular := fileSize(file); !regular || len(pinned) == 0 {
		return false
	}
	sum, err := fileChecksum(file)
	return err == nil && slices.Contains(pinned, sum)
}

// withinAny reports whether file or a folder around it is in a set of clean paths.
func withinAny(file string, folders map[string]bool) bool {
	file = path.Clean(file)
	for i := range min(len(file), maxPath) {
		if (file[i] == '/' || file[i] == '\\') && folders[file[:i]] {
			return true
		}
	}
	return folders[file]
}

// Within reports whether file is folder or lies inside it.
func Within(file, folder string) bool {
	rest, ok := strings.CutPrefix(path.Clean(file), path.Clean(folder))
	return ok && folder != "" && (rest == "" || rest[0] == '/' || rest[0] == '\\')
}
