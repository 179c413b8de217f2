package analysis

import (
	"iter"
	"slices"

	"github.com/roclens/roclens/trace"
)

// A workRow is a dispatch or a copy, with its trace.
type workRow[T any] struct {
	Input
	event *T
	work  *trace.Work
	names []string // of the trace's kernels, as they are needed
}

// workRows yields each trace's work in order of start.
func workRows[T any, P trace.Event[T]](inputs []Input, workOf func(*T) *trace.Work) iter.Seq[*workRow[T]] {
	return func(yield func(*workRow[T]) bool) {
		for _, in := range inputs {
			row := &workRow[T]{Input: in}
			for events := range trace.Sorted[T, P](in.Reader, trace.Always) {
				for i := range events {
					if row.event, row.work = &events[i], workOf(&events[i]); !yield(row) {
						return
					}
				}
			}
		}
	}
}

func gpuNumber[T any](name string, get func(*workRow[T]) trace.GPUID) field[*workRow[T]] {
	return number(name, Label, func(r *workRow[T]) int64 { return r.GPU(get(r)).Number }).
		when(func(r *workRow[T]) bool { return get(r) != 0 })
}

// workTable puts the columns that all work has around those of one kind.
func workTable[T any](inputs []Input, rows iter.Seq[*workRow[T]], first, more []field[*workRow[T]]) Table {
	type row = *workRow[T]
	finished := func(r row) bool { return r.work.End != 0 }
	inCall := func(r row) bool { return r.work.Call != "" }
	path := text("trace", Text, func(r row) string { return r.Path })
	path.Detail = len(inputs) == 1
	return newTable(rows, Simulated(inputs), slices.Concat(first, []field[row]{
		number("pid", Label, func(r row) int64 { return r.Process(r.work.Process).PID }),
		gpuNumber("gpu", func(r row) trace.GPUID { return r.work.GPU }),
		number("start_ns", Time, func(r row) int64 { return r.work.Start }).when(finished),
		number("end_ns", Time, func(r row) int64 { return r.work.End }).when(finished).detail(),
		number("duration_ns", Duration, func(r row) int64 { return r.work.End - r.work.Start }).when(finished),
		number("stream", Label, func(r row) int64 { return r.work.Stream }).when(func(r row) bool { return r.work.Stream != trace.NoStream }),
	}, more, []field[row]{
		text("call", Text, func(r row) string { return r.work.Call }).when(inCall),
		number("tid", Label, func(r row) int64 { return r.Thread(r.work.Thread).TID }).when(func(r row) bool { return r.work.Thread != 0 }).detail(),
		number("correlation", Label, func(r row) int64 { return r.work.Correlation }).when(inCall).detail(),
		number("submit_ns", Time, func(r row) int64 { return r.work.Submit }).detail(),
		path,
	})...)
}

func dispatchesTable(inputs []Input) Table {
	type row = *workRow[trace.Dispatch]
	name := func(r row) string {
		name := entry(&r.names, int64(r.event.Kernel), len(r.Kernels))
		if *name == "" {
			*name = KernelName(r.Kernel(r.event.Kernel))
		}
		return *name
	}
	registers := func(name string, get func(trace.Kernel) int64) field[row] {
		return number(name, Label, func(r row) int64 { return get(r.Kernel(r.event.Kernel)) }).
			when(func(r row) bool { return r.Kernel(r.event.Kernel).VGPRs != 0 })
	}
	return workTable(inputs, workRows(inputs, func(d *trace.Dispatch) *trace.Work { return &d.Work }),
		[]field[row]{text("name", Symbol, name)},
		[]field[row]{
			number("queue", Label, func(r row) int64 { return r.event.Queue }),
			number("grid_x", Label, func(r row) int64 { return r.event.GridX }),
			number("grid_y", Label, func(r row) int64 { return r.event.GridY }).detail(),
			number("grid_z", Label, func(r row) int64 { return r.event.GridZ }).detail(),
			number("workgroup_x", Label, func(r row) int64 { return r.event.WorkgroupX }),
			number("workgroup_y", Label, func(r row) int64 { return r.event.WorkgroupY }).detail(),
			number("workgroup_z", Label, func(r row) int64 { return r.event.WorkgroupZ }).detail(),
			number("lds_bytes", Bytes, func(r row) int64 { return r.event.LDSBytes }).detail(),
			number("scratch_bytes", Bytes, func(r row) int64 { return r.event.ScratchBytes }).detail(),
			registers("vgprs", func(k trace.Kernel) int64 { return k.VGPRs }),
			registers("agprs", func(k trace.Kernel) int64 { return k.AGPRs }).detail(),
			registers("sgprs", func(k trace.Kernel) int64 { return k.SGPRs }).detail(),
			text("symbol", Text, func(r row) string { return r.Kernel(r.event.Kernel).Symbol }).detail(),
		})
}

func copiesTable(inputs []Input) Table {
	type row = *workRow[trace.Copy]
	return workTable(inputs, workRows(inputs, func(c *trace.Copy) *trace.Work { return &c.Work }),
		[]field[row]{
			text("direction", Text, func(r row) string { return r.event.Direction() }),
			number("bytes", Bytes, func(r row) int64 { return r.event.Bytes }),
		},
		[]field[row]{
			text("engine", Text, func(r row) string { return r.event.Engine.String() }),
			gpuNumber("source_gpu", func(r row) trace.GPUID { return r.event.Source }).detail(),
			gpuNumber("destination_gpu", func(r row) trace.GPUID { return r.event.Destination }).detail(),
		})
}
