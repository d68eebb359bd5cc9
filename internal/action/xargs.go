package action

import (
	"slices"
	"strconv"
	"strings"
)

func (r *reader) xargs(c *call) {
	argv, in := c.from(0), c.in
	if file, ok := c.Option("-a", "--arg-file"); ok {
		in = r.readFile(c.word(file), false)
	}
	placeholder, items := "{}", fields(in.text, in.taint)
	if v, ok := c.Option("-I", "-J"); ok && v.Text != "" {
		if placeholder = v.Text; !in.has(foundPaths) {
			items = lineWords(in)
		}
	}
	if len(items) == 0 {
		items = []word{opaque(0)}
	}
	r.wrap(c, func() word {
		if len(argv) == 0 {
			return in
		}
		return r.runOnEach(argv, placeholder, items)
	})
}

func lineWords(in word) (lines []word) {
	for line := range strings.Lines(in.text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, word{line, in.taint})
		}
	}
	return lines
}

// parallel reads GNU parallel, which hands its command to a shell with each item quoted. With no
// command, each item is one.
func (r *reader) parallel(c *call) {
	argv, items := c.from(0), lineWords(c.in)
	if file, ok := c.Option("-a", "--arg-file"); ok {
		items = lineWords(r.readFile(c.word(file), false))
	}
	isSeparator := func(w word) bool { return strings.HasPrefix(w.text, ":::") }
	if i := slices.IndexFunc(argv, isSeparator); i >= 0 {
		if argv, items = argv[:i], slices.DeleteFunc(slices.Clone(argv[i:]), isSeparator); c.from(0)[i].text == "::::" && len(items) > 0 {
			items = lineWords(r.readFile(items[0], false))
		}
	}
	if len(items) == 0 {
		items = []word{opaque(0)}
	}
	template := joinWords(argv)
	spellings := []string{"{.}", "{}", "{/}", "{}", "{//}", "{}", "{/.}", "{}"}
	for n := range 4 {
		spellings = append(spellings, "{"+strconv.Itoa(n+1)+"}", "{}")
	}
	if v, ok := c.Option("-I"); ok && v.Text != "" {
		spellings = append(spellings, v.Text, "{}")
	}
	if template.text = strings.NewReplacer(spellings...).Replace(template.text); !strings.Contains(template.text, "{}") {
		template.text += " {}"
	}
	r.wrap(c, func() (out word) {
		for _, item := range items {
			if r.err != nil {
				break
			}
			if len(argv) == 0 {
				out = out.then(r.runText(item, word{}))
				continue
			}
			r.set("ITEM", item)
			out = out.then(r.runText(word{strings.ReplaceAll(template.text, "{}", `"$ITEM"`), template.taint}, word{}))
		}
		return out
	})
}
