package rocprof

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/roclens/roclens/internal/formats"
	"github.com/roclens/roclens/internal/formats/build"
	"github.com/roclens/roclens/internal/formats/csvin"
)

// CSV reads results.csv, also as rocprofv2 and rocprof-compute lay it out.
var CSV = &build.Importer{Origin: "rocprof's CSV", Rank: 10, Recognise: recogniseCSV, Import: importWith((*importer).readCSV)}

func kernelsHeader(f *formats.File) (csvin.Header, bool) {
	return csvin.FindHeader(f, func(h csvin.Header) bool {
		return h.Column("KernelName", "Kernel_Name") >= 0 && h.Column("gpu-id", "GPU_ID") >= 0
	})
}

func isCompanion(f *formats.File) bool {
	if f.IsSQLite() || f.IsJSON() {
		return false
	}
	_, isStatistics := csvin.FindHeader(f, func(h csvin.Header) bool { return slices.Equal(h.Names, statisticsHeader) })
	return isStatistics || bytes.HasPrefix(f.Head, []byte(sysInfoTitle))
}

func recogniseCSV(f *formats.File) (string, build.Finding) {
	switch h, found := kernelsHeader(f); {
	case found && len(countersAmong(h.Names)) > 0:
		return runOf(f), build.Counters
	case found:
		return runOf(f), build.Events
	case isCompanion(f):
		return runOf(f), build.Companion
	}
	return "", build.Foreign
}

func countersAmong(columns []string) []string {
	known := csvin.Header{Names: slices.Concat(append(fieldNames[:], otherColumns)...)}
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return known.Has(column) })
}

// noteColumns tells what becomes of the columns of KERN.
func (im *importer) noteColumns(columns []string) {
	im.countsGPUs = slices.Contains(columns, "fbar")
	if counters := countersAmong(columns); len(counters) > 0 {
		const shown = 3
		list := strings.Join(counters[:min(shown, len(counters))], ", ")
		if len(counters) > shown {
			list += fmt.Sprintf(" and %d more", len(counters)-shown)
		}
		im.Note("The values of counters are not imported: " + list + ".")
	}
	if (csvin.Header{Names: columns}).Column(fieldNames[beginNs]...) < 0 {
		im.Note("The kernels have no times: rocprof writes those only with --timestamp on, --stats or a trace.")
	}
}

func (im *importer) readCSV(f *formats.File) error {
	h, _ := kernelsHeader(f)
	im.noteColumns(h.Names)
	var columns [fields]int
	for i, names := range fieldNames {
		columns[i] = h.Column(names...)
	}
	name, index := h.Column("KernelName", "Kernel_Name"), h.Column("Index", "Dispatch_ID")
	var r row
	return csvin.Read(f, h, func(cells *csvin.Row) {
		r.reset()
		for i, column := range columns {
			if column >= 0 && cells.String(column) != "None" { // what one of the merged passes lacked
				r.number[i] = cells.Int(column)
			}
		}
		if r.name = strings.TrimSpace(cells.String(name)); r.name == "" || index >= 0 && cells.Int(index) < 0 {
			cells.Fail("it lacks a kernel's name or index, so it is not one of rocprof's rows; remove any that were added, such as totals")
		} else if err := im.add(kernTable, &r); err != nil {
			cells.Fail("%v", err)
		}
	})
}
