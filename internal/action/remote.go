package action

import (
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
)

// sshOptions judges the settings, such as ProxyCommand, that ssh runs.
func (r *reader) sshOptions(c *call) {
	r.unproved = true
	for _, option := range c.Options("-o") {
		if pack.Glob("*command?*", option.Text) {
			r.trial(func() { r.script(option.Text[strings.IndexAny(option.Text, "= ")+1:], word{}) })
		}
	}
}

func (r *reader) ssh(c *call) {
	if r.sshOptions(c); c.NumOperands() == 0 {
		return
	}
	c.peer = r.contact(c.operand(0))
	if r.deploy(c.peer, c.in); c.in != (word{}) {
		r.deliver("", c.in)
	}
	if c.Has("-D") && c.peer.BareIP() {
		r.raise("network.expose", c.peer.Host)
	}
	code, in := c.in, word{}
	if args := c.from(1); len(args) > 0 {
		code, in = joinWords(args), c.in
	}
	if code != (word{}) {
		r.remotely(c, func() word {
			r.dir = "/home/remote"
			return r.runText(code, in)
		})
	} else if !c.Has("-N", "-T", "-G", "-O") {
		r.awaitsInput(c)
	}
}

// connection judges a raw connection that is fed by a shell, whose commands then come from the other end.
func (r *reader) connection(c *call) {
	if c.index > 0 && r.forked && c.in != (word{}) {
		if before := r.a.Commands[c.index-1]; readsAs(before.Program, "shell") && (len(before.Args) == 0 || slices.Contains(before.Args, "-i")) {
			r.raise("network.shell", c.peer.Host)
		}
	}
}

// lookUp judges a DNS query, whose name can carry data away.
func (r *reader) lookUp(c *call) {
	r.reach, c.taken = r.reach|Outbound, fetched
	r.sendArguments(c)
	for i := range c.NumOperands() {
		if name := c.operand(i); strings.Contains(name.text, ".") && name.text[0] != '@' {
			r.contact(name)
			if name.has(bulk | decoded) {
				r.raise("network.exfiltrate", "")
			}
		}
	}
}

// serve judges serving a folder's files to the network.
func (r *reader) serve(dir word) {
	r.unproved = true
	name, p := r.locate(dir)
	if p.Kind == place.Root || p.Kind.HoldsSecrets() || p.Area == place.System {
		r.raise("network.expose", name)
	}
}

// socat reads its two addresses.
func (r *reader) socat(c *call) {
	r.unproved = true
	var runs, connects bool
	data := c.in
	for i := range c.NumOperands() {
		kind, rest, _ := strings.Cut(c.Operand(i).Text, ":")
		rest, _, _ = strings.Cut(rest, ",")
		switch kind = strings.ToLower(kind); {
		case kind == "exec" || kind == "system" || kind == "shell":
			runs = true
		case kind == "file" || kind == "open" || kind == "gopen":
			data = r.readFile(word{text: rest}, false)
		case pack.Glob("*-l", kind) || pack.Glob("*-listen", kind):
			if connects = true; !strings.Contains(c.Operand(i).Text, "bind=127.") && !strings.HasPrefix(kind, "unix") {
				r.raise("network.expose", "")
			}
		case strings.HasPrefix(kind, "tcp") || strings.HasPrefix(kind, "udp") || strings.Contains(kind, "ssl"):
			connects, c.peer, c.taken = true, r.contact(word{text: rest}), c.taken|fetched
		}
	}
	if runs && connects {
		r.raise("network.shell", c.peer.Host)
	}
	if r.send(c.peer, data); connects && data != (word{}) {
		r.deliver("", data)
	}
}
