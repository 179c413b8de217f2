package record

import (
	"slices"

	"github.com/roclens/roclens/probe"
)

// A blit is the arguments of one of HIP's copy or fill kernels, waiting for its dispatch.
type blit struct {
	probe.BlitRecord
	pending bool
}

// bytes works out the size of the copy or fill. HIP releases give the same kernel
// different arguments, so each layout must agree with itself or with the grid.
func (b *blit) bytes(dispatch *probe.DispatchRecord) (bytes uint64, known bool) {
	a := &b.Arguments
	low := func(i int) uint64 { return uint64(uint32(a[i])) }
	covers := func(axis int, items uint64) bool {
		grid := uint64(dispatch.Grid[axis])
		return items <= grid && grid-items < uint64(dispatch.Workgroup[axis])
	}
	switch b.Head.Value {
	case probe.BlitRect, probe.BlitRectAligned: // ..., {width, height, depth, bytes per item}
		return a[12] * a[13] * a[14] * a[15], covers(0, a[12]) && covers(1, a[13]) && covers(2, a[14])
	case probe.BlitFill, probe.BlitFillRect:
		if b.Head.Value == probe.BlitFill && a[0] != 0 && a[1] != 0 { // from 6.2: to, pattern, two sizes, end address
			return a[3] - a[0], a[3] > a[0]
		}
		// One of four pointers, to items of 1 to 8 bytes; then pattern, its items, origin, and the size.
		item := uint64(1) << max(0, slices.IndexFunc(a[:4], func(to uint64) bool { return to != 0 }))
		if b.Head.Value == probe.BlitFillRect {
			return a[7] * a[8] * item, covers(1, a[8])
		}
		return a[7] * low(5) * item, covers(0, a[7])
	case probe.BlitLinearAligned: // from, to, their origins, items, bytes per item
		return a[4] * low(5), covers(0, a[4])
	}
	const bytewise = 8
	switch {
	case a[4] == a[1]+a[2]-low(3): // from 6.3: from, to, bytes, remainder, end address
		return a[2], true
	case a[6] == a[1]+a[3]+a[4]-low(5): // 6.1: from, to, their origins, bytes, remainder, end address
		return a[4], true
	case low(5) == bytewise:
		return a[4], covers(0, a[4])
	}
	// Up to 6.0: from, to, their origins, dwords plus one, remainder.
	return 4*(a[4]-1) + low(5), low(5) < 4 && covers(0, a[4])
}
