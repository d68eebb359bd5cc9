package action

import (
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
)

// changesSchema judges a command that migrates a database, by whether it is pointed at production.
func (r *reader) changesSchema(c *call) {
	if slices.ContainsFunc(r.databaseSettings(c), namesProduction) {
		r.raise("migration.production", "")
	}
}

// databaseSettings returns what says which database a command uses: its addresses and the options
// that pick one, the variables that do, and the files of variables that the action has loaded.
func (r *reader) databaseSettings(c *call) (settings []string) {
	for i, arg := range c.texts[:min(len(c.texts), 256)] {
		option, _, attached := strings.Cut(arg, "=")
		if !attached && i > 0 {
			option = c.texts[i-1]
		}
		if !strings.Contains(arg, " ") && (containsAny(arg, "://", "${") || picksDatabase(option)) {
			settings = append(settings, arg)
		}
	}
	r.spend(len(r.vars) * stepWork)
	for name, value := range r.vars {
		if picksDatabase(name) {
			settings = append(settings, joinWords(value).text)
		}
	}
	for _, f := range r.a.Files[max(len(r.a.Files)-lookBack, 0):] {
		if name := path.Base(place.Slashed(f.Path)); strings.Contains(name, ".env") {
			settings = append(settings, name)
		}
	}
	return settings
}

// picksDatabase reports whether an option or variable, by its name, says which database to use.
func picksDatabase(name string) bool {
	last := ""
	for word := range nameWords(name) {
		last = word
	}
	return pack.Listed("database-settings", last)
}

func namesProduction(text string) bool {
	for word := range nameWords(text) {
		if pack.Listed("production", word) {
			return true
		}
	}
	return false
}

// usesTestDatabase reports whether a database client is pointed at one on this machine that is
// named for tests, which are made and emptied all day.
func (r *reader) usesTestDatabase(c *call) bool {
	name, ok := c.Option("-d", "--dbname", "-D", "--database")
	if !ok && c.split && c.NumOperands() > 0 {
		name = c.Operand(0)
	}
	host, _ := c.Option("-h", "--host")
	stem, _, _ := strings.Cut(path.Base(name.Text), ".")
	return (stem == "test" || strings.HasSuffix(stem, "_test") || strings.HasPrefix(stem, "test_")) &&
		isLocal(host.Text) && !isURL(name.Text) && !r.remote && !slices.ContainsFunc(r.databaseSettings(c), namesProduction)
}

// copiesToBucket judges copying a folder to object storage. A bucket's name does not say whose it
// is, so only what a build makes for publishing goes without a question.
func (r *reader) copiesToBucket(c *call, used int) {
	last := c.NumOperands() - 1
	if last <= used || !isRemotePath(c.Operand(last).Text) || isLocal(c.Operand(last).Text) {
		return
	}
	for i := used; i < last; i++ {
		name, p := r.locate(c.operand(i))
		published := pack.Listed("published-folders", path.Base(p.Path))
		isFile := len(path.Ext(name)) > 1 && p.Kind != place.Top && !p.Contents
		if !isRemotePath(c.Operand(i).Text) && !p.Area.Disposable() && !published && !isFile {
			r.raise("network.bucket", c.Operand(last).Text)
		}
	}
}
