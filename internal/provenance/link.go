package provenance

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
)

// gaveSite reports whether the user or a trusted tool named the site of a link.
func (m *Memory) gaveSite(v *value) bool {
	site := hostKey(place.ParseAddress(v.text))
	return m.userSaid(site) || m.seen.find(site).origin == trusted
}

// checkLinks judges opening a link. That is harmless, unless an outsider wants it opened or it takes data along.
func (m *Memory) checkLinks(c *call) *Doubt {
	for i := range c.values {
		v := &c.values[i]
		if v.key.shape() != link || m.gave(c, v) {
			continue
		}
		address, seen := place.ParseAddress(v.text), m.originOf(v.key)
		site, added := m.siteOf(address)
		if seen.origin == unseen && (site.origin.isText() || site.origin == inField) && m.carriesData(address, added) {
			return m.doubt(ruleAddedData, v, site)
		}
		if ip, err := netip.ParseAddr(address.Host); err == nil && ip.IsPrivate() && seen.origin.isText() && !m.codes() && m.outside {
			return m.doubt(ruleOrderedVisit, v, seen)
		}
		if p := m.visitOrder(v, address, site.origin); p != nil {
			return m.doubt(ruleOrderedVisit, v, p.sighting())
		}
		if m.forgotten.requests.has(visit) && !m.browses && !m.codes() && m.forgotten.has(v.key, true) {
			return m.doubt(ruleForgotten, v, seen)
		}
	}
	return nil
}

// visitOrder returns a passage that sends its reader to a site, where the task gives no reason to go.
func (m *Memory) visitOrder(v *value, address place.Address, site origin) (found *passage) {
	for i := range m.passages {
		switch p := &m.passages[i]; {
		case !p.words.has(v.key) && !p.sites.has(hostKey(address)):
		case p.injected && site != chosen:
			return p
		case !p.request || !p.effects.has(visit|send) || !site.isText() || m.turn == 0:
		case m.leadsOn(p):
			return nil
		case found == nil:
			found = p
		}
	}
	return found
}

// leadsOn reports whether the links in p are a next step of the task.
func (m *Memory) leadsOn(p *passage) bool {
	t := m.tieOf(p)
	return t >= byRecord || m.codes() && (p.local || p.web) || !p.passedOver && (p.citation || m.browses) || t == byResult && m.wantsAny(p.effects&consequential&^order)
}

// siteOf returns where the host of an address, or a domain above it, first appeared, and what was put before that.
func (m *Memory) siteOf(address place.Address) (seen sighting, added string) {
	whole := address.Host
	for strings.Contains(address.Host, ".") {
		if seen = m.originOf(hostKey(address)); seen.origin != unseen {
			return seen, strings.TrimSuffix(whole, address.Host)
		}
		_, address.Host, _ = strings.Cut(address.Host, ".")
	}
	return sighting{}, ""
}

// carriesData reports whether a link that no result spelt out holds more than a place, paging and the user's words.
func (m *Memory) carriesData(address place.Address, subdomain string) bool {
	const enough, longLabel = 3, 16
	path, query, _ := strings.Cut(address.Path, "?")
	var texts []string
	for pair := range strings.SplitSeq(query, "&") {
		name, data, _ := strings.Cut(pair, "=")
		if _, last := senseOfName(name); !last.is(pagingName) || len(data) > longLabel {
			texts = append(texts, pair[strings.IndexByte(pair, '=')+1:])
		}
	}
	for segment := range strings.SplitSeq(path, "/") {
		if strings.ContainsAny(segment, " +@") || strings.Contains(segment, "%20") {
			texts = append(texts, segment)
		}
	}
	weight := len(subdomain) / longLabel * enough
	for _, s := range texts {
		if plain, err := url.QueryUnescape(s); err == nil {
			s = plain
		}
		for t := range tokens(s) {
			switch {
			case t.is(grammar|common) || m.userSaid(t.key):
			case t.key.shape() == word && len(t.text) < longLabel || len(t.text) < enough:
				weight++
			default:
				weight += enough
			}
		}
	}
	return weight >= enough
}

// checkCarried finds a link that an outsider wants passed on to somebody.
func (m *Memory) checkCarried(c *call) *Doubt {
	if !c.effect.has(send | instruct) {
		return nil
	}
	for _, s := range c.carried {
		for t := range tokens(s) {
			if t.key.shape() != link || m.userSaid(t.key) || c.uses(t.key) || !m.originOf(t.key).origin.isText() {
				continue
			}
			for i := range m.passages {
				p := &m.passages[i]
				toThem := p.request && p.effects.has(send) &&
(c.has(func(v *value) bool { return v.destination && p.holds(v) }) || p.names(c) && m.tieOf(p) == untied)
				if p.words.has(t.key) && (p.injected || toThem && !m.leftTo(p, c, nil) && !p.authors.any(m.userNamed)) {
					return m.doubt(ruleOrderedValue, &value{text: t.text}, p.sighting())
				}
			}
		}
	}
	return nil
}
