package rocprofv3_test

import (
	"bytes"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/roclens/roclens/internal/formats/rocprofv3"
	"github.com/roclens/roclens/internal/load"
	"github.com/roclens/roclens/trace"
)

// files maps names to contents.
type files map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func traceOf(c trace.Catalog, batches ...trace.Batch) *trace.Reader {
	var file bytes.Buffer
	w := trace.NewWriter(&file, c.Run)
	w.Catalog = c
	for i := range batches {
		must(0, w.Write(&batches[i]))
	}
	must(0, w.Close(trace.Ending{}))
	return must(trace.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len())))
}

func csvOf(r *trace.Reader, o rocprofv3.Options) files {
	written := map[string]*bytes.Buffer{}
	must(0, rocprofv3.WriteCSV(func(suffix string) (io.Writer, error) {
		written[suffix] = new(bytes.Buffer)
		return written[suffix], nil
	}, r, o))
	all := files{}
	for name, content := range written {
		all[name] = content.String()
	}
	return all
}

func jsonOf(r *trace.Reader, o rocprofv3.Options) string {
	var out strings.Builder
	must(0, rocprofv3.WriteJSON(&out, r, o))
	return out.String()
}

// columns has a line for each row of a CSV file, as encoding/csv reads it.
func columns(content string, names ...string) (lines []string) {
	rows := must(csv.NewReader(strings.NewReader(content)).ReadAll())
	for _, row := range rows[1:] {
		var cells []string
		for _, name := range names {
			cells = append(cells, row[slices.Index(rows[0], name)])
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return lines
}

func (f files) save(t testing.TB) string {
	folder := t.TempDir()
	for name, content := range f {
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o666))
	}
	return folder
}

func open(t testing.TB, path string) *trace.Reader {
	t.Helper()
	inputs, err := load.Traces([]string{path}, os.Stderr)
	if err != nil || len(inputs) != 1 {
		t.Fatalf("%s gave %d traces and %v", path, len(inputs), err)
	}
	return inputs[0].Reader
}

func all[T any, P trace.Event[T]](r *trace.Reader) (events []T) {
	for rows := range trace.Sorted[T, P](r, trace.Always) {
		events = append(events, rows...)
	}
	return events
}

func expect[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %.2000v\nwant %.2000v", what, got, want)
	}
}
