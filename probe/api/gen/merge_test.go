package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestTablesAgreeWithTheInstalledHeaders(t *testing.T) {
	for _, library := range []string{"hip", "hsa"} {
		known, err1 := readTable("../tables", library)
		r, err2 := libraries[library]([]string{"/usr/include"})
		if err := errors.Join(err1, err2); err != nil {
			t.Fatal(err)
		}
		for symbol, installed := range r.functions {
			f := known.functions[symbol]
			if f == nil {
				t.Errorf("%s is missing: run go run ./gen %s RELEASE /usr/include in probe/api", symbol, library)
				continue
			}
			// Names and types may differ, but nothing that the probe relies on.
			if combined, err := combine(symbol, installed, f); err != nil || !reflect.DeepEqual(combined, f) {
				t.Errorf("%s is %v in the headers, but %v in the table (%v)", symbol, installed, f, err)
				continue
			}
			for i, p := range installed.parameters {
				if p.word != f.parameters[i].word {
					t.Errorf("%s: %s is in word %d, not %d", symbol, p.name, p.word, f.parameters[i].word)
				}
			}
		}
	}
}

func TestTablesAreAsGenWritesThem(t *testing.T) {
	folder := t.TempDir()
	e, err := readEnums("../tables")
	err = errors.Join(err, e.write(folder))
	for library := range libraries {
		functions, readErr := readTable("../tables", library)
		if readErr != nil {
			t.Fatal(readErr)
		}
		err = errors.Join(err, functions.checkSlots(), functions.write(folder, library))
	}
	if err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob("../tables/*")
	for _, path := range paths {
		got, _ := os.ReadFile(path)
		if want, _ := os.ReadFile(filepath.Join(folder, filepath.Base(path))); !bytes.Equal(got, want) {
			t.Errorf("%s is out of order, or was edited", path)
		}
	}
}

func TestCombine(t *testing.T) {
	for _, c := range []struct{ name, known, added, want string }{
		{"the later name wins", "f d - - 0 void; a 0 out:i32 int *", "f d 3 - 0 void; b 0 out:u32 unsigned *", "f d 3 - 0 void; b 0 out:u32 unsigned *"},
		{"a new parameter is not read", "f d 3 - 0 void", "f d - - 1 void; a 8 string const char *", "f d 3 - 1 void; a 8 x64 const char *"},
		{"nor is a dropped one", "f d - 2 1 void; a 8 out:x64 void **", "f d - - 0 void", "f d - 2 1 void; a 8 x64 void **"},
		{"nor one that grew", "f d - - 0 void; a 0 out:i32 int *", "f d - - 0 void; a 0 out:i64 long *", "f d - - 0 void; a 0 x64 long *"},
		{"slots must agree", "f d 1 - 0 void", "f d 2 - 0 void", ""},
		{"and so must having a status", "f d - - 0 void", "f d - - 0 status:enum:e", ""},
	} {
		_, known, _ := parseRow(c.known)
		_, added, _ := parseRow(c.added)
		_, want, _ := parseRow(c.want)
		if got, err := combine("f", known, added); (err != nil) != (want == nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", c.name, got, err)
		}
	}
}
