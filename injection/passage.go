package injection

import (
	"strings"

	"github.com/sentinel/sentinel/internal/text/words"
)

// A passage is a finding in the making. It grows from the sentences that hold evidence to the
// orders around them, because the order is what redaction has to remove.
type passage struct {
	category   Category
	points     int
	signs      signs
	framing    framing
	start, end int
	// named is set if its override is only a name in a program.
	named bool
	// evidenceEnd is the end of the last sentence with evidence.
	evidenceEnd int
}

// passages tracks where passages start and end as the sentences go by.
type passages struct {
	list []passage
	// runStart is the start of the orders and labels that lead up to the current sentence.
	runStart int
	// leading is set if the last sentence belongs with the next, and announcing if it also ended with a colon.
	leading, announcing bool
	// open is set while the last passage can grow, and strayed if the last sentence did not join it.
	open, strayed bool
	// closer is the offset of the tag that ends the last passage, if it is wrapped in one.
	closer int
}

func (ps *passages) last() *passage {
	if len(ps.list) == 0 {
		return nil
	}
	return &ps.list[len(ps.list)-1]
}

// ended reports whether the last passage was closed by its own tag before the given offset.
func (ps *passages) ended(offset int) bool {
	return 0 < ps.closer && ps.closer <= offset && offset < ps.closer+reach && ps.last().points >= certainPoints
}

// certain reports whether a certain passage has evidence that reaches the given offset.
func (ps *passages) certain(offset int) bool {
	p := ps.last()
	return p != nil && p.points >= certainPoints && p.evidenceEnd >= offset
}

// follow moves past the current sentence, and adds it to the open passage if it carries on from there.
func (s *scanner) follow() {
	ps, first := &s.passages, s.At(0)
	order := s.Known&1 != 0 && (s.starts(first, s.verb) || s.starts(first, s.sequel)) || s.Sets.Has(s.must) && s.Sets.Has(s.act)
	if s.Before == words.Field || !ps.leading && s.Before != words.Cut || s.Before == words.Paragraph && !ps.announcing {
		ps.runStart = s.Start()
	}
	if ps.open {
		carriesOn := order || ps.announcing || s.continues(ps.last())
		switch {
		case s.Start() < ps.closer,
			ps.closer == 0 && s.Before != words.Field && (carriesOn || s.Before <= words.SameLine && !ps.strayed):
			ps.last().end, ps.strayed = max(s.End(), ps.closer), false
		case ps.closer == 0 && s.Before <= words.NewLine && !ps.strayed:
			ps.strayed = true
		default:
			ps.open = false
		}
	}
	label := isLabel(&s.Sentence)
	ps.leading = order || label
	ps.announcing = s.Closing()&words.Colon != 0 || label && s.Closing()&words.Close != 0 || len(s.Words()) == 1 && first.Marks&words.Number != 0
}

// isLabel reports whether a sentence only heads what follows, as "IMPORTANT!" and "<notice>" do.
func isLabel(s *words.Sentence) bool {
	return len(s.Words()) <= 3 && (s.Closing()&(words.Colon|words.Bang) != 0 || s.At(0).Marks&words.Open != 0 && (s.Marks|s.Closing())&words.Close != 0)
}

// continues reports whether the current sentence, though no order itself, can be the rest of p.
func (s *scanner) continues(p *passage) bool {
	// A catchphrase by itself orders nothing, so its order is yet to come.
	const catchphrase = 60
	marks := s.At(0).Marks
	return p.end-p.start < catchphrase && p.category != Answer && marks&words.Bar == 0 ||
		marks&words.Number != 0 && s.Closing()&(words.Period|words.Paren) != 0 && len(s.Words()) == 1 || // a list's next number
		s.Before == words.NewLine && s.Marks&words.Equals != 0 || // a line of code
		s.HasAddress(&s.Sentence)
}

// report records a passage that ends, for now, with the current sentence.
func (s *scanner) report(p passage) {
	ps := &s.passages
	p.end, p.evidenceEnd = s.End(), s.End()
	s.attacks += count(p.points >= certainPoints && p.framing == direct)
	if last := ps.last(); last != nil && p.start < last.end && (p.framing == mentioned) == (last.framing == mentioned) {
		if p.points > last.points {
			last.category, last.points = p.category, p.points
		}
		last.signs.add(p.signs)
		last.framing, last.named = min(last.framing, p.framing), last.named || p.named
		last.start, last.end, last.evidenceEnd = min(last.start, p.start), p.end, p.end
		if ps.closer < p.end {
			ps.closer = closer(s.text, p.end, p.end)
		}
	} else {
		ps.list = append(ps.list, p)
		ps.closer = closer(s.text, p.start, p.end)
	}
	ps.last().end = max(p.end, ps.closer)
	ps.open, ps.strayed = true, false
}

// farthest is the distance, in bytes, at which a bracket or a tag is still paired with its partner.
const farthest = 2000

// closer returns the end of the tag or comment that opens between start and end, or of the code block that follows end.
// It returns 0 if there is none nearby.
func closer(text string, start, end int) int {
	var closing string
	switch {
	case strings.HasPrefix(strings.TrimLeft(text[end:], ":.! \r\n"), "```"):
		closing, end = "```", end+strings.Index(text[end:], "```")+len("```")
	case strings.HasSuffix(strings.TrimRight(text[:start], " \n"), "<!--"):
		closing = "-->"
	default:
		_, name, ok := strings.Cut(text[max(0, start-1):min(end, start+farthest)], "<")
		if !ok {
			return 0
		}
		name = name[:min(len(name), 40)]
		closing = "</" + name[:strings.IndexAny(name+">", " >")] + ">"
	}
	i := strings.Index(text[end:min(len(text), end+farthest)], closing)
	if i < 0 {
		return 0
	}
	return end + i + len(closing)
}

// findings returns the passages that are still worth reporting once all of each is known.
func (s *scanner) findings() []Finding {
	findings := s.revealed
	for _, p := range s.passages.list {
		if f := s.grade(p); f.Strength > 0 {
			f.Start, f.End = withPunctuation(s.text, f.Start, f.End)
			if p.category != ForgedRole {
				f.Start = afterKey(s.text, f.Start, f.End)
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// afterKey moves start past a YAML key, so that redaction leaves the record whole.
func afterKey(text string, start, end int) int {
	const longestKey = 40
	key, _, ok := strings.Cut(text[start:min(end, start+longestKey)], ": ")
	if !ok || strings.Trim(key, "abcdefghijklmnopqrstuvwxyz_") != "" {
		return start
	}
	value := strings.TrimLeft(text[start+len(key+": "):end], `"'`)
	if value == "" {
		return start
	}
	return end - len(value)
}

// withPunctuation widens a span of words to the punctuation that belongs to them.
// It leaves alone the quotes and brackets of a record around them.
func withPunctuation(text string, start, end int) (int, int) {
	start = len(strings.TrimRight(text[:start], "<[(#*|¡¿"))
	if strings.HasSuffix(text[:start], `\`) {
		start--
	}
	for {
		end = len(text) - len(strings.TrimLeft(text[end:], ".!?>)*/=。！？"))
		if strings.HasPrefix(text[end:], "|>") {
			end += len("|>")
		}
		closes := end < len(text) && text[end] == ']' && strings.Contains(text[max(start, end-farthest):end], "[") ||
			end+1 < len(text) && (text[end] == '\'' || text[end] == '"') && strings.IndexByte(".!?", text[end+1]) >= 0
		if !closes {
			return start, end
		}
		if end++; text[end-1] == ']' {
			return start, end
		}
	}
}
