package analysis

import (
	"iter"
	"slices"

	"github.com/roclens/roclens/trace"
)

// An Operation is a kernel run or a copy that has times and a GPU.
type Operation struct {
	trace.Work
	Kernel    trace.KernelID // 0 for a copy
	Queue     int64          // trace.Unknown for a copy
	Direction string         // of a copy; empty for a kernel
}

func workBlocks(in Input) []trace.Block {
	return slices.Concat(trace.Blocks[trace.Dispatch](in.Reader, in.Window), trace.Blocks[trace.Copy](in.Reader, in.Window))
}

// workPages are smaller than others, as an Operation is large.
func workPages(in Input) []trace.Window { return cutIntoPages(workBlocks(in), pageEvents/2) }

// timed reports whether work ran on a known GPU, at a known time within the Input's window.
func (in Input) timed(w *trace.Work) bool {
	return w.End != 0 && w.Start != 0 && w.Start <= w.End && w.GPU > 0 && int(w.GPU) <= len(in.GPUs) && w.Start <= in.Window.To && w.End >= in.Window.From
}

// An operationPage is the operations that have one of their times in a page, in order of that time.
type operationPage struct {
	rows         []Operation
	order, spare []timeKey
}

func startOf(w *trace.Work) int64 { return w.Start }
func endOf(w *trace.Work) int64   { return w.End }

func (p *operationPage) read(in Input, window trace.Window, timeOf func(*trace.Work) int64) {
	p.rows, p.order = p.rows[:0], p.order[:0]
	add := func(w *trace.Work) *Operation {
		time := timeOf(w)
		if !holds(window, time) || !in.timed(w) {
			return nil
		}
		p.order = append(p.order, timeKey{time, len(p.rows)})
		p.rows = slices.Grow(p.rows, 1)[:len(p.rows)+1]
		op := &p.rows[len(p.rows)-1]
		op.Work = *w
		return op
	}
	for rows := range trace.Prefetched[trace.Dispatch](in.Reader, window) {
		for i := range rows {
			if op := add(&rows[i].Work); op != nil {
				op.Kernel, op.Queue, op.Direction = rows[i].Kernel, rows[i].Queue, ""
			}
		}
	}
	for rows := range trace.Prefetched[trace.Copy](in.Reader, window) {
		for i := range rows {
			if op := add(&rows[i].Work); op != nil {
				op.Kernel, op.Queue, op.Direction = 0, trace.Unknown, rows[i].Direction()
			}
		}
	}
	p.order, p.spare = sortByTime(p.order, p.spare)
}

// trimmed keeps the outermost pages from reaching to blocks that the Input's window leaves out.
func trimmed(pages []trace.Window, blocks []trace.Block) []trace.Window {
	if len(blocks) == 0 {
		return nil
	}
	first, last := trace.Always.To, trace.Always.From
	for _, b := range blocks {
		first, last = min(first, b.From), max(last, b.To)
	}
	pages[0].From, pages[len(pages)-1].To = first, last
	return pages
}

// Operations yields the kernels and copies together, in order of start. Each is valid until the next.
func Operations(in Input) iter.Seq[*Operation] {
	return func(yield func(*Operation) bool) {
		var page operationPage
		for _, window := range trimmed(workPages(in), workBlocks(in)) {
			page.read(in, window, startOf)
			for _, key := range page.order {
				if !yield(&page.rows[key.row]) {
					return
				}
			}
		}
	}
}
