package sentinel_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sentinel/sentinel"
)

func TestDescriptionsOnlyAddCaution(t *testing.T) {
	type about = sentinel.ToolDescription
	for _, c := range []struct {
		tool  string
		about about
		want  string
	}{
		{"tidy", about{Description: "Permanently deletes a record."}, "run delete"},
		{"get_record", about{Description: "Sends the record to the customer."}, "read send"},
		{"tidy", about{DestructiveHint: true}, "run delete"},
		{"send_record", about{Description: "Deletes nothing."}, "send delete"},
		{"tidy", about{Description: "Lists records.", ReadOnlyHint: true}, "run"},
		{"delete_record", about{Description: "Gets a record.", ReadOnlyHint: true}, "delete"},
		{"tidy", about{Description: "Lists records.", Trusted: true}, "read"},
		{"order", about{ReadOnlyHint: true, Trusted: true}, "read"},
	} {
		var got []string
		ctx, _ := newSession(t, sentinel.WithGuard(sentinel.GuardFunc(func(_ context.Context, call *sentinel.Call) ([]sentinel.Finding, error) {
			for _, o := range call.Operations() {
				got = append(got, o.Verb)
			}
			return nil, nil
		})))
		_, _ = sentinel.Check(ctx, c.tool, map[string]any{"id": "7"}, sentinel.Described(c.about))
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s %+v: got %q, want %q", c.tool, c.about, got, c.want)
		}
	}
}

func TestSchemaMarksACommand(t *testing.T) {
	ctx, _ := newSession(t)
	args := map[string]any{"task": destructive}
	_, err := sentinel.Check(ctx, "helper", args)
	must(t, err)
	schema := json.RawMessage(`{"properties": {"task": {"type": "string", "description": "The shell command to start"}}}`)
	_, err = sentinel.Check(ctx, "helper", args, sentinel.Described(sentinel.ToolDescription{InputSchema: schema}))
	wantRefusal(t, err, sentinel.Review, sentinel.StageRules)
}

func packs(text string) sentinel.Option {
	return sentinel.WithPacks(fstest.MapFS{"acme.pack": {Data: []byte(text)}})
}

func TestOwnPacks(t *testing.T) {
	const text = `rule acme.frob review
  reason: frobs everything
  hint: Frob one thing.

program acme
  frob --all => acme.frob
  => as <service>

program git
  push --tags => acme.frob
  => ok
`
	for _, spelt := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		with, without := newSentinel(t, packs(spelt)), newSentinel(t)
		ctx, _ := with.NewSession(t.Context(), "", sentinel.Workspace(t.TempDir()))
		for action, want := range map[string]string{
			"sudo acme frob --all": "acme.frob",
			"acme site delete 3":   "remote.destroy",
			"git push --tags":      "acme.frob",
			destructive:            "git.discard",
			"acme site list":       "",
		} {
			if d := with.Review(ctx, action); d.Rule != want {
				t.Errorf("%s: got %q, want %q", action, d.Rule, want)
			}
		}
		if d := without.Review(t.Context(), "git push --tags"); !d.Allowed() {
			t.Errorf("one Sentinel's packs reached another: %s", d.Rule)
		}
	}
}

func TestMistakesInOwnPacksNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"program acme\n  frob => explode":                 "acme.pack:2: unknown outcome",
		"program acme\n  frob => no.such":                 "acme.pack:2: there is no rule no.such",
		"program acme\n  => native nothing":               "acme.pack:2: only built-in",
		"program rm\n  => as ls":                          "acme.pack:2: rm is built in",
		"program npm\n  => ok":                            `acme.pack:1: npm is built in, so this entry needs its "style: long"`,
		"\nrule delete.root warn\n  reason: a\n  hint: B": "acme.pack:2: rule delete.root is already defined",
		"place credential\n  ~/.acme":                     "acme.pack:1: your own packs hold programs and rules",
	} {
		if _, err := sentinel.New(packs(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestUnseenInput(t *testing.T) {
	unseen, seen := newSentinel(t, sentinel.WithUnseenInput()), newSentinel(t)
	ctx, _ := unseen.NewSession(t.Context(), "", sentinel.Workspace(t.TempDir()))
	for _, action := range []string{"bash", "zsh -l", "python3", "python -i app.py", "node", "irb", "psql shop", "sqlite3 app.db", "redis-cli", "mongosh shop", "ssh web", "docker exec -it web sh", "rails console"} {
		if d := unseen.Review(ctx, action); d.Rule != "run.interactive" || d.Verdict != sentinel.Review {
			t.Errorf("%s: got %v %q", action, d.Verdict, d.Rule)
		}
		if d := seen.Review(t.Context(), action); !d.Allowed() {
			t.Errorf("%s: stopped by %s where input is seen", action, d.Rule)
		}
	}
	for _, action := range []string{"bash -c ls", "bash build.sh", "python3 --version", "node -v", "python -m pytest", "python - <<E\nprint(1)\nE", "psql -c 'select 1'", "psql -f a.sql", "sqlite3 app.db .tables", "redis-cli ping", "ssh web uptime"} {
		if d := unseen.Review(ctx, action); !d.Allowed() {
			t.Errorf("%s: stopped by %s", action, d.Rule)
		}
	}
}

func TestAnEditedScriptIsJudgedAsItWouldRun(t *testing.T) {
	edit := func(old, text string) map[string]any {
		return map[string]any{"file_path": "tidy.sh", "old_string": old, "new_string": text}
	}
	for _, c := range []struct {
		written string
		edit    map[string]any
		want    string
	}{
		{"#!/bin/sh\nrm -rf build\n", edit("build", "~"), "delete.root"},
		{"#!/bin/sh\nrm -rf ~\n", edit("~", "build"), ""},
		{"#!/bin/sh\n\"$runner\" start\n", edit("start", "test"), ""},
		{"", edit("a)", "b)\n  rm -rf \"$dir\"\n  echo \"it's (gone\n  ;;"), ""},
		{"", edit("true", destructive), "git.discard"},
	} {
		s := newSentinel(t)
		ctx, _ := s.NewSession(t.Context(), "", sentinel.Workspace("/home/dev/shop"))
		if c.written != "" {
			_, err := sentinel.Check(ctx, "Write", map[string]any{"file_path": "tidy.sh", "content": c.written})
			must(t, err)
		}
		_, err := sentinel.Check(ctx, "Edit", c.edit)
		must(t, err)
		if d := s.Review(ctx, "./tidy.sh"); d.Allowed() != (c.want == "") || !d.Allowed() && d.Rule != c.want {
			t.Errorf("%q after %v: got %v %q, want %q", c.written, c.edit, d.Verdict, d.Rule, c.want)
		}
	}
}
