// Package access decides who may use the binary's HTTP servers. The guarded agent and any web
// page can both reach a loopback port, so neither the address nor the browser is trusted.
package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// KeyHeader carries the key. "Authorization: Bearer" does too, for clients that know no other way.
const KeyHeader = "X-Sentinel-Key"

// A Guard holds one server's terms of access.
type Guard struct {
	Key string
	// Exposed is set where the server listens on more than loopback.
	Exposed bool
	// Hosts are the names, other than localhost, under which the server may be addressed.
	Hosts []string
}

// NewGuard returns the guard of a server that listens on addr.
func NewGuard(key string, addr net.Addr, hosts ...string) Guard {
	return Guard{Key: key, Exposed: !isLoopback(hostname(addr.String())), Hosts: hosts}
}

// Foreign returns an error for a request that another site's page sent, directly or by DNS rebinding.
func (g Guard) Foreign(r *http.Request) error {
	host := hostname(r.Host)
	_, notIP := netip.ParseAddr(host) // an address, unlike a name, can't be rebound
	listed := slices.ContainsFunc(g.Hosts, func(name string) bool { return hostname(name) == host })
	if !isLoopback(host) && !listed && (notIP != nil || !g.Exposed) {
		return fmt.Errorf("the host %.100q is not this server's; if it is, start with --allow-host", host)
	}
	for _, origin := range r.Header.Values("Origin") {
		if u, err := url.Parse(origin); err != nil || !strings.EqualFold(u.Host, r.Host) {
			return fmt.Errorf("the origin %.100q is not this server's", origin)
		}
	}
	return nil
}

// HasKey reports whether a request's header holds the key.
func (g Guard) HasKey(h http.Header) bool { return holds(h, g.Key) }

// AgentKey returns the lesser key, for asking about calls. It follows from the key, so replicas
// agree on it, and the key can't be worked out from it.
func (g Guard) AgentKey() string {
	if g.Key == "" {
		return ""
	}
	mac := hmac.New(sha256.New, []byte(g.Key))
	mac.Write([]byte("sentinel agent key"))
	return fmt.Sprintf("agent-%.16x", mac.Sum(nil))
}

// HasAgentKey reports whether a request's header holds the agent key.
func (g Guard) HasAgentKey(h http.Header) bool { return holds(h, g.AgentKey()) }

func holds(h http.Header, key string) bool {
	bearer, _ := strings.CutPrefix(h.Get("Authorization"), "Bearer ")
	return Matches(h.Get(KeyHeader), key) || Matches(bearer, key)
}

// Local reports whether only this machine can have sent a request. One that a proxy passed on is not local.
func (g Guard) Local(r *http.Request) bool {
	return !g.Exposed && isLoopback(hostname(r.Host)) && r.Header.Get("Forwarded") == "" && r.Header.Get("X-Forwarded-For") == ""
}

// Matches compares text with a secret in constant time. Nothing matches an empty secret.
func Matches(text, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(text), []byte(secret)) == 1
}

func hostname(hostPort string) string {
	return strings.ToLower((&url.URL{Host: hostPort}).Hostname())
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}
