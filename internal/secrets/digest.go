package secrets

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/pack"
)

// Digest returns what [Held.Add] needs to remember the credentials in the result of a, or nil
// if it holds none. A digest holds hashes only.
func Digest(a *action.Action, result []value.Field) []byte {
	var (
		h      Held
		origin site
		beside []site
	)
	for i, field := range result {
		if len(field.Text) < minHeld || field.Literal {
			continue
		}
		for _, s := range findInField(announcerOf(result, i), field.Text) {
			for _, secret := range worthHolding(field.Text[s.start:s.end], s) {
				if spelledOut(a, secret) {
					continue
				}
				if h.records == nil {
					origin, beside = originOf(a), configuredSites(result)
				}
				r := newRecord(secret, s)
				if r.Origin = origin; s.opensServer(field.Text) {
					r.Traits |= shaped
				}
				if rest := field.Text[s.end:]; s.place == signIn && strings.HasPrefix(rest, "@") {
					host := strings.TrimPrefix(rest[1:], "tcp(")
					r.Beside[0] = siteOf(host[:dotted.skip(host, 0)])
				} else {
					copy(r.Beside[:], beside)
				}
				h.add(r)
			}
		}
	}
	return h.Digest()
}

// spelledOut reports whether the call itself held a secret, so that the agent did not learn it from the result.
func spelledOut(a *action.Action, secret string) bool {
	const maxSearched = 64 << 10 // for each secret of a result
	budget := maxSearched
	return a != nil && slices.ContainsFunc(a.Args, func(arg action.Arg) bool {
		budget -= len(arg.Value) + 16
		return budget > 0 && strings.Contains(arg.Value, secret)
	})
}

// MessageDigest is [Digest] for a user's message. What it names is masked from then on, and not stopped for that.
func MessageDigest(message string) []byte {
	var h Held
	for _, s := range (&finder{text: message, fromUser: true}).find() {
		// A mark that ends the sentence may or may not be part of the password.
		secret := strings.TrimRight(message[s.start:s.end], ".!?")
		plain := isPlainWord(secret)
		if len(secret) < minGiven || plain && (len(secret) < 6 || isProgram(secret)) || s.issuer.is(privateKey) {
			continue
		}
		r := newRecord(secret, s)
		if r.Traits |= given; !isHardToGuess(secret) {
			r.Traits |= wholeWord
		}
		h.add(r)
	}
	return h.Digest()
}

// worthHolding returns the parts of a credential by which it is known again.
func worthHolding(secret string, s span) []string {
	switch {
	case s.maskOnly, s.isLink():
		return nil
	case s.issuer.is(privateKey) && base64Std.skip(secret, 0) >= maxWindow:
		// A key's first lines hold its public half, which is meant to be sent.
		lines := strings.Fields(strings.NewReplacer(`\n`, " ", `\r`, " ").Replace(secret))
		if long := slices.DeleteFunc(lines[len(lines)/2:], func(line string) bool { return len(line) < maxWindow }); len(long) > 0 {
			return long
		}
		return []string{secret}
	case isHardToGuess(secret), s.issuer != nil && len(secret) >= minToken:
		return []string{secret}
	}
	return nil
}

// isLink reports whether s is the signature of a link, which is meant to be followed and passed on.
func (s span) isLink() bool { return s.place == inQuery && (s.issuer == nil || s.issuer.is(jwt)) }

func newRecord(secret string, s span) record {
	r := record{Fingerprint: fingerprintOf(secret[max(0, len(secret)-maxWindow):]), Length: uint16(min(len(secret), math.MaxUint16))}
	if len(secret) >= minHeld {
		r.Anchor = anchorOf(binary.BigEndian.Uint64([]byte(secret[len(secret)-8:])))
	}
	if isRandom(secret) {
		r.Traits |= unmistakable
	}
	if s.issuer != nil {
		r.Traits |= shaped
	}
	return r
}

// A site is the hash of a registrable domain, so that login.example.com and api.example.com are one.
type site uint64

func siteOf(host string) site {
	sum := sha256.Sum256([]byte(domainOf(host)))
	return site(binary.BigEndian.Uint64(sum[:]))
}

// domainOf returns host's registrable domain, or host where it has none.
func domainOf(host string) string {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	domain, _ := publicsuffix.EffectiveTLDPlusOne(host)
	return cmp.Or(domain, host)
}

// originOf returns the one site that all of a's result came from, or 0. Output that may mix in
// local data has none, or "cat .env; curl HOST" would make HOST the home of every key.
func originOf(a *action.Action) site {
	if a == nil || len(a.Hosts) == 0 || readsFiles(a) {
		return 0
	}
	sources := 0
	for _, c := range a.Commands {
		if !pack.Listed("filters", c.Program) {
			sources++
		}
	}
	origin := siteOf(a.Hosts[0])
	if sources > 1 || slices.ContainsFunc(a.Hosts[1:], func(host string) bool { return siteOf(host) != origin }) {
		return 0
	}
	return origin
}

func readsFiles(a *action.Action) bool {
	return slices.ContainsFunc(a.Files, func(f action.File) bool { return f.Access&action.Reads != 0 })
}

// configuredSites returns the first sites that a result gives as settings, as in API_URL=https://HOST.
func configuredSites(result []value.Field) (sites []site) {
	add := func(name, address string) {
		if !endsWithAny(name, "url", "uri", "host", "hostname", "endpoint", "server", "base") {
			return
		}
		address = strings.TrimLeft(address, ` "'`)
		if scheme := alnum.skip(address, 0); strings.HasPrefix(address[scheme:], "://") {
			address = address[scheme+3:]
		}
		host := address[:dotted.skip(address, 0)]
		if len(sites) < len(record{}.Beside) && strings.Contains(host, ".") && !slices.Contains(sites, siteOf(host)) {
			sites = append(sites, siteOf(host))
		}
	}
	for _, field := range result {
		add(field.Name, field.Text)
		for line := range strings.Lines(field.Text) {
			if i := strings.IndexAny(line, "=:"); i > 0 {
				add(strings.TrimRight(line[:i], ` "'`), line[i+1:])
			}
		}
	}
	return sites
}
