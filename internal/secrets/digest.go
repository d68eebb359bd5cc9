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
)

const (
	digestVersion = 1
	// maxPerResult bounds a digest.
	maxPerResult = maxHeld / 2
)

// Digest returns what [Held.Add] needs to remember the credentials in the result of a, or nil
// if it holds none. A digest holds hashes only.
func Digest(a *action.Action, result []value.Field) []byte {
	var records []record
	seen := map[string]bool{}
	for _, field := range result {
		if len(field.Text) < minHeld || field.Literal {
			continue
		}
		for _, s := range findInField(field.Name, field.Text) {
			for _, secret := range worthHolding(field.Text[s.start:s.end], s) {
				if seen[secret] || len(seen) == maxPerResult {
					continue
				}
				seen[secret] = true
				// What the call itself spelled out, the agent did not learn from the result.
				if a != nil && slices.ContainsFunc(a.Args, func(arg action.Arg) bool { return strings.Contains(arg.Value, secret) }) {
					continue
				}
				r := newRecord(secret)
				if rest := field.Text[s.end:]; s.place == signIn && strings.HasPrefix(rest, "@") {
					r.Beside[0] = siteOf(rest[1:dotted.skip(rest, 1)])
				}
				records = append(records, r)
			}
		}
	}
	if len(records) == 0 {
		return nil
	}
	origin, beside := originOf(a), configuredSites(result)
	for i := range records {
		r := &records[i]
		if r.Origin = origin; r.Beside[0] == 0 {
			copy(r.Beside[:], beside)
		}
	}
	digest, _ := binary.Append([]byte{digestVersion}, binary.BigEndian, records) // records have a fixed size
	return digest
}

// worthHolding returns the parts of a credential by which it is known again.
func worthHolding(secret string, s span) []string {
	switch {
	case s.issuer == privateKey && base64Std.skip(secret, 0) >= maxWindow:
		// A key's first lines hold its public half, which is meant to be sent.
		lines := strings.Fields(strings.NewReplacer(`\n`, " ", `\r`, " ").Replace(secret))
		return slices.DeleteFunc(lines[len(lines)/2:], func(line string) bool { return len(line) < maxWindow })
	case s.place == inQuery && (s.issuer == nil || s.issuer == jwt):
		return nil // a signed link is meant to be followed and passed on
	case isHardToGuess(secret), s.issuer != nil && len(secret) >= minToken:
		return []string{secret}
	}
	return nil
}

func newRecord(secret string) record {
	return record{
		Fingerprint: fingerprintOf(secret[max(0, len(secret)-maxWindow):]),
		Anchor:      anchorOf(binary.BigEndian.Uint64([]byte(secret[len(secret)-8:]))),
		Length:      uint16(min(len(secret), math.MaxUint16)),
		Random:      isRandom(secret),
	}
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
		switch c.Program {
		case "jq", "grep", "head", "tail", "cut", "tr", "cd":
		default:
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
