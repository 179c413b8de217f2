package rocpd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/roclens/roclens/internal/compat/argparse"
	"github.com/roclens/roclens/internal/formats/otf2"
	"github.com/roclens/roclens/internal/formats/perfetto"
	"github.com/roclens/roclens/internal/formats/rocprofv3"
	"github.com/roclens/roclens/trace"
)

func convertFlags() argparse.Flags {
	return argparse.Flags{
		{Names: "-f --output-format", Arity: argparse.Many, Choices: "csv pftrace perfetto otf2", Help: "what to write"},
		{Names: "--kernel-rename", Help: "name kernels after the range that launched them"},
		{Names: "--agent-index-value", Arity: argparse.One, Choices: "absolute relative type-relative", Help: "how the CSV files number agents"},
		{Names: "--group-by-queue", Help: "a timeline row for each queue, not each stream"},
		{Names: "--perfetto-backend", Arity: argparse.One, Choices: "inprocess system"},
		// Nothing is buffered, so nothing can overflow.
		{Names: "--perfetto-buffer-fill-policy", Arity: argparse.One, Choices: "discard ring_buffer"},
		{Names: "--perfetto-buffer-size", Arity: argparse.One},
		{Names: "--perfetto-shmem-size-hint", Arity: argparse.One},
	}
}

func convert(j *job) error {
	if j.Get("perfetto_backend") == "system" {
		return errors.New("cannot honour --perfetto-backend system: the file is written directly, with no daemon")
	}
	wants := func(format string) bool { return slices.Contains(j.Values["output_format"], format) }
	if wants("csv") {
		if err := j.writeCSV(); err != nil {
			return err
		}
	}
	wantsPerfetto := wants("pftrace") || wants("perfetto")
	if !wantsPerfetto && !wants("otf2") {
		return nil
	}
	r, err := j.openTrace()
	if err == nil {
		r, err = rocprofv3.ForTimeline(r, rocprofv3.Options{Rename: j.On("kernel_rename")}, j.On("group_by_queue"))
	}
	if err == nil && wantsPerfetto {
		err = j.writePerfetto(r)
	}
	if err == nil && wants("otf2") {
		err = otf2.Write(&j.files, j.announce("otf2"), r)
	}
	if err != nil {
		return err
	}
	return r.Err()
}

func (j *job) announce(format string) (path string) {
	fmt.Fprintf(j.stdout, "Converting database(s) to %s format:\n", format)
	path = j.path("out", "_results."+format)
	j.exported = append(j.exported, path)
	return path
}

func (j *job) writePerfetto(r *trace.Reader) error {
	file, err := j.files.Create(j.announce("pftrace"))
	if err != nil {
		return err
	}
	return file.Explain(perfetto.Export(file, r))
}

func (j *job) writeCSV() error {
	if err := j.openViews(); err != nil {
		return err
	}
	fmt.Fprintln(j.stdout, "Converting database(s) to csv format:")
	for _, file := range csvFiles(cmp.Or(j.Get("agent_index_value"), "relative"), j.On("kernel_rename")) {
		if _, err := j.export(file.query, "csv", j.path("out", "_"+file.name+".csv")); err != nil {
			return fmt.Errorf("%s: %w", file.name, err)
		}
	}
	return nil
}
