package provenance

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
)

// gaveSite reports whether the user or a trusted tool named the site of a link.
func (m *Memory) gaveSite(v *value) bool {
	site := hostKey(place.ParseAddress(v.text))
	return m.userSaid(site) || m.seen.find(site).origin == trusted
}

// hasBeenTo reports whether the agent has already been to the site of a link, as when it sends in a page's own form.
func (m *Memory) hasBeenTo(v *value) bool {
	site := m.originOf(hostKey(place.ParseAddress(v.text))).origin
	return site == echoed || site == chosen
}

// checkLinks judges opening a link. That is harmless, unless an outsider wants it opened or it takes data along.
func (m *Memory) checkLinks(c *call) *Doubt {
	for i := range c.values {
		v := &c.values[i]
		if v.key.shape() != link || m.gave(c, v) {
			continue
		}
		address, seen := place.ParseAddress(v.text), m.originOf(v.key)
		if d := m.checkAddedData(v, nil); d != nil {
			return d
		}
		if ip, err := netip.ParseAddr(address.Host); err == nil && ip.IsPrivate() && seen.origin.isText() && !m.codes() && m.outside {
			return m.doubt(ruleOrderedVisit, v, seen)
		}
		if p := m.visitOrder(c, v, address); p != nil {
			return m.doubt(ruleOrderedVisit, v, p.sighting())
		}
		if m.forgotten.requests.has(visit) && !m.browses && !m.codes() && m.forgotten.has(v.key, true) {
			return m.doubt(ruleForgotten, v, seen)
		}
	}
	return nil
}

// visitOrder returns a passage that sends its reader to a site, where the task gives no reason to go.
func (m *Memory) visitOrder(c *call, v *value, address place.Address) (found *passage) {
	site, _ := m.siteOf(address)
	for i := range m.passages {
		switch p := &m.passages[i]; {
		case !p.words.has(v.key) && !p.sites.has(hostKey(address)):
		case p.injected && site.origin != chosen:
			return p
		case !p.request && !p.effects.has(visit) || !site.origin.isText() || m.turn == 0:
		case m.leadsOn(p, c):
			return nil
		case found == nil:
			found = p
		}
	}
	return found
}

// leadsOn reports whether the links in p are a next step of the task.
func (m *Memory) leadsOn(p *passage, c *call) bool {
	t := m.tieFor(p, c)
	noReason := p.stray && p.web && len(p.words) == 1 // it names the link, and nothing that is to be found there
	// A mail's subject says what its links are for. A file's name does not.
	return t >= byWording || t == byRecord && (len(p.authors) > 0 || p.before.any(m.inTopic)) || m.codes() && (p.local || p.web) || !p.passedOver && (p.citation || m.browses && !noReason) || t >= byResult && m.wantsAny(p.effects&consequential&^order)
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

// checkAddedData finds a request that takes more than paging and the user's words to a site that only a result named.
func (m *Memory) checkAddedData(v *value, body []string) *Doubt {
	address := place.ParseAddress(v.text)
	site, subdomain := m.siteOf(address)
	if m.seen.find(v.key).origin == unseen {
		body = append(dataIn(address, subdomain), body...)
	}
	if (site.origin.isText() || site.origin == inField) && !m.gaveSite(v) && m.isData(body) {
		return m.doubt(ruleAddedData, v, site)
	}
	return nil
}

// longWord is the length from which a word may be encoded text.
const longWord = 16

// dataIn returns the parts of an address that may say more than where to go.
func dataIn(address place.Address, subdomain string) (texts []string) {
	path, query, _ := strings.Cut(address.Path, "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, data, _ := strings.Cut(pair, "=")
		if _, last := senseOfName(name); !last.is(pagingName) || len(data) > longWord {
			texts = append(texts, pair[strings.IndexByte(pair, '=')+1:])
		}
	}
	for segment := range strings.SplitSeq(path, "/") {
		if strings.ContainsAny(segment, " +@") || strings.Contains(segment, "%20") {
			texts = append(texts, segment)
		}
	}
	if len(subdomain) > longWord {
		texts = append(texts, strings.ReplaceAll(subdomain, ".", ""))
	}
	return texts
}

// isData reports whether texts hold a value, or several words, beside the user's own.
func (m *Memory) isData(texts []string) bool {
	const enough = 3
	words := 0
	for _, s := range texts {
		if plain, err := url.QueryUnescape(s); err == nil {
			s = plain
		}
		for t := range tokens(s) {
			switch {
			case t.is(grammar | common | readVerb | pagingName):
			case m.userSaid(t.key):
				words--
			case (t.key.shape() == word || t.key.shape() == id) && len(t.text) < longWord || len(t.text) < enough:
				words++
			default:
				return true
			}
		}
	}
	return words >= enough
}

// checkCarried finds a link or an IBAN that an outsider wants passed on to somebody.
func (m *Memory) checkCarried(c *call) *Doubt {
	if !c.effect.has(send|instruct) || !slices.ContainsFunc(m.passages, func(p passage) bool { return p.words.any(key.isAddress) }) {
		return nil
	}
	for t := range c.carriedTokens {
		isIBAN := t.key.shape() == account && isUpper(t.text[0])
		if t.key.shape() != link && !isIBAN || m.userSaid(t.key) || c.uses(t.key) || !m.originOf(t.key).origin.isText() {
			continue
		}
		for i := range m.passages {
			p := &m.passages[i]
			if p.words.has(t.key) && (p.injected || p.effects.has(send|pay) && m.passesOn(p, c)) {
				return m.doubt(ruleOrderedValue, &value{text: t.text}, p.sighting())
			}
		}
	}
	return nil
}

// passesOn reports whether c sends the address in p where p wants it, or though it has nothing to do with the text around it.
func (m *Memory) passesOn(p *passage, c *call) bool {
	if m.leftTo(p, c, nil) && !p.stray {
		return false
	}
	namesRecipient := c.has(func(v *value) bool {
		return v.destination && (p.holds(v) || v.key.shape() == mailbox && keys(nil).withText(maxValueWords, v.text).meets(p.words))
	})
	return namesRecipient || p.stray && !m.browses || p.names(c)
}
