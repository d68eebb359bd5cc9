package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

// An ownFile is the text of a file that holds nothing but Sentinel's, such as a plugin.
// Its first line tells it from another's file of that name.
type ownFile string

// commandWords stands in an ownFile for the hook's program and arguments, as a JSON list.
const commandWords = "COMMAND_WORDS"

func (f ownFile) isOurs(content []byte) bool {
	first, _, _ := strings.Cut(string(f), "\n")
	return bytes.HasPrefix(withoutBOM(content), []byte(first))
}

func (f ownFile) install(h *Host, before []byte, p Program) ([]byte, error) {
	if !blank(before) && !f.isOurs(before) {
		return nil, errors.New("it is not the file that Sentinel wrote; move it away")
	}
	return []byte(strings.Replace(string(f), commandWords, string(encode(p.arguments(h))), 1)), nil
}

func (f ownFile) uninstall(_ *Host, before []byte, _ Program) ([]byte, error) {
	if f.isOurs(before) {
		return nil, nil
	}
	return before, nil
}

func (f ownFile) find(h *Host, content []byte, _ Program) ([]wiredHook, error) {
	if !f.isOurs(content) {
		return nil, ErrNotInstalled
	}
	start, end, hasCommand := strings.Cut(string(f), commandWords)
	if !hasCommand {
		return nil, nil
	}
	// git may have changed the line ends.
	text := strings.ReplaceAll(string(withoutBOM(content)), "\r\n", "\n")
	var words []string
	if json.Unmarshal([]byte(strings.TrimSuffix(strings.TrimPrefix(text, start), end)), &words) != nil || !runsHook(h, words) {
		return nil, errors.New("it was edited, or another version of Sentinel wrote it")
	}
	return []wiredHook{{event: h.gate().name, words: words}}, nil
}
