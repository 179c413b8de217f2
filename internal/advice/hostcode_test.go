package advice

import (
	"fmt"
	"testing"
)

func TestHostCode(t *testing.T) {
	own := map[bool]int64{false: 30 * ms, true: 10 * ms}
	expectRepair(t, hostCode, func(p *hostProgram, repaired bool) {
		p.launch(10*ms + callTime)
		p.work(fmt.Sprint("load batch ", len(p.Ranges)), own[repaired])
	}, "in the range load batch 0", "19 times")
	looped(func(p *hostProgram) { p.launch(ms); p.work("", 5*ms) }).only(t, hostCode, "before it called hipLaunchKernel for work")
}

func TestHostCodeLeavesOutOneLongDelay(t *testing.T) {
	looped(func(p *hostProgram) {
		p.readBack("MemcpyAsync", 8)
		p.wait("StreamSynchronize")
		if p.work("", 110*us); len(p.Dispatches) == 1 {
			p.work("", 900*ms)
		}
		p.launch(10 * ms)
	}).lacks(t, hostCode, "only the first step is slow")
}
