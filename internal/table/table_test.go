package table

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// readAll renders a table as "name=number" pairs, or returns the first error.
func readAll(r io.Reader, names ...string) (string, error) {
	t, err := NewReader(r, names...)
	if err != nil {
		return "", err
	}
	name, err1 := t.Column("name")
	size, err2 := t.Column("size")
	if err := errors.Join(err1, err2); err != nil {
		return "", err
	}
	var out []string
	for {
		cells, err := t.Read()
		if errors.Is(err, io.EOF) {
			return strings.Join(out, " "), nil
		} else if err != nil {
			return "", err
		}
		x, _, _ := t.Quantity(cells[size])
		out = append(out, fmt.Sprintf("%s=%g", cells[name], x))
	}
}

var savedForms = map[string]string{
	"plain":               "name,size\na,1234.5\nb,-2\n",
	"byte-order mark":     "\ufeffname,size\na,1234.5\nb,-2",
	"UTF-16":              "\xff\xfe" + strings.Join(strings.Split("name\tsize\na\t1234.5\nb\t-2\n", ""), "\x00") + "\x00",
	"mixed line ends":     "name,size\r\na,1234.5\rb,-2\n",
	"decimal comma":       "name;size\na;1.234,5\nb;-2\n",
	"grouped by spaces":   "name;size\na;1\u00a0234,5\nb;−2\n",
	"accountants":         "name,size\na,\"1,234.5\"\nb,(2)\n",
	"bars":                "name|size\na|1234.5\nb|2-\n",
	"title":               "Sizes of \"things\"\n\nname,size\na,1234.5\nb,-2\n",
	"padded title":        "Sizes,,\n,,\nname,size,x\na,1234.5,\nb,-2,1\n,,\n",
	"separator line":      "sep=;\nname;size\na;1234.5\nb;-2\n",
	"spaces and case":     "Name , SIZE \n \n a , \"1234.5\"\nb, -2\n",
	"trailing separator":  "name,size,\na,1234.5,\nb,-2,\n",
	"unnamed index":       ",name,size\n0,a,1234.5\n1,b,-2\n",
	"code fence":          "```csv\nname,size\na,1234.5\nb,-2\n```\n",
	"bare quote":          "name,size,x\na,1234.5,5\" disk\nb,-2,y\n",
	"apostrophes":         "name,size\na,1'234.5\nb,-2.\n",
	"dollars":             "name,size\na,\"$1,234.50\"\nb,-$2.00\n",
	"dollars in brackets": "name,size\na,\"US$ 1,234.50\"\nb,$(2)\n",
	"euros":               "name;size\na;1.234,50 €\nb;-2,00 €\n",
	"currency code":       "name,size\na,EUR 1234.5\nb,-2 EUR\n",
	"percent":             "name,size\na,123450%\nb,-200.00 %\n",
	"lines in a cell":     "Sizes of \"things\"\nname,size,x\na,1234.5,\"one,\ntwo\"\nb,-2,y\n",
	"empty tab cell":      "name\tx\tsize\na\t\t1234.5\nb\t\t-2\n",
}

func TestSavedFormsReadAlike(t *testing.T) {
	for form, text := range savedForms {
		for _, names := range [][]string{nil, {"size"}} {
			got, err := readAll(iotest.OneByteReader(strings.NewReader(text)), names...)
			if want := "a=1234.5 b=-2"; got != want || err != nil {
				t.Errorf("%s, expecting %q: got %q, %v; want %q", form, names, got, err, want)
			}
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"\n \n":              "empty",
		"PK\x03\x04\x00\x00": "not CSV",
		"name,weight\na,1\n": `no column "size"`,
		"name,size\n5\" disk,1\n\"a,2\nb,3\nc\",4\n":                             "line 3: a quote opens a cell",
		"name,size,x\na,1,5\" disk\nb,2,\"open\nc,3,d\n":                         "line 3: a quote opens a cell",
		"name,size,x\na,1,\"open\n" + strings.Repeat("b,2,c\n", 9) + "d,3,5\"\n": "line 2: a quote opens a cell",
		"a,1\nname,size\nb,2\n":                                                  "line 1 looks like data",
		strings.Repeat("a,b\n", 20) + "name,size\nb,2\n":                         "looks like data",
		"name,size\na,1\nZ\xfcrich,2\n":                                          "line 3: \"Z\\xfcrich\" is in another encoding",
		"name,size,Size\na,1,2\n":                                                "two columns",
		"name,size\r\na,1\r\n\r\nb\r\n":                                          "line 4: wrong number of cells",
		"name,size\na,\"1\nb,2\n":                                                "line 2",
		"name,size\n\"" + strings.Repeat("x\n", MaxRowBytes):                     "limit of 4 MiB",
	} {
		if _, err := readAll(strings.NewReader(text), "name"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want an error with %q", text, err, want)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, text := range savedForms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := NewReader(strings.NewReader(text), "size")
		for err == nil {
			var cells []string
			if cells, err = r.Read(); err == nil && len(cells) != len(r.Header()) {
				t.Fatalf("row %q under header %q", cells, r.Header())
			}
		}
	})
}
