package hook

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/sentinel/sentinel/internal/secrets"
)

// A Program says how a host starts Sentinel.
type Program struct {
	Path string
	// These are SENTINEL_HOME, SENTINEL_POLICY and SENTINEL_STORE, where they are set. A host that
	// starts from the desktop has no shell's variables.
	Home, Policy, Store string
	// Withheld names those that are left out since they hold a credential, which a command line would show.
	Withheld []string
}

// ThisProgram returns the running binary, under its name on PATH if it has one, since that outlasts an upgrade.
func ThisProgram() (p Program, err error) {
	if p.Path, err = os.Executable(); err != nil {
		return p, err
	}
	if onPath, err := exec.LookPath("sentinel"); err == nil && sameFile(onPath, p.Path) {
		p.Path = onPath
	}
	for _, place := range p.places() {
		switch at := os.Getenv(place.variable); {
		case at == "":
		case holdsCredential(at):
			p.Withheld = append(p.Withheld, place.variable)
		case !strings.Contains(at, "://"):
			if *place.at, err = filepath.Abs(at); err != nil {
				return p, err
			}
		default:
			*place.at = at
		}
	}
	return p, nil
}

func holdsCredential(at string) bool {
	return strings.ContainsAny(at, "?@=") && (strings.HasPrefix(at, "https://") || secrets.Mask(at) != at)
}

// A place is where Sentinel keeps something, as a variable or a flag gives it.
type place struct {
	variable, flag string
	at             *string
}

func (p *Program) places() []place {
	return []place{{"SENTINEL_HOME", "--home", &p.Home}, {"SENTINEL_POLICY", "--policy", &p.Policy}, {"SENTINEL_STORE", "--store", &p.Store}}
}

func (p Program) environment() map[string]string {
	env := map[string]string{}
	for _, place := range p.places() {
		if *place.at != "" {
			env[place.variable] = *place.at
		}
	}
	return env
}

// OnPath reports whether the name "sentinel" starts the program, as a project's hook needs.
func (p Program) OnPath() bool {
	onPath, err := exec.LookPath("sentinel")
	return err == nil && sameFile(onPath, p.Path)
}

// Lasting reports an error if the binary is one that "go run" will delete.
func (p Program) Lasting() error {
	if strings.Contains(filepath.ToSlash(p.Path), "/go-build") {
		return errors.New("this binary is a temporary one of \"go run\": install it first, with \"go install\"")
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// arguments returns the program and arguments that run a host's hook.
func (p Program) arguments(h *Host) []string { return p.invoking("hook", h) }

func (p Program) invoking(subcommand string, h *Host) []string {
	words := []string{p.Path, subcommand, h.Name}
	for _, place := range p.places() {
		if *place.at != "" {
			words = append(words, place.flag, *place.at)
		}
	}
	return words
}

func runsHook(h *Host, words []string) bool {
	return len(words) >= 3 && words[1] == "hook" && words[2] == h.Name
}

// command returns the same as a shell command.
func (p Program) command(h *Host) string { return shellLine(p.arguments(h)) }

func shellLine(words []string) string {
	for i, word := range words {
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

// quote writes a path for the host's shell. On Windows that is any of three, which agree on forward slashes and double quotes.
func quote(path string) string {
	path = filepath.ToSlash(path)
	special := func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-:", r)
	}
	switch {
	case !strings.ContainsFunc(path, special):
		return path
	case runtime.GOOS == "windows":
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

const orExitTwo = " || exit 2"

// words returns the program and arguments of a command that runs h's hook and nothing else, or nil for any other.
func (p Program) words(h *Host, command string) []string {
	const longest = 4096 // the parser recurses
	if len(command) > longest {
		return nil
	}
	var words []string
	cfg := &expand.Config{Env: expand.ListEnviron(os.Environ()...)} // it runs no command and lists no folder
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(strings.TrimSuffix(command, orExitTwo))) {
		if err != nil {
			return nil
		}
		fields, err := expand.Fields(cfg, word)
		if err != nil {
			return nil
		}
		words = append(words, fields...)
	}
	if !runsHook(h, words) {
		return nil
	}
	if name := strings.TrimSuffix(filepath.Base(words[0]), ".exe"); name != "sentinel" && words[0] != filepath.ToSlash(p.Path) {
		return nil
	}
	return words
}
