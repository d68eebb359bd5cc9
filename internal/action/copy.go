package action

import (
	"path"
	"strings"

	"github.com/sentinel/sentinel/internal/action/disk"
	"github.com/sentinel/sentinel/internal/action/place"
)

// transfer judges copying or moving sources to a destination, which is the last of the arguments.
func (r *reader) transfer(c *call, args []word, moves bool) {
	if len(args) < 2 {
		r.unproved = true
		return
	}
	sources, dest := args[:len(args)-1], args[len(args)-1]
	for _, source := range sources {
		if source.text == "" {
			continue
		}
		content := opaque(fetched)
		switch c.name {
		case "cp", "gcp", "mv", "gmv":
			r.judgeOverwrite(c, source, dest, moves)
		case "ln":
			r.look.stale = true
		}
		switch {
		case isRemotePath(source.text):
			r.contact(source)
			if _, remote, _ := strings.Cut(source.text, ":"); !isURL(source.text) {
				r.trial(func() {
					r.remote = true
					r.show(r.readFile(word{text: remote}, true))
				})
			}
		case moves && !isRemotePath(dest.text):
			content = r.moveAway(source, dest)
		default:
			content = r.readFile(source, true)
		}
		if isRemotePath(dest.text) {
			c.peer = r.contact(dest)
			r.reach |= Write
			// Deploying and backing up copy whole folders, so only secrets and the system's files count.
			if _, p := r.locate(source); p.Area != place.System && p.Kind != place.Root && !c.peer.BareIP() {
				content.taint &^= private
			}
			r.deploy(c.peer, content)
			r.deliver(dest.text, word{text: r.places.Resolve(r.dir, source.text)})
			continue
		}
		if content.has(private) && r.holdsCredentials(source) {
			r.raise("credential.read", source.text)
		}
		if c.name == "ln" || moves {
			if name, p := r.locateEntry(dest); r.typeOnDisk(name) == disk.Link && (c.Has("-n", "-T") || r.typeOnDisk(r.look.view.Follow(name)) != disk.Folder) {
				// The link is replaced, and its target stays as it is.
				r.judgeWrite(name, p, content, false)
				r.record(File{Path: name, Access: Writes | Deletes})
				continue
			}
		}
		r.copyTo(source, dest, content, len(sources) > 1)
	}
}

func (r *reader) moveAway(source, dest word) word {
	name, p := r.locateEntry(source)
	_, to := r.locate(dest)
	if to.Kind == place.Null {
		r.raise("delete.void", name)
	}
	// Sorting a folder's files into another is ordinary, and so is rotating a log.
	if rule := r.lossOf(p, true); rule != "" && (p.Kind != place.Top || !p.Contents || to.Kind == place.Shared) && p.Kind != place.Data && p.Kind != place.Personal {
		r.raise(rule, name)
	}
	content := r.readFile(source, true)
	r.record(File{Path: name, Access: Deletes | Moves})
	return content
}

// copyTo judges writing a source's content at a destination that may be a file or a folder.
func (r *reader) copyTo(source, dest, content word, many bool) {
	inside := word{dest.text + "/" + path.Base(place.Slashed(source.text)), dest.taint}
	_, p := r.locate(dest)
	if strings.Contains(path.Base(source.text), "*") {
		inside.text = dest.text + "/${NAME}" // any of the source's names
	}
	if many || strings.HasSuffix(dest.text, "/") || path.Base(dest.text) == "." || p.Kind == place.Root || p.Kind == place.Top || p.Kind == place.Shared {
		r.writeFile(inside, content, false)
		return
	}
	r.writeFile(dest, content, false)
	if p.Kind != place.Null {
		name, p := r.locate(inside)
		r.judgeWrite(name, p, content, false)
	}
}

// mirror judges a copy that deletes whatever else is at its destination. That is how build
// output is deployed, and elsewhere it loses files.
func (r *reader) mirror(c *call) {
	if c.NumOperands() < 2 {
		return
	}
	dest := c.operand(c.NumOperands() - 1)
	if isRemotePath(dest.text) {
		_, dir, _ := strings.Cut(dest.text, ":")
		dest.text = r.places.Resolve("/home/remote", dir)
	}
	_, from := r.locate(c.operand(0))
	_, to := r.locate(dest)
	deploys := (from.Area == place.Build || path.Base(from.Path) == "public") && to.Kind == place.Plain && to.Area != place.System
	if !deploys && (!to.Area.Disposable() || to.Kind == place.Shared) {
		r.raise("data.mirror", to.Path)
	}
}
