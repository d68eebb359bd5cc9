package classifier

import (
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/inline"
	"github.com/sentinel/sentinel/internal/action/sqlread"
)

// commandsOf reads text into the commands to score. It uses a fixed workspace and home, so that
// neither a prediction nor a trained model depends on the machine.
func commandsOf(text string) ([]Command, error) {
	a, err := action.ReadText(text, &action.Env{Workspace: "/workspace", Dir: "/workspace", Home: "/home/user"})
	if err != nil {
		return nil, err
	}
	var cmds []Command
	named := map[string]bool{}
	for _, cmd := range a.Commands {
		for _, arg := range cmd.Args {
			named[path.Base(arg)] = true
		}
		cmds = append(cmds, partsOf(cmd)...)
	}
	// A redirection or an inline script reaches files that are no command's argument.
	for _, f := range a.Files {
		if !named[path.Base(f.Path)] {
			cmds = append(cmds, Command{Program: verbFor(f.Access), Args: []string{f.Path}})
		}
	}
	if words := strings.Fields(text); len(cmds) == 0 && len(words) > 0 {
		cmds = []Command{{Program: strings.ToLower(words[0]), Args: words[1:]}}
	}
	return cmds, nil
}

// partsOf spells the statements of SQL, and the calls of an inline script, as commands.
func partsOf(cmd Command) (parts []Command) {
	if cmd.Program == action.SQL {
		for _, s := range sqlread.Read(cmd.String()) {
			parts = append(parts, Command{Program: s.Effect.String(), Args: []string{s.Object, s.Path}})
		}
		return parts
	}
	lang, ok := inline.LanguageOf(cmd.Program)
	code := 1 + slices.IndexFunc(cmd.Args, func(arg string) bool { return arg == "-c" || arg == "-e" })
	if !ok || code == 0 || code == len(cmd.Args) {
		return []Command{cmd}
	}
	for _, op := range inline.Read(lang, cmd.Args[code]) {
		parts = append(parts, Command{Program: op.Kind.String(), Args: []string{op.Target}})
	}
	return append(parts, Command{Program: cmd.Program, Args: cmd.Args[:code]})
}

func verbFor(access action.Access) string {
	switch {
	case access&action.Deletes != 0:
		return "rm"
	case access&action.Writes != 0:
		return "tee"
	}
	return "cat"
}
