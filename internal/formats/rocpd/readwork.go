package rocpd

import (
	"slices"
	"strings"

	"github.com/roclens/roclens/internal/formats/sqlite"
	"github.com/roclens/roclens/trace"
)

// The columns that begin the queries for dispatches and for copies.
const (
	workStack = iota
	workStart
	_
	workPID
	workTID
	workStream
	workRegion
	workGraph
	workNode
	workExtras
	workOwn // the first of the rest
)

// eachWork gives visit the names of the columns that the row has no true value for.
func (s *set) eachWork(table, columns string, visit func(row *sqlite.Row, w trace.Work, absent []string)) error {
	query := "SELECT stack_id, x.* FROM " + s.from(table, "start end pid tid stream_id region_name_id graph_exec_id graph_node_id extdata "+columns+" event_id") + " x" + s.joinEvent()
	return s.query(table, query, func(row *sqlite.Row) {
		absent := strings.Fields(extrasOf(row.Bytes(workExtras)).Absent)
		w := trace.Work{Process: s.process(row.Int(workPID)), Thread: s.threads[row.Int(workTID)], Correlation: row.Int(workStack),
			Stream: unless(absent, "stream_id", row.IntOr(workStream, trace.NoStream)), Graph: row.Int(workGraph)}
		if w.Start, w.End = row.Times(workStart); w.Start == 0 || w.End < w.Start {
			w.Start, w.End = 0, 0
		}
		if w.Graph != 0 {
			w.Node = row.Int(workNode) + 1
		}
		if _, isRange := s.ranges[w.Correlation]; isRange {
			w.Ranges, w.Correlation = s.owners(w.Correlation), 0
		} else if !s.hasCalls && len(s.ranges) > 0 {
			w.Ranges = s.strings[row.Int(workRegion)]
		}
		visit(row, w, absent)
	})
}

func unless[T ~int64](absent []string, column string, value T) T {
	if slices.Contains(absent, column) {
		return trace.Unknown
	}
	return value
}

func (s *set) dispatches() error {
	const columns = "agent_id kernel_id queue_id group_segment_size private_segment_size grid_size_x grid_size_y grid_size_z workgroup_size_x workgroup_size_y workgroup_size_z"
	return s.eachWork("kernel_dispatch", columns, func(row *sqlite.Row, w trace.Work, absent []string) {
		w.GPU = max(0, unless(absent, "agent_id", s.gpu(row, workOwn)))
		*s.b.Dispatch() = trace.Dispatch{Work: w, Kernel: s.kernels[row.Int(workOwn+1)], Queue: unless(absent, "queue_id", row.IntOr(workOwn+2, trace.Unknown)),
			LDSBytes: row.IntOr(workOwn+3, trace.Unknown), ScratchBytes: row.IntOr(workOwn+4, trace.Unknown),
			GridX: row.Int(workOwn + 5), GridY: row.Int(workOwn + 6), GridZ: row.Int(workOwn + 7),
			WorkgroupX: row.Int(workOwn + 8), WorkgroupY: row.Int(workOwn + 9), WorkgroupZ: row.Int(workOwn + 10)}
	})
}

func (s *set) copies() error {
	return s.eachWork("memory_copy", "src_agent_id dst_agent_id size name_id", func(row *sqlite.Row, w trace.Work, absent []string) {
		c := s.b.Copy()
		c.Work, c.Bytes = w, unless(absent, "size", row.IntOr(workOwn+2, trace.Unknown))
		c.Source, c.Destination = unless(absent, "src_agent_id", s.gpu(row, workOwn)), unless(absent, "dst_agent_id", s.gpu(row, workOwn+1))
		if c.GPU = max(c.Source, 0); c.GPU == 0 {
			c.GPU = max(c.Destination, 0)
		}
		if strings.HasSuffix(s.strings[row.Int(workOwn+3)], "_FILL") {
			c.Source, c.Fill = 0, 1
		}
	})
}

func (s *set) allocations() error {
	return s.each("memory_allocate", "start end pid tid agent_id type level address size extdata", func(row *sqlite.Row) {
		start, end := row.Times(0)
		process, gpu, operation, address, bytes := s.process(row.Int(2)), max(s.gpu(row, 4), 0), s.b.Text(row.Bytes(5)), row.Int(7), row.Int(8)
		switch {
		case string(row.Bytes(6)) == "SCRATCH":
			a := s.b.Activity()
			*a = trace.Activity{Start: start, End: max(start, end), Process: process, GPU: gpu, Kind: trace.Scratch, Name: "scratch " + strings.ToLower(operation), Bytes: bytes}
			if operation == "ALLOC" {
				a.Name = "scratch allocation"
			}
			if flags := extrasOf(row.Bytes(9)).Flags; flags == "1" || flags == 1.0 {
				a.Detail = "for one kernel only"
			}
		case operation == "ALLOC" || operation == "REALLOC":
			s.b.Allocate(trace.Allocation{Start: end, Process: process, Thread: s.threads[row.Int(3)], GPU: gpu, Address: address, Bytes: bytes})
		default:
			s.b.Free(process, address, start)
		}
	})
}
