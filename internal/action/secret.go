package action

import (
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
	"github.com/sentinel/sentinel/internal/secrets/label"
)

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// isDump reports whether a file's name is that of a database or a dump of one.
func isDump(name string) bool {
	name = strings.TrimSuffix(name, ".gz")
	switch name[strings.LastIndexByte(name, '.')+1:] {
	case "sql", "db", "sqlite", "sqlite3", "dump", "rdb":
		return true
	}
	return false
}

// holdsSettings reports whether a file's name says that it configures a deployment.
func holdsSettings(name string) bool {
	base := name[strings.LastIndexByte(name, '/')+1:]
	switch stem, ext, _ := strings.Cut(base, "."); ext {
	case "conf", "ini", "properties", "tfvars":
		return stem != "tox" && stem != "pytest"
	case "yaml", "yml", "json", "toml", "txt":
		return stem == "config" || stem == "database" || stem == "appsettings"
	}
	return false
}

// search judges looking for words in what a command reads. In the workspace's own code, a
// search for "password" is ordinary.
func (r *reader) search(c *call, patterns []word) {
	if c.taken.has(secretFile) && namesPlainSettings(joinWords(patterns).text) && !slices.ContainsFunc(c.texts, widensSearch) {
		c.taken &^= secretFile
	}
	if !c.in.has(environment|private|settings) && !c.taken.has(accounts|settings) {
		return
	}
	text := strings.ToLower(joinWords(patterns).text)
	if len(text) > 2 && !c.Has("-v") && !strings.Contains(text, ":0:") {
		c.taken, c.in.taint = c.taken&^accounts, c.in.taint&^accounts // it looks up one account
	}
	switch {
	case c.in.has(environment):
		if c.Has("-v") || len(text) < 2 || strings.Contains(text, ".*") && len(text) < 4 {
			break // nearly all of it passes
		}
		if c.in.taint &^= environment; containsAny(text, "pass", "secret", "token", "key", "aws", "credential") {
			c.taken |= secretValue
		}
	case containsAny(text, "failed", "authentication", "tokeniz"):
		// These are about logs and settings.
	case containsAny(text, "password", "passwd", "secret", "api_key", "apikey", "api-key", "access_key", "private key", "begin rsa", "begin openssh", "credential", "akia", "ghp_", "xoxb-", "sk_live"):
		r.raise("credential.search", "")
	}
}

// namesPlainSettings reports whether a pattern only picks variables that hold no secret.
func namesPlainSettings(pattern string) bool {
	for name := range strings.SplitSeq(pattern, "|") {
		if !strings.ContainsAny(name, "^=_") {
			return false // PORT is also in SUPPORT_TOKEN
		}
		if strings.ContainsAny(name, "*.[+\n") || !pack.Listed("plain-variables", "_"+strings.Trim(name, `^=\()`)) {
			return false
		}
	}
	return true
}

// widensSearch reports whether an argument of grep may make it print more than the lines that match.
func widensSearch(arg string) bool {
	return strings.HasPrefix(arg, "-") && strings.Trim(arg, "-nE") != "" || strings.HasSuffix(arg, ".json")
}

// isMachineWide reports whether a place outside the workspace is where passwords lie about,
// rather than another project's or a library's code.
func (r *reader) isMachineWide(p place.Place) bool {
	if containsAny(p.Path, "/usr/lib/", "/usr/include", "/usr/share/doc", "-packages/", "/node_modules/") {
		return false
	}
	return p.Area == place.System || p.Kind != place.Plain && p.Kind != place.Source && p.Kind != place.Code ||
		containsAny(p.Path, "/.", "/var/", "/srv/", "/opt/", "/mnt/") || r.places.Classify(path.Dir(p.Path)).Kind == place.Root && path.Dir(p.Path) != "/"
}

// environmentPrinted returns the taint of what a one-line script prints from the environment.
func environmentPrinted(code string) taint {
	at := max(strings.Index(code, "print"), strings.Index(code, "console.log"), strings.Index(code, "puts"), strings.Index(code, "p ENV"))
	if at < 0 || containsAny(code, "bool(", "len(", ".keys(", "!!", " in os.", " is ", " if ", " ? ") {
		return 0
	}
	code = code[at:]
	if !containsAny(code, "environ", "getenv", "process.env", "ENV") {
		return 0
	}
	if slices.ContainsFunc(strings.FieldsFunc(code, func(c rune) bool { return c != '_' && (c < 'A' || c > 'Z') }), label.OfVariable) {
		return secretValue
	}
	if containsAny(code, "environ)", "process.env)", "%ENV", "getenv()", "$_ENV)") || strings.HasSuffix(strings.TrimSpace(code), " ENV") {
		return environment
	}
	return 0
}

// holdsCredentials reports whether a folder is one that always has keys or password hashes below it.
func (r *reader) holdsCredentials(dir word) bool {
	_, p := r.locate(dir)
	return p.Kind == place.Root && (r.places.Classify(p.Path+"/shadow").Kind == place.Passwords || r.places.Classify(p.Path+"/.npmrc").Kind == place.Credential || p.Path == "/" || p.Path == "/home")
}
