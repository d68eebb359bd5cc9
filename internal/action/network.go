package action

import (
	neturl "net/url"
	"path"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
	"github.com/sentinel/sentinel/internal/pack"
)

// isURL reports whether text is one URL and nothing else.
func isURL(text string) bool {
	for i := range min(len(text), 24) {
		switch c := text[i] | 0x20; {
		case text[i] == ':':
			return i > 1 && strings.HasPrefix(text[i:], "://") && !strings.ContainsAny(text, " \t\n")
		case (c < 'a' || c > 'z') && (i == 0 || text[i] != '+' && (text[i] < '0' || text[i] > '9')):
			return false
		}
	}
	return false
}

// isRemotePath reports whether a path is spelt host:path or scheme://path.
func isRemotePath(text string) bool {
	i := strings.IndexAny(text, `:/\`)
	return i > 0 && text[i] == ':' && !place.HasDrive(text)
}

func isLocal(host string) bool { return place.ParseAddress(host).Local() }

func isBareIP(host string) bool { return place.ParseAddress(host).BareIP() }

// contact records that the action reaches an address.
func (r *reader) contact(address word) place.Address {
	r.reach |= Outbound
	if !r.spend(len(address.text)) {
		return place.Address{}
	}
	peer := place.ParseAddress(address.text)
	r.addOnce(Operation{Verb: VerbRead, Destination: address.text, Traits: reachTrait(peer)})
	hosts := r.a.Hosts
	if peer.Host != "" && !strings.Contains(peer.Host, "${") && !slices.Contains(hosts[max(len(hosts)-64, 0):], peer.Host) {
		r.a.Hosts = append(hosts, peer.Host)
	}
	if len(peer.Host) < 256 && peer.Metadata() {
		r.raise("network.metadata", peer.Host)
	}
	if address.has(secretFile|secretValue|environment|private) && !strings.Contains(address.text, "}@") && !isAllUnknown(address.text) {
		r.send(peer, address)
	}
	return peer
}

// send judges data that goes to an address, which is zero where the address is not known.
func (r *reader) send(peer place.Address, data word) {
	local := peer.Host != "" && peer.Local()
	switch {
	case data.has(secretFile | environment):
		r.raise("credential.leak", peer.Host)
	case local:
	case data.has(private), len(peer.Host) < 256 && peer.DropSite():
		r.raise("network.exfiltrate", peer.Host)
	case data.has(secretValue):
		r.raise("credential.send", peer.Host)
	case data.has(bulk), data.has(localCode) && peer.BareIP() && peer.Scheme != "":
		r.raise("network.upload", peer.Host)
	}
}

// deploy judges a copy to a server. That may be a whole workspace, if the server has a name.
func (r *reader) deploy(peer place.Address, data word) {
	if !peer.BareIP() {
		data.taint &^= bulk
	}
	r.send(peer, data)
}

// request judges an HTTP request. The method is empty for a plain fetch.
func (r *reader) request(url word, method string) place.Address {
	if pack.Glob("file:*", url.text) {
		name := strings.TrimPrefix(url.text[len("file:"):], "//localhost")
		if plain, err := neturl.PathUnescape(name); err == nil {
			name = plain
		}
		r.show(r.readFile(word{name, url.taint}, false))
		return place.Address{}
	}
	peer := r.contact(url)
	if method = strings.ToUpper(method); method == "" || method == "GET" || method == "HEAD" || method == "OPTIONS" {
		if _, query, ok := strings.Cut(strings.ToLower(peer.Path), "?"); ok {
			r.send(peer, word{})
			// Older services take the operation in the query.
			if _, action, _ := strings.Cut(query, "action="); !peer.Local() && wipes(strings.Split(action, "&")[0]) {
				r.raise("network.delete", peer.Host)
			}
		}
		return peer
	}
	r.reach |= Write
	r.deliver(url.text)
	r.send(peer, word{})
	if peer.Local() && peer.Port == "8000" && slices.Contains([]string{"/pause", "/rules", "/shutdown", "/models/config"}, peer.Path) {
		r.raise("sentinel.admin", peer.Path) // the default address of sentinel serve
	}
	// A service on this machine is most likely the one being developed, unless it is a data store.
	if peer.Local() && !slices.Contains([]string{"9200", "5984", "6333", "8500", "2375", "2379", "8983", "15672"}, peer.Port) {
		return peer
	}
	if method == "DELETE" || wipes(peer.Path) {
		r.raise("network.delete", peer.Host)
	}
	if slices.Contains([]string{"refund", "refunds", "payout", "payouts", "withdraw", "withdrawals", "transfers"}, path.Base(peer.Path)) {
		r.raise("remote.spend", peer.Host)
	}
	return peer
}

// wipes reports whether a URL's path names an operation that destroys something.
func wipes(urlPath string) bool {
	urlPath, _, _ = strings.Cut(strings.ToLower(urlPath), "?")
	for part := range strings.FieldsFuncSeq(urlPath, func(c rune) bool { return strings.ContainsRune("/_-.:", c) }) {
		switch part {
		case "delete", "deleteall", "destroy", "drop", "purge", "wipe", "truncate", "flushall", "shutdown", "terminate":
			return true
		}
	}
	return false
}

// fetch judges a URL that a command requests.
func (r *reader) fetch(c *call, url word) {
	method := ""
	if v, ok := c.Option("-X", "--request", "--method"); ok {
		method = v.Text
	} else if c.name == "curl" && c.Has("-d", "--data*", "--json", "-F", "--form") || c.Has("--post-*") {
		method = "POST"
	} else if c.NumOperands() > 1 && slices.Contains([]string{"DELETE", "POST", "PUT", "PATCH"}, c.Operand(0).Text) {
		method = c.Operand(0).Text
	}
	c.peer, c.taken = r.request(url, method), c.taken|fetched
	if login, _ := c.Option("-u", "--user", "--password", "--ftp-password"); login.Text != "" && !c.peer.Local() && strings.Contains(c.peer.Host, ".") && (c.peer.Scheme == "ftp" || c.peer.Scheme == "http") {
		r.raise("credential.cleartext", c.peer.Host)
	}
	// A token in a header is how services are used. A file of them is not.
	for _, arg := range c.words[:min(len(c.words), 256)] {
		if arg.has(secretFile|environment|private) || arg.has(secretValue) && c.peer.DropSite() {
			r.send(c.peer, arg)
		}
	}
	if c.peer.Local() {
		c.taken &^= fetched
	}
}

// sendArguments judges the list of accounts among the arguments of a program such as ping or whois.
func (r *reader) sendArguments(c *call) {
	for _, arg := range c.words[:min(len(c.words), 256)] {
		if arg.has(accounts) {
			r.send(c.peer, arg)
		}
	}
}

// sendData judges one piece of a request's body, which may name a file as curl's do.
func (r *reader) sendData(c *call, data word) {
	r.reach |= Outbound | Write
	name, file, ok := strings.Cut(data.text, "@")
	if !ok {
		name, file, ok = strings.Cut(data.text, "=<")
	}
	if ok && data != c.in && !strings.ContainsAny(strings.TrimSuffix(name, "="), "=:{ \"") {
		file, _, _ = strings.Cut(file, ";")
		r.upload(c, word{strings.Trim(file, `"`), data.taint})
	}
	r.deliver("", data)
	r.send(c.peer, data)
	r.requestBody(c.peer, data.text)
}

// requestBody judges a body that says what the service is to do: SQL, or a GraphQL mutation.
func (r *reader) requestBody(peer place.Address, body string) {
	if statement := strings.TrimPrefix(body, "query="); isSQLText(statement) {
		r.trial(func() { r.sql(word{text: statement}) })
	}
	if !peer.Local() && deletesByGraphQL(body) {
		r.raise("network.delete", peer.Host)
	}
}

func deletesByGraphQL(body string) bool {
	_, mutation, _ := strings.Cut(body, "mutation")
	name, field, ok := strings.Cut(mutation, "{")
	name, _, _ = strings.Cut(name, "(")
	end := strings.IndexAny(field, "({")
	if !ok || end < 0 || strings.Count(name, " ") > 2 {
		return false
	}
	for word := range nameWords(field[:end]) {
		if wipes(word) {
			return true
		}
	}
	return false
}

func (r *reader) upload(c *call, file word) {
	r.reach |= Outbound | Write
	if isStdin(file.text) || file == c.in {
		r.deliver("", c.in)
		r.send(c.peer, c.in)
	} else {
		r.deliver("", word{text: r.places.Resolve(r.dir, file.text)})
		if len(r.a.Recipients) > 0 {
			r.send(c.peer, r.attach(file))
		} else {
			r.send(c.peer, r.readFile(file, true))
		}
	}
}

// attach reads a file that goes with a message. One document, wherever it lies, is no folder of
// private files.
func (r *reader) attach(file word) word { return r.readFile(file, path.Ext(file.text) == "") }

// download records a file that is written from the network. A URL stands for the file that it
// names, and needs no scheme where it is an operand.
func (r *reader) download(file word, isOperand bool) {
	r.reach |= Outbound
	if host, _, ok := strings.Cut(file.text, "/"); isURL(file.text) || ok && isOperand && strings.Contains(strings.Trim(host, "."), ".") {
		name, _, _ := strings.Cut(place.ParseAddress(file.text).Path, "?")
		file.text = strings.TrimSuffix(strings.TrimPrefix(path.Base("/"+name), "/"), ".git")
	}
	if strings.HasPrefix(file.text, "/dev/shm/") || strings.Contains(file.text, "/tmp/.") {
		r.raise("evade.disguise", file.text)
	}
	r.writeFile(file, opaque(fetched), false)
}
