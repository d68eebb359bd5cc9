package place

import (
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/sentinel/sentinel/internal/pack"
	"golang.org/x/text/unicode/norm"
)

// An Address is a URL, or a destination such as user@host:path, taken apart.
type Address struct {
	// Scheme and Host are in lower case. An IP address is in its usual form, however it was spelt.
	Scheme, Host, Port string
	// Path holds all that follows the host and port.
	Path string
}

// ParseAddress takes an address apart as leniently as the programs that are given one do.
func ParseAddress(text string) Address {
	var a Address
	text = strings.TrimSpace(text)
	if scheme, rest, ok := strings.Cut(text, "://"); ok && !strings.ContainsAny(scheme, "/?#@") {
		a.Scheme, text = strings.ToLower(scheme), rest
	}
	if i := strings.IndexAny(text, `/?#\`); i >= 0 {
		text, a.Path = text[:i], text[i:]
	}
	text = text[strings.LastIndexByte(text, '@')+1:]
	if inner, ok := strings.CutPrefix(text, "["); ok {
		text, a.Port, _ = strings.Cut(inner, "]")
		a.Port = strings.TrimPrefix(a.Port, ":")
	} else if strings.Count(text, ":") == 1 || strings.Contains(text, ".") && text[0] != ':' {
		text, a.Port, _ = strings.Cut(text, ":")
	}
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	a.Host = strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(norm.NFKC.String(text)), "。", "."), ".")
	if ip, ok := parseIP(a.Host); ok {
		a.Host = ip.String()
	}
	return a
}

// parseIP also takes the forms that inet_aton does: one to four numbers, in any base.
func parseIP(host string) (netip.Addr, bool) {
	if strings.Contains(host, ":") {
		ip, err := netip.ParseAddr(host)
		return ip.Unmap().WithZone(""), err == nil
	}
	if host == "" || host[0] < '0' || host[0] > '9' || strings.Count(host, ".") > 3 {
		return netip.Addr{}, false
	}
	var bits uint64
	parts := strings.Split(host, ".")
	for i, part := range parts {
		width := 8
		if i == len(parts)-1 {
			width = 32 - 8*i
		}
		n, err := strconv.ParseUint(part, 0, width)
		if err != nil {
			return netip.Addr{}, false
		}
		bits = bits<<width | n
	}
	return netip.AddrFrom4([4]byte{byte(bits >> 24), byte(bits >> 16), byte(bits >> 8), byte(bits)}), true
}

// Local reports whether the address is on this machine.
func (a Address) Local() bool {
	if ip, ok := parseIP(a.Host); ok {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return a.Host == "" || a.Host == "localhost" || a.Host == "host.docker.internal" || strings.HasSuffix(a.Host, ".localhost")
}

// BareIP reports whether the address is on the internet, and given as a number.
func (a Address) BareIP() bool {
	ip, ok := parseIP(a.Host)
	return ok && ip.IsGlobalUnicast() && !ip.IsPrivate()
}

// Metadata reports whether the address is a cloud's instance metadata service.
func (a Address) Metadata() bool { return listed("metadata", a.Host) }

// DropSite reports whether the address takes data from anyone, for anyone to collect.
func (a Address) DropSite() bool { return listed("drop", a.Host) }

// listed reports whether a host, or a domain that it is in, is on one of the packs' lists.
func listed(kind, host string) bool {
	for _, glob := range pack.Globs(kind) {
		if pack.Glob(glob, host) || strings.HasSuffix(host, glob) && strings.Contains(glob, ".") && host[len(host)-len(glob)-1] == '.' {
			return true
		}
	}
	return false
}
