package advice

import (
	"testing"
)

func TestTinyCopies(t *testing.T) {
	for _, call := range []string{"Memcpy", "MemcpyAsync"} {
		expectRepair(t, tinyCopies, func(p *hostProgram, repaired bool) {
			if repaired {
				p.upload(call, 500*64)
			} else {
				for range 500 {
					p.upload(call, 64)
				}
			}
			p.launch(50 * us)
			p.call("Memset", p.gpuFree)
		}, "9,980 copies of 64 B")
	}
	looped(func(p *hostProgram) {
		for range 10 {
			p.upload("MemcpyAsync", 64)
			p.launch(10 * us)
		}
	}).lacks(t, tinyCopies, "kernels come between them")
}

func TestTinyCopiesDoNotClaimTheHostsOwnCode(t *testing.T) {
	looped(func(p *hostProgram) {
		for range 10 {
			p.work("produce", 2*ms)
			p.upload("MemcpyAsync", 64)
		}
	}).lacks(t, tinyCopies, "joining them would win under 1%")
}
