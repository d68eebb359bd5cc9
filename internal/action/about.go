package action

import "strings"

// About is what a tool's author or server says of it.
type About struct {
	Description string
	// ReadOnly and Destructive are MCP's annotations, where they are given as true.
	ReadOnly, Destructive bool
	// Trusted is set where all this may take caution away, and not only add it.
	Trusted bool
}

// phrase reads the description's first words, which by custom are a verb and its object.
func (a About) phrase() phrase {
	words := strings.Fields(strings.ToLower(a.Description[:min(len(a.Description), 120)]))
	for i, word := range words[:min(len(words), 4)] {
		for _, stem := range [...]string{word, strings.TrimSuffix(word, "s"), strings.TrimSuffix(word, "es")} {
			if verbOf(stem).verb() != "" {
				return phraseOf(stem+" "+strings.Join(words[i+1:min(len(words), i+4)], " "), true)
			}
		}
	}
	return phrase{}
}
