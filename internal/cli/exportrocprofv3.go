package cli

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/formats/build"
	"github.com/roclens/roclens/internal/formats/rocprofv3"
	"github.com/roclens/roclens/internal/outfile"
	"github.com/roclens/roclens/trace"
)

func exportJSON(w io.Writer, r *trace.Reader) error {
	return rocprofv3.WriteJSON(w, r, rocprofv3.Options{Stats: true})
}

// exportCSV names each file after its pid, or after 0 where an import has none.
func exportCSV(set *outfile.Set, folder string, inputs []analysis.Input) error {
	write := func(part build.Part) error {
		pid := part.Catalog.Process(part.Process).PID
		return rocprofv3.WriteCSV(func(suffix string) (io.Writer, error) {
			return set.Create(filepath.Join(folder, fmt.Sprint(pid, "_", suffix)))
		}, part.Reader, rocprofv3.Options{Stats: true})
	}
	for part, err := range build.ByPID(inputs[0].Reader) {
		if err == nil && rocprofv3.HasRecords(part.Reader) {
			err = write(part)
		}
		if err != nil {
			return err
		}
	}
	if len(set.Files) == 0 { // there is still the list of agents
		return write(build.Part{Process: 1, Reader: inputs[0].Reader})
	}
	return nil
}
