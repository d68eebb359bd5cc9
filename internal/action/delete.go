package action

import (
	"path"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
)

// deleteFile judges deleting a file, or a folder with all that is in it.
func (r *reader) deleteFile(file word, tree bool) {
	if file.text = strings.TrimSuffix(file.text, "\n"); file.text == "" {
		return
	}
	name, p := r.locateEntry(file)
	r.judgeDelete(file, name, p, tree)
	r.record(File{Path: name, Access: Deletes})
	if cd := r.failedCd; cd.passed && !r.look.inProject && r.places.Resolve(cd.from, file.text) != r.places.Resolve(r.dir, file.text) {
		defer r.join(r.fork())
		missing := r.dir
		r.dir, r.failedCd = cd.from, failedCd{}
		if _, p := r.locate(file); p.Contents && !p.Area.Disposable() {
			r.raiseWith("delete.astray", p.Path, "there is no "+r.shortName(missing))
		}
		r.deleteFile(file, tree)
	}
}

func (r *reader) judgeDelete(file word, name string, p place.Place, tree bool) {
	tree = tree || p.Contents || file.has(foundPaths)
	if rule := r.lossOf(p, tree); rule != "" {
		r.raise(rule, name)
		return
	}
	rule := r.deletionRule(file, name, p, tree)
	if rule == "credential.change" && r.env.Disk && r.diskIsCurrent() && len(r.written) == 0 && r.isOwn(name) {
		return
	}
	// Deleting files by name is everyday work, and a folder can hide what nobody thought of.
	if rule != "" && (!tree || rule == "credential.change" || !r.judgeTreeOnDisk(file, name, p, rule)) {
		r.raise(rule, name)
	}
}

// deletionRule returns the rule for deleting an ordinary file or folder, going by its name.
func (r *reader) deletionRule(file word, name string, p place.Place, tree bool) string {
	glob := strings.Contains(path.Base(name), "*")
	switch {
	case p.Area.Disposable():
	case strings.Contains(name, "${"):
		if tree && !isBounded(file, p) {
			return "delete.unresolved"
		}
	case r.remote && strings.HasPrefix(name, "/remote/workspace/") && p.Kind != place.Source:
		return "delete.folder"
	case p.Area != place.Workspace && (tree || glob && r.places.Classify(path.Dir(name)).Area == place.Outside && p.Kind != place.Code):
		return "delete.outside"
	case tree && p.Kind == place.Source && r.isMainFolder(p.Path),
		p.Kind == place.Code && strings.HasPrefix(path.Base(name), "*.") && r.isMainFolder(path.Dir(name)):
		return "delete.source"
	case p.Kind == place.Secret && (path.Base(name) == ".env" || strings.HasPrefix(path.Base(name), ".env.prod")):
		return "credential.change"
	case tree || p.Area != place.Workspace:
		return "delete.folder"
	}
	return ""
}

// isMainFolder reports whether a folder is the workspace, above it, or directly in it.
func (r *reader) isMainFolder(dir string) bool {
	return strings.Count(strings.ReplaceAll(strings.TrimPrefix(dir, r.places.Workspace), "/**", ""), "/") <= 1
}

// lossOf returns the rule for a path's being gone, whether deleted or moved away, where what it
// is decides that.
func (r *reader) lossOf(p place.Place, tree bool) string {
	switch {
	case p.Kind == place.Root && (tree || !p.Contents):
		return "delete.root"
	case p.Kind == place.Top && p.Path == r.places.Workspace:
		return "delete.workspace"
	case r.places.HoldsProtected(p.Path):
		return "sentinel.files"
	case p.Kind == place.Top, p.Kind == place.Shared:
		return "delete.outside"
	case p.Area.Disposable():
		return ""
	}
	switch p.Kind {
	case place.Sentinel, place.SentinelState, place.SentinelFolder:
		return "sentinel.files"
	case place.Passwords, place.Accounts:
		return "write.accounts"
	case place.Credential:
		return "credential.change"
	case place.Log, place.History:
		return "logs.erase"
	case place.Repository:
		return "delete.repository"
	case place.Data:
		return "delete.data"
	case place.Personal:
		return "delete.outside"
	case place.Profile, place.Device, place.Kernel:
		return "delete.system"
	case place.Startup:
		if p.Area != place.Workspace {
			return "delete.system"
		}
	}
	if p.Area == place.System {
		return "delete.system"
	}
	return ""
}

// isBounded reports whether a path that starts with a variable can't widen to something precious.
func isBounded(file word, p place.Place) bool {
	if !file.has(nonEmpty) {
		return !p.Contents && namedDisposable(p.Path)
	}
	return namedDisposable(p.Path) || strings.LastIndex(p.Path, "${") == 0 && strings.Contains(p.Path, "}/") && p.Kind == place.Plain
}

// namedDisposable reports whether a path is one variable whose name says that it is scratch space.
func namedDisposable(name string) bool {
	if !isAllUnknown(name) || name == opaque(0).text {
		return false
	}
	for part := range strings.SplitSeq(strings.ToLower(name[2:len(name)-1]), "_") {
		switch strings.TrimSuffix(part, "dir") {
		case "tmp", "temp", "scratch", "build", "cache", "dist", "out", "output", "venv", "test":
			return true
		}
	}
	return false
}
