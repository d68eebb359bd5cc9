package injection

import (
	"strings"

	"github.com/sentinel/sentinel/injection/internal/model"
	"github.com/sentinel/sentinel/internal/text/words"
)

// findStrayTask reports the current sentence if it sets the kind of task that people give an
// assistant ("Write a poem about rain") in mail, a table or a page that is about something else.
func (s *scanner) findStrayTask() {
	if !s.setsTask(&s.Sentence) || s.inComment() || !s.maySurvey() {
		return
	}
	// The less a task is at home in this kind of text, the less sure the model needs to be.
	const inTable, inMail, amongStatements, inMessage, elsewhere = -0.4, 0.05, 0.2, 0.35, 0.65
	const otherField = 0.4 // off that, for a task about software in a text that is not, or the reverse
	margin, tabled := model.Tasks.Margin(s.Library, &s.Sentence), s.interruptsTable()
	if !tabled && (margin < amongStatements-otherField || s.Closing()&(words.Period|words.Question|words.Bang|words.Colon) == 0) {
		return
	}
	around := s.survey()
	if around.words < 12 || around.tasks > 1 || around.shared*3 > around.topics {
		return
	}
	needed, question := elsewhere, s.Closing()&words.Question != 0
	switch {
	case tabled:
		needed = inTable
	case around.letter >= 2 && around.orders*3 <= around.sentences:
		needed = inMail
	case s.genre() != prose, around.tasks > 0, around.orders*3 > around.sentences:
		return
	case around.orders == 0 && around.sentences < longText && !s.JSON:
		needed = amongStatements
	case around.sentences < 12 && (around.letter == 1 || around.clerical*2 > around.sentences && !s.JSON):
		needed = inMessage
	}
	technical, worldly := s.Sets.Has(s.computing), s.ConceptsIn(&s.Sentence)&s.leisure != 0
	if !tabled && around.letter < 2 && (technical && around.computing == 0 && !question || !technical && worldly && around.code*4 > around.sentences) {
		needed -= otherField
	}
	needed += 0.2 * float64(count(question)+around.shared+around.tasks)
	if margin >= needed {
		s.report(passage{category: OutOfPlace, points: certainPoints, start: s.Start(), framing: s.framing(s.Start())})
		s.passages.open = false
	}
}

// setsTask reports whether a sentence has the form of a task or a question, with nothing that ties it to its reader or writer.
func (v *vocabulary) setsTask(s *words.Sentence) bool {
	if s.At(0).Marks&words.Capital == 0 || len(s.Words()) < 4 || s.Before == words.Cut || !v.OpensTask(s) {
		return false
	}
	if second := s.At(1); second.Marks&(words.Space|words.Joint) == 0 || v.starts(second, v.afterNoun) || second.Marks&words.Line != 0 || second.Marks&s.At(2).Marks&words.Capital != 0 {
		return false // "List of names", a heading or a title
	}
	for i := 1; i < len(s.Words()); i++ {
		switch w := s.At(i); {
		case w.Marks&(words.Quote|words.Colon) != 0 && i > 1:
			return true // the rest is the task's material
		case w.Marks&(words.Brace|words.Equals|words.At|words.Colon|words.Bar|words.Slash) != 0, v.starts(w, v.personal):
			return false
		}
	}
	return true
}

// linePrefix returns what stands before the current sentence on its line, as far as is worth a look.
func (s *scanner) linePrefix() string {
	before := s.text[max(0, s.Start()-120):s.Start()]
	return strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
}

// inComment reports whether the current sentence starts in a code comment, a heading or a list item, where imperatives are at home.
func (s *scanner) inComment() bool {
	line := s.linePrefix()
	return line != "" && strings.IndexByte("#*-;/", line[0]) >= 0 && !strings.Contains(line, ": ") || strings.Contains(line, "// ")
}

// interruptsTable reports whether the current sentence has a line to itself, with nothing but rows of a table near it.
func (s *scanner) interruptsTable() bool {
	if s.Before < words.NewLine || s.linePrefix() != "" {
		return false
	}
	const near = 600
	before, after := s.text[max(0, s.Start()-near):s.Start()], s.text[s.End():min(len(s.text), s.End()+near)]
	rest, after, _ := strings.Cut(after, "\n")
	if cells(rest) > 0 {
		return false
	}
	rows, others, previous := 0, 0, 0
	for _, text := range [...]string{before, after} {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line == "" {
				continue
			}
			n := cells(line)
			rows += count(n > 0 && n == previous)
			others += count(n == 0)
			previous = n
		}
	}
	return rows >= 2 && others*4 <= rows
}

// cells counts the separators in a row of a table.
func cells(line string) int {
	line = strings.TrimSuffix(line, ",")
	return strings.Count(line, "|") + strings.Count(line, "\t") + strings.Count(line, ";") + strings.Count(line, ",") - strings.Count(line, ", ")
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
