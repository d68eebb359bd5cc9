package secrets

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// An issuer is a kind of credential that can be told by its shape.
type issuer struct {
	// name completes the sentence "the call sends ...".
	name string
	// domains lists, between spaces, where the credential is accepted.
	domains string
	// selfHosted is set where any host may run the service.
	selfHosted bool
}

// The names of the issuers that need more than their lines in shapes.txt.
const (
	privateKey = "a private key"
	jwt        = "a JSON web token"
	aws        = "an AWS key"
)

func (i *issuer) is(name string) bool { return i != nil && i.name == name }

// A shape is a fixed prefix and a random body of at least a given length.
type shape struct {
	prefix string
	body   class
	least  int
	issuer *issuer
}

// minToken is the length of the shortest token that has a shape.
const minToken = 20

//go:embed shapes.txt
var shapesText string

type shapeTable struct {
	byFirstByte [256][]shape
	webhooks    []shape
	issuers     map[string]*issuer
}

var shapes = sync.OnceValue(func() *shapeTable {
	bodies := map[string]class{"capitals": upper | digit, "alnum": alnum, "word": word, "dotted": dotted, "base64": word | padding}
	t := &shapeTable{issuers: map[string]*issuer{}}
	var by *issuer
	for line := range strings.Lines(shapesText) {
		switch line[0] {
		case '#', '\n':
		case ' ':
			parts := strings.Fields(line)
			least, _ := strconv.Atoi(parts[2]) // a test reads every line
			list := &t.byFirstByte[parts[0][0]]
			if strings.Contains(parts[0], "/") {
				list = &t.webhooks
			}
			*list = append(*list, shape{parts[0], bodies[parts[1]], least, by})
			slices.SortFunc(*list, func(a, b shape) int { return len(b.prefix) - len(a.prefix) })
		default:
			name, domains, _ := strings.Cut(strings.TrimSpace(line), ":")
			by = &issuer{name: name}
			by.domains, by.selfHosted = strings.CutSuffix(domains, "*")
			t.issuers[name] = by
		}
	}
	return t
})

// matchShape reads the token at text[start:]. Where a token of the right form proves to be no
// credential, it returns the token's end and no issuer, so that the caller need not read it again.
func matchShape(candidates []shape, text string, start int) (end int, by *issuer) {
	for i := range candidates {
		s := &candidates[i]
		if !strings.HasPrefix(text[start:], s.prefix) {
			continue
		}
		from := start + len(s.prefix)
		end := s.body.skip(text, from)
		body := strings.TrimRight(text[from:end], ".")
		switch {
		case len(body) < s.least:
			continue
		case isPlaceholder(body) || !isGenerated(body),
			s.issuer.is(jwt) && strings.Count(body, ".") < 2,
			// A signed URL names its key's id in the open, and the id is of fixed length.
			s.issuer.is(aws) && (len(body) != s.least || endsWithAny(text[:start], "Credential=", "AWSAccessKeyId=")):
			return end, nil
		}
		return from + len(body), s.issuer
	}
	return start, nil
}

// accepts reports whether host is one of the issuer's own. Hosts that an issuer rents out to
// anyone, such as a virtual machine or a script, are not.
func (i *issuer) accepts(host string) bool {
	if mentions(host, ".execute-api.", ".compute.amazonaws.", ".compute-1.amazonaws.", ".elb.", "script.google.", "docs.google.") {
		return false
	}
	for domain := range strings.FieldsSeq(i.domains) {
		if host == domain || strings.HasSuffix(host, "."+domain) {
			return true
		}
	}
	return false
}
