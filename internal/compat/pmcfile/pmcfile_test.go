package pmcfile

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const typed = "# hits\npmc : TCC_HIT[0],\tSQ:4, # and more\n\npmc:\nPMC: A  B\nrange: 0 : 64\ngpu:"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(typed)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain": typed, "CRLF": strings.ReplaceAll(typed, "\n", "\r\n"), "CR": strings.ReplaceAll(typed, "\n", "\r"),
		"byte order mark": "\uFEFF" + typed, "UTF-16": wide, "no-break spaces": strings.ReplaceAll(typed, " ", "\u00a0"),
	} {
		path := filepath.Join(t.TempDir(), "in.txt")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Parse(path)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got.Others[0].Value = strings.Join(Words(got.Others[0].Value), " ")
		want := &File{path, [][]string{{"TCC_HIT[0]", "SQ:4"}, {"A", "B"}}, []int{2, 5}, []Line{{6, "range", "0 : 64"}, {7, "gpu", ""}}}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\npmc SQ_WAVES":      `in.txt: line 2: "pmc SQ_WAVES" does not begin with a key`,
		"pmc: A;B":            `in.txt: line 1: "A;B" is not a counter's name`,
		"pmc: A,\n  B\n":      `in.txt: line 2: "B" does not begin with a key`,
		"pmc: A pmc: B\ngpu:": `in.txt: line 1: "pmc:" is not a counter's name`,
	} {
		if _, err := parse("in.txt", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestSamples(t *testing.T) {
	const samples = "../../../../shared/samples"
	if _, err := os.Stat(samples); err != nil {
		t.Skip("no samples")
	}
	for name, passes := range map[string]int{
		"v1-counters-matmul/rocprof_counters.txt": 12, "v1-mpi-counters/rocprof_counters.txt": 12, "input-amd-blog/rocprof_input.txt": 3,
		"compute-vcopy/MI200/perfmon/SQ_LEVEL_WAVES.txt": 1, "compute-vcopy/MI350/perfmon/SQ_LEVEL_WAVES.txt": 1,
	} {
		if f, err := Parse(filepath.Join(samples, name)); err != nil || len(f.Passes) != passes {
			t.Errorf("%s: got %v, %v, want %d passes", name, f, err, passes)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(typed)
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := parse("in.txt", text); err == nil && len(file.Passes) != len(file.PassLines) {
			t.Error("a pass has no line")
		}
	})
}
