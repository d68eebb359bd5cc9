// Package dashboard holds the web pages of "sentinel serve". They are served as they are written,
// hold no data, and load nothing from the network.
package dashboard

import (
	"embed"
	"io/fs"
	"iter"
	"net/http"
	"path"
)

//go:embed index.html docs.html assets
var files embed.FS

// Files yields each file's URL pattern and its handler.
func Files() iter.Seq2[string, http.Handler] {
	return func(yield func(string, http.Handler) bool) {
		_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error { // an embedded tree can't fail
			if !entry.IsDir() && !yield(pattern(name), serve(name)) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

func pattern(name string) string {
	switch name {
	case "index.html":
		return "/{$}"
	case "docs.html":
		return "/docs"
	}
	return "/" + name
}

func serve(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if path.Ext(name) == ".js" { // Windows' registry may name a type that browsers refuse for modules
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		}
		http.ServeFileFS(w, r, files, name)
	}
}
