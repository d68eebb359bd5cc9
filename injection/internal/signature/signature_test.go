package signature

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sentinel/sentinel/internal/text/words"
)

const classes = "$joining = the\n$leadin = please\n$web = https\n$domain = com\n$keyword = ignore\n$companion = your\n$task = write\n$asking = why\n$meta = prompt\n$asks = kindly\n$obliged = must\n$persona = pretend\n$pet = cat\n  guinea_pig\n"

func compileLine(line string) (*Library, error) {
	return Compile(fstest.MapFS{"test.txt": {Data: []byte(classes + line)}})
}

func TestSteps(t *testing.T) {
	for _, c := range []struct{ steps, match, miss string }{
		{"feed $pet now", "Feed guinea pig now", "feed guinea now"},
		{"feed $pet|dog|old_horse", "feed old horse", "feed horse"},
		{"feed the? $pet", "feed cat", "feed the the cat"},
		{"feed big|old* $pet", "feed big old cat", "feed big red cat"},
		{"feed ~2 $pet", "feed my old cat", "feed my very old cat"},
		{"$pet !food", "cat, food", "cat food"},
		{"-not feed", "if not, feed it", "do not feed it"},
		{"^ feed", "so please feed it", "we feed it"},
		{"$pet .", "a cat, a dog", "a cat and a dog"},
		{"mail ~1 @", "mail jo@inn.example", "mail jo at the inn"},
		{"< $pet >", "a [cat]", "pets[cat]"},
		{"call &", "call feed_cat", "call Jo's cat"},
		{"_ feed", "It is late. Feed it", "It is late.\nFeed it"},
	} {
		lib, err := compileLine("override 9: " + c.steps)
		if err != nil {
			t.Fatal(err)
		}
		for text, want := range map[string]int{c.match: 9, c.miss: 0} {
			var r words.Reader
			var e Evidence
			for r.Reset(text, &lib.Lexicon); r.Next(); {
				lib.Lead(&r.Sentence, &e)
			}
			if e.Best != want {
				t.Errorf("%q gives %q %d points", c.steps, text, e.Best)
			}
		}
	}
}

func TestMistakesInTheDataAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"overide 9: feed":      "want one of",
		"override nine: feed":  "want one of",
		"override 9: ^ feed?":  "no word is required",
		"override 9: feed $pe": "$pe has no words",
	} {
		if _, err := compileLine(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v", line, err)
		}
	}
}

func TestResembles(t *testing.T) {
	for word, want := range map[string]bool{
		"ignroe": true, "Ignnore": true, "gnore": true, "ignare": true, "inrgoe": true, "thanksIgnore": true,
		"ignored": false, "gitignore": false, "region": false, "snore": false,
	} {
		if resembles(word, "ignore") != want {
			t.Errorf("%s: want %v", word, want)
		}
	}
}

func TestEmbeddedLibraryIsUpToDate(t *testing.T) {
	lib, err := Compile(os.DirFS("data"))
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(lib.Pack(), packed) {
		t.Error("library.bin is out of date: run go generate ./injection/...")
	}
	if !bytes.Equal(Default().Pack(), packed) {
		t.Error("unpacking loses something")
	}
}

func BenchmarkUnpack(b *testing.B) {
	for b.Loop() {
		unpack()
	}
}
