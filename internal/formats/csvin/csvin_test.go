package csvin

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/roclens/roclens/internal/formats"
)

// read returns the rows as "name|number", or the error.
func read(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "x.csv")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	f, err := formats.Look(path)
	if err != nil {
		return err.Error()
	}
	h, found := FindHeader(f, func(h Header) bool { return h.Has("name", "n") })
	if !found {
		return "no header"
	}
	var rows []string
	if err := Read(f, h, func(r *Row) { rows = append(rows, fmt.Sprint(r.String(h.Column("name")), "|", r.Int(h.Column("n")))) }); err != nil {
		return strings.TrimPrefix(err.Error(), path+", ")
	}
	return strings.Join(rows, " ")
}

var cases = []struct{ what, content, want string }{
	{"plain", "Name,N\na,1\nb,\n", "a|1 b|-1"},
	{"quoted", `"Name","N"` + "\n" + `"f(a, ""b"")","2"`, `f(a, "b")|2`},
	{"several lines", "Name,N\n\"a\n\nb\",1\nc,x\n", `line 5: N is "x", which is not a whole number`},
	{"Windows", "\ufeffsep=;\r\nMy run\r\n\r\nName;N;;\r\na,b;1;;\r\n;;;\r\n", "a,b|1"},
	{"old Mac", "Name\tN\ra\t1\rb\t2", "a|1 b|2"},
	{"blanks", "Name , N\n \"a\" , 1 \n", "a|1"},
	{"concatenated", "Name,N\na,1\nName,N\nb,2\n", "a|1 b|2"},
	{"quotes that are not doubled", "K,Name,N,M\n\"k\",\"{\"a\":\"\",\"b\":\"c\"}\",1,\"m\"\n\"k\",\"say \"hi\"\",2,\"m\"\n", `{"a":"","b":"c"}|1 say "hi"|2`},
	{"and over two lines", "Name,N\n\"a\"b,\nc\",1\n", "a\"b,\nc|1"},
	{"numbers", "Name,N\na,0xFF\nb,\"1,234,567\"\nc,12.0\nd,18446744073709551615\ne,-2\n", "a|255 b|1234567 c|12 d|-1 e|-2"},
	{"ambiguous", "Name;N\na;1,234\n", `line 2: N is "1,234", which is not a whole number`},
	{"an exponent and every digit", "Name,N\na,1.2345E+04\n", "a|12345"},
	{"rounded", "Name,N\na,8.1097E+14\n", "line 2: N is 8.1097E+14: it has been rounded"},
	{"cut in a row", "Name,N\na,1\nb", "line 3: it has 1 fields, and the header 2; the file may be cut short"},
	{"cut in a name", "Name,N\na,1\n\"b", "line 3: a quote is never closed"},
	{"too many fields", "Name,N\nf(a, b),1\n", "line 2: it has 3 fields"},
	{"another table", "A,B\n1,2\n", "no header"},
}

func TestRead(t *testing.T) {
	for _, c := range cases {
		if got := read(t, c.content); got != c.want && (!strings.HasPrefix(c.want, "line") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%s: got %q, want %q", c.what, got, c.want)
		}
	}
}

func TestEndlessRow(t *testing.T) {
	for _, piece := range []string{"x", "x\n", "\"x,\n", "\n"} {
		got := read(t, "Name,N\n\"a"+strings.Repeat(piece, 3*maxRowBytes/len(piece)))
		if !strings.HasPrefix(got, "line 2: the row is longer") {
			t.Errorf("%q: got %.100q", piece, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range cases {
		f.Add(c.content)
	}
	f.Fuzz(func(t *testing.T, content string) { read(t, content) })
}

// FuzzSplit reads what encoding/csv writes.
func FuzzSplit(f *testing.F) {
	f.Add("a", "\"b\",\n", " c\r\n")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		var file bytes.Buffer
		want := []string{a, b, c}
		if err := csv.NewWriter(&file).WriteAll([][]string{want}); err != nil {
			t.Fatal(err)
		}
		in, s := &lines{in: &file, end: '\n'}, splitter{separator: ',', columns: len(want)}
		line, _ := in.next()
		if err := s.split(line, in.next); err != nil || !slices.Equal(s.fields, want) {
			t.Errorf("got %q and %v, want %q", s.fields, err, want)
		}
	})
}
