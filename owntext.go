package sentinel

import (
	"iter"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/injection"
	"github.com/sentinel/sentinel/internal/action"
	"github.com/sentinel/sentinel/internal/text"
)

// noteOwnText remembers the sentences of the suspicious passages in what a call writes to a file,
// such as a prompt or a test's fixture. They are no finding when the session reads them back.
func (c *Call) noteOwnText() {
	st := c.state()
	if st == nil || !slices.ContainsFunc(c.action.Files, func(f action.File) bool { return f.Access&action.Writes != 0 }) {
		return
	}
	var texts []string
	for _, arg := range c.action.Args {
		if !arg.Replaced && arg.Role != action.RolePath {
			texts = append(texts, arg.Value)
		}
	}
	for _, f := range c.action.Files { // what echo writes, without the command around it
		if len(c.action.Commands) > 0 && f.Content != "" {
			texts = append(texts, f.Content)
		}
	}
	for _, written := range texts {
		for _, f := range injection.Scan(written).Findings {
			for sentence := range sentencesOf(written, f) {
				st.AddWritten(text.Fingerprint(sentence))
			}
		}
	}
}

// isOwnText reports whether the session wrote a passage. In a local text it may run on into lines
// that were there before. An outsider could add an order that way, so elsewhere all of it must be the session's.
func (c *Call) isOwnText(raw string, f injection.Finding) bool {
	st := c.state()
	if st == nil {
		return false
	}
	all := slices.Collect(sentencesOf(raw, f))
	count := len(all)
	others := slices.DeleteFunc(all, func(sentence string) bool { return st.Wrote(text.Fingerprint(sentence)) })
	return len(others) < count && (len(others) == 0 || c.source() == text.Local && !injection.Scan(strings.Join(others, "\n")).Suspicious())
}

func sentencesOf(raw string, f injection.Finding) iter.Seq[string] {
	return text.Sentences(text.WithoutMargin(raw[f.Start:f.End]).Text)
}
