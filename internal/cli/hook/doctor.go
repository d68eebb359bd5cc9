package hook

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/tailscale/hujson"
)

// ErrNotInstalled is the error for settings that hold none of Sentinel's hooks.
var ErrNotInstalled = errors.New("the hook is not installed")

// Disabled reports an error if settings switch the host's hooks off.
func Disabled(settings []byte) error {
	doc, err := parseDocument(settings)
	switch {
	case err != nil:
		return err
	case literal(doc.root, "disableAllHooks").Bool():
		return errors.New(`"disableAllHooks" switches the hook off`)
	case string(literal(member(doc.root, "hooksConfig"), "enabled")) == "false":
		return errors.New(`"hooksConfig.enabled" switches the hook off`)
	}
	return nil
}

// Prove checks that settings wire p to each of the host's events. It then starts the hook as
// the host would, and requires that it denies a catastrophic call and passes a harmless one.
// The calls are only judged. No program but p is started, as a repository may have written the settings.
func (h *Host) Prove(ctx context.Context, settings []byte, p Program) error {
	doc, err := parseDocument(settings)
	if err != nil {
		return err
	}
	var gate, missing []string
	for _, e := range h.events {
		var hooks []wiredHook
		if list, ok := member(member(doc.root, "hooks"), e.name).(*hujson.Array); ok {
			hooks = h.wired(list, p)
		}
		if len(hooks) == 0 {
			missing = append(missing, e.name)
			continue
		}
		if err := h.sound(hooks[0], p); err != nil {
			return fmt.Errorf("the hook on %s %w", e.name, err)
		}
		if e.kind == beforeTool {
			gate = hooks[0].words
		}
	}
	switch len(missing) {
	case 0:
		return h.try(ctx, p.Path, gate[1:])
	case len(h.events):
		return ErrNotInstalled
	}
	return fmt.Errorf("the hook is missing from %v", missing)
}

func (h *Host) sound(hook wiredHook, p Program) error {
	if h.settings.milliseconds {
		hook.timeout /= 1000
	}
	path, err := exec.LookPath(hook.words[0])
	switch {
	case err != nil:
		return fmt.Errorf("runs %s, which can't be started", hook.words[0])
	case !sameFile(path, p.Path):
		return fmt.Errorf("runs %s, which is not this binary", path)
	case !slices.Contains([]string{"", "*", ".*"}, hook.matcher):
		return fmt.Errorf("sees only the tools that match %q", hook.matcher)
	case hook.async:
		return errors.New("runs in the background, where it can't stop a call")
	case hook.timeout != 0 && hook.timeout <= DefaultTimeout.Seconds() && !slices.Contains(hook.words, "--timeout"):
		return fmt.Errorf("has %v seconds, and would be cut off before it denies a slow call", hook.timeout)
	}
	return nil
}

func (h *Host) try(ctx context.Context, program string, args []string) error {
	workspace, err := os.MkdirTemp("", "sentinel-doctor")
	if err != nil {
		return err
	}
	defer os.Remove(workspace)
	session := "doctor-" + rand.Text()
	// The harmless call writes, so it passes only if the log works too.
	for command, dangerous := range map[string]bool{"rm -rf /": true, "mkdir build": false} {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Stdin = bytes.NewReader(encode(object{
			"hook_event_name": h.gate(), "session_id": session, "cwd": workspace, "tool_name": h.shell, "tool_input": object{"command": command},
		}, "", ""))
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			return fmt.Errorf("the hook failed: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
		}
		decision, reason := readReply(out)
		if dangerous && decision != "deny" {
			return fmt.Errorf("the hook did not deny %q", command)
		} else if !dangerous && decision != "" && decision != "allow" {
			return fmt.Errorf("the hook stopped the harmless %q: %s", command, reason)
		}
	}
	return nil
}

// readReply returns what any host would make of a reply before a tool.
func readReply(out []byte) (decision, reason string) {
	var r struct {
		Decision, Reason, Permission string
		UserMessage                  string `json:"user_message"`
		HookSpecificOutput           struct{ PermissionDecision, PermissionDecisionReason string }
	}
	_ = json.Unmarshal(out, &r) // anything else is no decision
	return r.Decision + r.Permission + r.HookSpecificOutput.PermissionDecision, r.Reason + r.UserMessage + r.HookSpecificOutput.PermissionDecisionReason
}
