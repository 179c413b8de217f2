package advice

import (
	"testing"

	"github.com/roclens/roclens/trace"
)

func TestPageableCopiesBlock(t *testing.T) {
	memory := map[bool]trace.HostMemory{false: trace.Pageable, true: trace.Pinned}
	expectRepair(t, pageableCopies, func(p *hostProgram, repaired bool) {
		p.launch(10 * ms)
		p.transfer("MemcpyAsync", 1, 0, 1<<16, memory[repaired])
		p.work("prepare", 8*ms)
	}, "async copies block", "hipHostMalloc")
}

func TestPageableCopiesAreSlower(t *testing.T) {
	step := func(memory trace.HostMemory, withPinned bool) func(*hostProgram) {
		return func(p *hostProgram) {
			if p.launch(ms); withPinned {
				p.readBack("MemcpyAsync", 1<<20)
			}
			p.transfer("Memcpy", 1, 0, 10_000_000, memory)
		}
	}
	if f := looped(step(trace.Pageable, true)).only(t, pageableCopies, "slower than pinned"); f.Gain < 19*ms || f.Gain > 20*ms || f.Certainty != Estimate {
		t.Errorf("pinning saves 1 ms of each copy's 2: %+v", f)
	}
	if f := looped(step(trace.Pageable, false)).only(t, pageableCopies); f.Gain/ms != 40 || f.Certainty != UpperBound {
		t.Errorf("with nothing to compare, the copies' time is a bound: %+v", f)
	}
	looped(step(0, false)).lacks(t, pageableCopies, "the kind of memory is not known")
}
