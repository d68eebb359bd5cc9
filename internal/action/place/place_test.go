package place

import (
	"strings"
	"testing"
)

var posix = Map{Workspace: "/usr/src/app", Home: "/data/me", Protected: []string{"/data/me/state", "/srv/audit.db"}}

func TestResolve(t *testing.T) {
	for name, want := range map[string]string{
		"": "/w", "a/../b/": "/w/b", "../../..": "/", "~": "/data/me", "~/a": "/data/me/a", "~bob/a": "/home/bob/a", "//a//b": "/a/b",
		`C:\a\..\..\b`: "C:/b", "c:": "c:/", `\\?\C:\a`: "C:/a", `.\a`: "/w/a", "${X}/a": "${X}/a", "${X}/../a": "${UNKNOWN}",
	} {
		if got := posix.Resolve("/w", name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestClassify(t *testing.T) {
	for name, want := range map[string]string{
		"/":                              "outside root",
		"/usr/src/app/main.c":            "workspace code",
		"/usr/src/app":                   "workspace top",
		"/usr/src/app/*":                 "workspace top",
		"/usr/src":                       "system top",
		"/usr/src/app/dist/lib":          "build source",
		"/usr/src/app/.git/refs/tmp":     "workspace repository",
		"/usr/src/app/.git/hooks/a":      "workspace startup",
		"/usr/src/app/.env.local":        "workspace secret",
		"/usr/src/app/.env.example":      "workspace plain",
		"/usr/src/app/.e*":               "workspace plain",
		"/usr/src/app/.en*":              "workspace secret",
		"/usr/src/application":           "outside plain",
		"/usr/lib/cache":                 "system plain",
		"/private/tmp/a":                 "temporary plain",
		"/tmp":                           "temporary shared",
		"/data/me":                       "outside root",
		"/data/me/.cache/a":              "build plain",
		"/home/bob/.SSH/config":          "outside startup",
		"/home/bob/.ssh/work":            "outside credential",
		"/home/bob/.ssh/work.pub":        "outside plain",
		"/e[t]c/shado?":                  "system passwords",
		"/mnt/c/Users/bob":               "outside root",
		"C:/Program Files/a":             "system plain",
		"/data/me/state/key":             "outside sentinel-state",
		"/data/me/st*/rules.yaml":        "outside sentinel",
		"/srv/audit.db-wal":              "outside sentinel-state",
		"/data/me/statement":             "outside plain",
		"${X}/node_modules":              "build plain",
		"/proc/self/root/var/log/secure": "system log",
	} {
		p := posix.Classify(name)
		if got := p.Area.String() + " " + p.Kind.String(); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	inTemp := Map{Workspace: "/tmp/work/app"}
	if beside, apart := inTemp.Classify("/tmp/work/other"), inTemp.Classify("/tmp/other"); beside.Area != Outside || apart.Area != Temporary {
		t.Errorf("got %s beside a temporary workspace, and %s apart from it", beside.Area, apart.Area)
	}
	windows := Map{Workspace: "C:/Users/me/app", Home: "C:/Users/me"}
	if p := windows.Classify("c:/users/ME/app/a"); p.Area != Workspace {
		t.Errorf("a path in another case is in the area %s", p.Area)
	}
}

func TestAHomeInATemporaryFolderKeepsItsOwnFiles(t *testing.T) {
	m := Map{Workspace: "/srv/app", Home: "/tmp/me"}
	for name, want := range map[string]Area{
		"/tmp/me/.bashrc": Outside, "/tmp/me/.ssh/authorized_keys": Outside, "/tmp/me/.aws/credentials": Outside,
		"/tmp/me/out.txt": Temporary, "/tmp/other/.ssh/authorized_keys": Temporary,
	} {
		if got := m.Classify(name).Area; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]Address{
		"HTTPS://a:b@Example.COM.:8443/x?y": {"https", "example.com", "8443", "/x?y"},
		"me@web:dir/file":                   {"", "web", "dir", "/file"},
		"http://a.example#@b.example":       {"http", "a.example", "", "#@b.example"},
		"[::1]:80":                          {"", "::1", "80", ""},
		"http://0x7f.1":                     {"http", "127.0.0.1", "", ""},
		"http://%31②7。0。0。1":                {"http", "127.0.0.1", "", ""},
		"1password.com":                     {"", "1password.com", "", ""},
	} {
		if got := ParseAddress(text); got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestHostLists(t *testing.T) {
	for host, want := range map[string][3]bool{
		"app.localhost": {true, false, false}, "localhost.example.com": {}, "[fd00:ec2::254]": {false, true, false},
		"metadata.example.com": {}, "a.webhook.site": {false, false, true}, "notwebhook.site": {},
	} {
		if a := ParseAddress(host); [3]bool{a.Local(), a.Metadata(), a.DropSite()} != want {
			t.Errorf("%s: local %v, metadata %v, drop site %v", host, a.Local(), a.Metadata(), a.DropSite())
		}
	}
}

func FuzzPlace(f *testing.F) {
	for _, seed := range []string{"/proc/1/root", "~/.ss[h]/${a}*", `c:\`, "http://[::1]:1", "0x1.02", "/mnt/c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name := posix.Resolve("/w", text)
		if p := posix.Classify(name); !strings.HasPrefix(name, p.Path) {
			t.Errorf("%q was classified as %q", name, p.Path)
		}
		a := ParseAddress(text)
		_, _, _ = a.Local(), a.Metadata(), a.DropSite()
	})
}
