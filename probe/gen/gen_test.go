package main

import (
	"bytes"
	"debug/elf"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	_, stamp, err := inputs("..")
	if library, _ := os.ReadFile("../probe.so"); err != nil || !bytes.Contains(library, []byte(stamp)) {
		t.Errorf("probe.so is older than its source: run go generate ./probe (%v)", err)
	}
	want, err := layoutSource("../src/layout.h")
	if got, _ := os.ReadFile("../layout.go"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("layout.go is older than layout.h: run go generate ./probe (%v)", err)
	}
}

func TestTableAgreesWithTheInstalledHeaders(t *testing.T) {
	functions, _ := readTable("../" + functionsFile)
	before := maps.Clone(functions.rows)
	if err := readHIPHeaders([]string{"/usr/include"}, functions, table{rows: map[string][]string{}}); err != nil {
		t.Fatal(err)
	}
	if len(before) == 0 || !reflect.DeepEqual(functions.rows, before) {
		t.Error("the headers have functions that the table lacks: run go run ./gen -hip /usr/include in probe")
	}
	// Records number the functions by their lines, and the wrappers by their sorted names.
	text, _ := os.ReadFile("../" + functionsFile)
	if lines := slices.Collect(strings.Lines(string(text[len(functions.heading):]))); !slices.IsSorted(lines) {
		t.Error("the table is not sorted")
	}
}

func TestProbeNeedsOnlyAnOldLibc(t *testing.T) {
	library, err := elf.Open("../probe.so")
	if err != nil {
		t.Fatal(err)
	}
	defer library.Close()
	needed, _ := library.ImportedLibraries()
	if slices.Sort(needed); !slices.Equal(needed, []string{"libc.so.6", "libdl.so.2", "libpthread.so.0"}) {
		t.Errorf("it needs %v", needed)
	}
	symbols, _ := library.ImportedSymbols()
	for _, symbol := range symbols {
		minor, err := strconv.Atoi(strings.Split(strings.TrimPrefix(symbol.Version, "GLIBC_2."), ".")[0])
		if err != nil || minor > 28 || slices.Contains([]string{"sigaction", "signal", "write", "printf", "fprintf"}, symbol.Name) {
			t.Errorf("it uses %s@%s", symbol.Name, symbol.Version)
		}
	}
}
