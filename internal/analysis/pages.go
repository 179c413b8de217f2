package analysis

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"

	"github.com/roclens/roclens/trace"
)

// pageEvents is how many events begin in a page, at least. Tests make it small.
var pageEvents = 1 << 16

// cutIntoPages divides all time into windows that each fit in memory. Blocks that reach into a page from
// earlier ones are read again, so it takes in several times as many new events, which keeps the cost linear.
func cutIntoPages(blocks []trace.Block, events int) []trace.Window {
	slices.SortFunc(blocks, func(a, b trace.Block) int { return cmp.Compare(a.From, b.From) })
	byEnd := slices.SortedFunc(slices.Values(blocks), func(a, b trace.Block) int { return cmp.Compare(a.To, b.To) })
	pages := []trace.Window{trace.Always}
	var fresh, open int
	for i, b := range blocks {
		for ; len(byEnd) > 0 && byEnd[0].To < b.From; byEnd = byEnd[1:] {
			open -= byEnd[0].Events
		}
		if i > 0 && fresh >= max(events, 2*open) && b.From > blocks[i-1].From {
			pages[len(pages)-1].To = b.From - 1
			pages, fresh = append(pages, trace.Window{From: b.From, To: trace.Always.To}), 0
		}
		fresh, open = fresh+b.Events, open+b.Events
	}
	return pages
}

// pagesWithin is like cutIntoPages, for one stretch of time.
func pagesWithin(reach trace.Window, blocks []trace.Block, events int) (pages []trace.Window) {
	for _, page := range cutIntoPages(blocks, events) {
		if page = narrowed(page, reach); page.From <= page.To {
			pages = append(pages, page)
		}
	}
	return pages
}

// nowhere holds no time.
var nowhere = trace.Window{From: trace.Always.To, To: trace.Always.From}

// reachOf is the time in which the blocks have events.
func reachOf(blocks []trace.Block) trace.Window {
	reach := nowhere
	for _, b := range blocks {
		reach = trace.Window{From: min(reach.From, b.From), To: max(reach.To, b.To)}
	}
	return reach
}

func narrowed(a, b trace.Window) trace.Window {
	return trace.Window{From: max(a.From, b.From), To: min(a.To, b.To)}
}

func holds(w trace.Window, time int64) bool { return w.From <= time && time <= w.To }

// A pager reads pages when they are asked for, and keeps the last few.
type pager[P any] struct {
	windows []trace.Window
	// read fills a page, which may have held another window's events.
	read   func(*P, trace.Window)
	recent []*page[P] // the latest first
}

type page[P any] struct {
	trace.Window
	content P
}

const pagesKept = 2

// at returns the page that holds a time. It is valid until pagesKept others have been asked for.
func (p *pager[P]) at(time int64) *page[P] {
	if len(p.recent) > 0 && holds(p.recent[0].Window, time) {
		return p.recent[0]
	}
	i := slices.IndexFunc(p.recent, func(kept *page[P]) bool { return holds(kept.Window, time) })
	if i < 0 {
		if len(p.recent) < pagesKept {
			p.recent = append(p.recent, new(page[P]))
		}
		i = len(p.recent) - 1
		p.recent[i].Window = p.windows[sort.Search(len(p.windows), func(n int) bool { return p.windows[n].To >= time })]
		p.read(&p.recent[i].content, p.recent[i].Window)
	}
	found := p.recent[i]
	copy(p.recent[1:], p.recent[:i])
	p.recent[0] = found
	return found
}

// A timeKey stands for a row while rows are sorted.
type timeKey struct {
	time int64
	row  int
}

// sortByTime is a stable radix sort, several times faster than comparing. It returns the keys and the other buffer.
func sortByTime(keys, spare []timeKey) (sorted, other []timeKey) {
	ordered, low, high := true, trace.Always.To, trace.Always.From
	for _, k := range keys {
		ordered, low, high = ordered && k.time >= high, min(low, k.time), max(high, k.time)
	}
	if ordered {
		return keys, spare
	}
	const digitBits = 11
	if len(keys) < 1<<digitBits/8 {
		slices.SortStableFunc(keys, func(a, b timeKey) int { return cmp.Compare(a.time, b.time) })
		return keys, spare
	}
	spare = slices.Grow(spare[:0], len(keys))[:len(keys)]
	for shift := 0; shift < bits.Len64(uint64(high-low)); shift += digitBits {
		var places [1 << digitBits]int
		for _, k := range keys {
			places[uint64(k.time-low)>>shift%(1<<digitBits)]++
		}
		next := 0
		for digit, count := range places {
			places[digit], next = next, next+count
		}
		for _, k := range keys {
			place := &places[uint64(k.time-low)>>shift%(1<<digitBits)]
			spare[*place] = k
			*place++
		}
		keys, spare = spare, keys
	}
	return keys, spare
}
