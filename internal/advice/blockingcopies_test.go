package advice

import (
	"testing"
)

func TestBlockingCopies(t *testing.T) {
	call := map[bool]string{false: "Memcpy", true: "MemcpyAsync"}
	up := expectRepair(t, blockingCopies, func(p *hostProgram, repaired bool) {
		p.launch(10 * ms)
		p.upload(call[repaired], 1<<20)
		p.work("prepare", 8*ms)
	}, "19 uploads of 1.00 MiB", "hipMemcpyAsync")
	down := expectRepair(t, blockingCopies, func(p *hostProgram, repaired bool) {
		p.launch(10 * ms)
		p.readBack(call[repaired], 8)
		p.work("use", 8*ms)
	}, "readbacks")
	if up.Certainty != Estimate || down.Certainty != UpperBound {
		t.Errorf("uploads are an %v, readbacks an %v", up.Certainty, down.Certainty)
	}
	looped(func(p *hostProgram) { p.launch(10 * ms); p.readBack("Memcpy", 8) }).lacks(t, blockingCopies, "the next kernel follows at once")
}
