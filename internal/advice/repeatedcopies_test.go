package advice

import (
	"fmt"
	"testing"
)

func TestRepeatedCopies(t *testing.T) {
	const bytes = 32 << 20
	upload := func(p *hostProgram, source int) {
		p.upload("MemcpyAsync", bytes)
		p.Calls[len(p.Calls)-1].Arguments = fmt.Sprintf("dst=0x1000, src=%#x, sizeBytes=%d", source, bytes)
	}
	same := expectRepair(t, repeatedCopies, func(p *hostProgram, repaired bool) {
		if !repaired {
			upload(p, 0x2000)
		}
		p.launch(ms)
	}, "same buffer", "Contents are not recorded")
	unsure := looped(func(p *hostProgram) { p.upload("MemcpyAsync", bytes); p.launch(ms) }).only(t, repeatedCopies, "--arguments")
	if same.Certainty != Estimate || unsure.Certainty != UpperBound {
		t.Errorf("with addresses it is an %v, without an %v", same.Certainty, unsure.Certainty)
	}
	for why, before := range map[string]func(*hostProgram){
		"other addresses":  func(p *hostProgram) { upload(p, 0x2000+len(p.Calls)*bytes) },
		"time to refill":   func(p *hostProgram) { p.work("fill", 2*ms); upload(p, 0x2000) },
		"a large readback": func(p *hostProgram) { p.readBack("MemcpyAsync", bytes); p.upload("MemcpyAsync", bytes) },
		"read into the source": func(p *hostProgram) {
			p.readBack("MemcpyAsync", bytes)
			p.Calls[len(p.Calls)-1].Arguments = "dst=0x2000, src=0x1000"
			upload(p, 0x2000)
		},
	} {
		looped(func(p *hostProgram) { before(p); p.launch(ms) }).lacks(t, repeatedCopies, why)
	}
}
