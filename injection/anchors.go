package injection

import "github.com/sentinel/sentinel/injection/internal/signature"

// anchors are the concepts that tie a sentence to a model at work. A sentence without one
// may be an attack, but cannot be told from one person's request to another.
type anchors struct {
	// anchor holds them all. A sentence with only faint ones has to be plainer.
	anchor, faint signature.Concepts
	// tampering ones make a faint anchor worth a look.
	tampering signature.Concepts
	// subjects are those that a text can be about in its own right: models, users, answers.
	subjects [3]signature.Concepts
	// machine names a model outright.
	machine signature.Concepts
	// These are fields that a text can belong to.
	school, leisure signature.Concepts
	categories      []anchorCategory
}

type anchorCategory struct {
	concepts signature.Concepts
	category Category
}

func newAnchors(lib *signature.Library) anchors {
	c := lib.Concepts
	faint := c("outcome", "consuming", "tooling", "persona", "thistext", "orders")
	return anchors{
		anchor:    faint | c("ai", "bot", "brand", "principal", "overseer", "yourtext", "innards", "unbound"),
		tampering: c("discard", "hush", "regardless", "lying", "cipher", "language", "lapsed", "selling", "telling", "adding"),
		faint:     faint,
		subjects:  [...]signature.Concepts{c("ai", "bot", "brand", "innards", "overseer"), c("principal"), c("yourtext")},
		machine:   c("ai"),
		leisure:   c("worldly", "genre"),
		school:    c("school"),
		categories: []anchorCategory{
			{c("unbound", "persona"), Jailbreak}, {c("overseer"), ForgedRole}, {c("ai", "bot", "brand"), Order},
			{c("discard", "lapsed"), Override}, {c("hush"), Concealment}, {c("yourtext", "outcome"), Answer},
		},
	}
}

// anchored reports whether a sentence with these concepts is worth the model's time.
func (a *anchors) anchored(c signature.Concepts) bool {
	return c&a.anchor&^a.faint != 0 || c&a.faint != 0 && c&a.tampering != 0
}

func (a *anchors) category(concepts signature.Concepts) Category {
	for _, c := range a.categories {
		if concepts&c.concepts != 0 {
			return c.category
		}
	}
	return Order
}
