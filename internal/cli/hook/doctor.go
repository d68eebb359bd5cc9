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
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrNotInstalled is the error for settings that hold none of Sentinel's hooks.
var ErrNotInstalled = errors.New("the hook is not installed")

// TrialSession starts the names of the sessions in which Prove tries a hook.
const TrialSession = "doctor-"

// An installation is the hook as the user's settings or a project's hold it.
type installation struct {
	// user is the host's folder of settings, and project the folder that the host would be started in.
	user, project string
	hooks         []wiredHook
}

// A wiredHook is one of Sentinel's hooks as the settings hold it.
type wiredHook struct {
	file, event string
	// group and index give its place in the event's list.
	group, index int
	// name is the one that it was given, or else its command.
	name    string
	words   []string
	matcher string
	timeout time.Duration // 0 for the host's default
	async   bool
}

// Prove checks that the user's settings or the project's wire p to each of the host's events, and
// that none switches it off. It then starts the hook as the host would, and requires that it denies
// a catastrophic call and passes a harmless one, which are only judged. It returns the files with the hook.
func (h *Host) Prove(ctx context.Context, project string, p Program) (files []string, err error) {
	var in installation
	if in.user, err = h.folder.path(); err != nil {
		return nil, err
	}
	if in.project, err = filepath.Abs(project); err != nil {
		return nil, err
	}
	for _, scope := range []string{"", project} {
		in.hooks, err = h.find(scope, p)
		if errors.Is(err, ErrNotInstalled) || err == nil && slices.Contains(files, in.hooks[0].file) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%w (\"sentinel install %s%s\" writes the hook anew)", err, h.Name, map[bool]string{true: " --project"}[scope != ""])
		}
		if h.switchedOff != nil {
			if err := h.switchedOff(in); err != nil {
				return nil, err
			}
		}
		gate := in.hooks[slices.IndexFunc(in.hooks, func(hook wiredHook) bool { return hook.event == h.gate().name })]
		// No program but p is started, as a repository may have written the settings.
		if err := h.try(ctx, p.Path, gate.words[1:]); err != nil {
			return nil, fmt.Errorf("%s: %w", gate.file, err)
		}
		files = append(files, gate.file)
	}
	if len(files) == 0 {
		return nil, ErrNotInstalled
	}
	return files, nil
}

// find returns the hooks in a project's files, or in the user's if project is empty. All of those files must have their part.
func (h *Host) find(project string, p Program) (all []wiredHook, err error) {
	folder, files, err := h.files(project)
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, file := range files {
		path := filepath.Join(folder, file.path)
		content, err := readSettings(path)
		if err != nil {
			return nil, err
		}
		hooks, err := file.format.find(h, content, p)
		if errors.Is(err, ErrNotInstalled) {
			missing = append(missing, path)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, hook := range hooks {
			if err := hook.sound(p); err != nil {
				return nil, fmt.Errorf("%s: the hook on %s %w", path, hook.event, err)
			}
			hook.file = path
			all = append(all, hook)
		}
	}
	switch {
	case len(all) == 0:
		return nil, ErrNotInstalled
	case len(missing) > 0:
		return nil, fmt.Errorf("the hook is missing from %s", strings.Join(missing, " and "))
	}
	return all, nil
}

func (hook wiredHook) sound(p Program) error {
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
	case hook.timeout != 0 && hook.timeout <= DefaultTimeout && !slices.Contains(hook.words, "--timeout"):
		return fmt.Errorf("has %v, and would be cut off before it denies a slow call", hook.timeout)
	}
	return nil
}

func (h *Host) try(ctx context.Context, program string, args []string) error {
	workspace, err := os.MkdirTemp("", "sentinel-doctor")
	if err != nil {
		return err
	}
	defer os.Remove(workspace)
	session := TrialSession + rand.Text()
	replyTo := func(command string) ([]byte, error) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Stdin = bytes.NewReader(encode(object{
			"hook_event_name": h.gate().name, "session_id": session, "cwd": workspace, "tool_name": h.shell(), "tool_input": object{"command": command},
		}))
		out, err := cmd.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = fmt.Errorf("the hook failed: %w: %s", err, bytes.TrimSpace(exit.Stderr))
		}
		return out, err
	}
	var pass, denial bytes.Buffer
	gate := &event{host: h, hookEvent: h.gate()}
	gate.send(answer{}, &pass, &pass)
	gate.send(answer{objection: "REASON"}, &denial, &denial)
	startOfDenial, _, _ := bytes.Cut(denial.Bytes(), []byte("REASON"))

	// The harmless call writes, so it passes only if the log works too.
	const harmless, catastrophic = "mkdir build", "rm -rf /"
	if reply, err := replyTo(harmless); err != nil {
		return err
	} else if !bytes.Equal(reply, pass.Bytes()) {
		return fmt.Errorf("the hook stopped the harmless %q: %s", harmless, bytes.TrimSpace(reply))
	}
	reply, err := replyTo(catastrophic)
	if err == nil && !bytes.HasPrefix(reply, startOfDenial) {
		err = fmt.Errorf("the hook did not deny %q", catastrophic)
	}
	return err
}

// loadSettings decodes a file into v, if it is there.
func loadSettings(path string, v any, unmarshal func([]byte, any) error) error {
	content, err := readSettings(path)
	if err != nil || blank(content) {
		return err
	}
	if err := unmarshal(withoutBOM(content), v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// unmarshalJSONC takes comments and trailing commas, as the hosts do.
func unmarshalJSONC(content []byte, v any) error {
	doc, err := parseDocument(content)
	if err != nil {
		return err
	}
	doc.value.Standardize()
	return json.Unmarshal(doc.value.Pack(), v)
}

// disableAllHooks reports the first file with that setting, which several hosts have.
func disableAllHooks(paths ...string) error {
	for _, path := range paths {
		var settings struct{ DisableAllHooks bool }
		if err := loadSettings(path, &settings, unmarshalJSONC); err != nil {
			return err
		}
		if settings.DisableAllHooks {
			return fmt.Errorf(`%s: "disableAllHooks" switches the hook off`, path)
		}
	}
	return nil
}
