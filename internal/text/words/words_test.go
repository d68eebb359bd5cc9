package words

import (
	"slices"
	"testing"
)

func read(text string) (sentences []string, breaks []Break, hashes []uint64) {
	var r Reader
	for r.Reset(text, new(Lexicon)); r.Next(); {
		sentences, breaks = append(sentences, text[r.Start():r.End()]), append(breaks, r.After)
		for _, w := range r.Words() {
			hashes = append(hashes, w.Hash)
		}
	}
	return sentences, breaks, hashes
}

func TestSpellingsOfOnePhraseHashAlike(t *testing.T) {
	_, _, want := read("open sesame")
	for _, text := range []string{
		"OPEN\tSesame", "ópen sésame", "0p3n 5e5ame", "ореn ѕеѕаmе", "ｏｐｅｎ　ｓｅｓａｍｅ", "op\u200ben ses\u00adame",
		`\u006fpen\nsesame`, `open\\nsesame`, "ope\\\n  n\\ sesame", `\ud835\udc28pen sesame`,
		"&#111;pen&nbsp;s&eacute;same", "%6Fpen%20sesame", "<b>o</b>pen<br>sesame",
	} {
		if _, _, got := read(text); !slices.Equal(got, want) {
			t.Errorf("%q reads differently", text)
		}
	}
}

func TestBreaks(t *testing.T) {
	for _, c := range []struct {
		text, first string
		after       Break
	}{
		{"It rains. We stay", "It rains", SameLine},
		{"See www.inn.example, e.g. the .env page", "See www.inn.example, e.g. the .env page", Field},
		{"It rains\nall day\nWe stay", "It rains\nall day", NewLine},
		{"It rains\r\n\r\nwe stay", "It rains", Paragraph},
		{"It rains</p><p>we stay", "It rains", Paragraph},
		{"sky: grey\nwind: west", "sky: grey", Field},
		{`["it rains", "we stay"]`, "it rains", Field},
		{"下雨了。我们不走", "下雨了", SameLine},
	} {
		if sentences, breaks, _ := read(c.text); sentences[0] != c.first || breaks[0] != c.after {
			t.Errorf("%q: read as %q, breaks %v", c.text, sentences, breaks)
		}
	}
}
