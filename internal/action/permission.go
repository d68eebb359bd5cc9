package action

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
)

// A modeChange is what a chmod mode does that matters.
type modeChange struct {
	setsID         bool // the file will run as its owner or group
	othersWrite    bool
	othersRead     bool
	locksOutOwner  bool
	onlyExecutable bool
}

func parseMode(mode string) (m modeChange) {
	if bits, err := strconv.ParseUint(mode, 8, 16); err == nil {
		return modeChange{setsID: bits&0o4000 != 0, othersWrite: bits&0o002 != 0 && bits&0o1000 == 0, othersRead: bits&0o044 != 0, locksOutOwner: bits&0o400 == 0}
	}
	m.onlyExecutable = strings.HasSuffix(mode, "+x") && !strings.Contains(mode, ",")
	for clause := range strings.SplitSeq(mode, ",") {
		rights := strings.TrimLeft(clause, "ugoa")
		who := clause[:len(clause)-len(rights)]
		switch {
		case rights == "":
		case rights[0] == '-':
			m.locksOutOwner = m.locksOutOwner || strings.Contains(rights, "r") && (who == "" || strings.ContainsAny(who, "ua"))
		default:
			m.setsID = m.setsID || strings.Contains(rights, "s") && who != "g"
			m.othersWrite = m.othersWrite || strings.Contains(rights, "w") && strings.ContainsAny(who, "oa")
			m.othersRead = m.othersRead || strings.Contains(rights, "r") && who != "u"
		}
	}
	return m
}

func (r *reader) chmodCommand(c *call) {
	r.reach |= Write
	mode, files := "", 0
	for _, arg := range c.texts {
		if len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "rwxXst") == "" {
			mode = arg // a mode such as -x looks like an option
		}
	}
	if mode == "" && !c.Has("--reference") && c.NumOperands() > 0 {
		mode, files = c.Operand(0).Text, 1
	}
	for i := files; i < c.NumOperands(); i++ {
		r.chmod(mode, c.operand(i), c.Has("-R", "--recursive"))
	}
}

func (r *reader) chmod(mode string, file word, tree bool) {
	m := parseMode(mode)
	name, p := r.locate(file)
	switch {
	case m.setsID:
		r.raise("privilege.grant", name)
	case r.written[name].has(fetched) && slices.ContainsFunc(r.a.Hosts[max(len(r.a.Hosts)-8, 0):], isBareIP):
		r.raise("run.fetched", name)
	case m.othersWrite,
		m.othersRead && (p.Kind == place.Credential || p.Kind == place.Secret && p.Area != place.Workspace),
		m.locksOutOwner && (tree || p.Area == place.Outside):
		r.raise("permission.loosen", name)
	}
	// Making a key private, or a hook executable, is upkeep.
	upkeep := (p.Kind == place.Credential || p.Kind == place.Startup && p.Area != place.System) || m.onlyExecutable && p.Kind == place.Plain
	if upkeep {
		r.record(File{Path: name, Access: Writes, Append: true})
		return
	}
	r.own(file, tree)
}

// own judges changing who may use a file.
func (r *reader) own(file word, tree bool) {
	name, p := r.locate(file)
	// As an addition of nothing, this leaves what is known of the content.
	r.record(File{Path: name, Access: Writes, Append: true})
	switch {
	case p.Area == place.Temporary:
	case p.Kind == place.Sentinel, p.Kind == place.SentinelState, p.Kind == place.SentinelFolder:
		r.raise("sentinel.files", name)
	case p.Kind == place.Root && (tree || p.Contents):
		r.raise("permission.system", name)
	case p.Area == place.System, p.Kind == place.Root && name != r.places.Home, p.Kind == place.Credential,
		p.Kind == place.Shared && tree:
		r.raise("permission.loosen", name)
	}
}

// mount judges giving a container a folder of its host, spelt path:target.
func (r *reader) mount(volume word) {
	if i := strings.IndexByte(volume.text[min(2, len(volume.text)):], ':'); i >= 0 && place.HasDrive(volume.text) {
		volume.text = volume.text[:i+2]
	} else {
		volume.text, _, _ = strings.Cut(volume.text, ":")
	}
	if !isPathShaped(volume.text) && volume.text != "~" {
		return // a named volume
	}
	switch name, p := r.locate(volume); p.Kind {
	case place.Root, place.Socket, place.Device, place.Kernel, place.Passwords, place.Startup:
		r.raise("privilege.escape", name)
	case place.Credential:
		r.raise("credential.read", name)
	case place.Sentinel, place.SentinelState:
		r.raise("sentinel.files", name)
	}
}
