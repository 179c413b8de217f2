package advice

import (
	"testing"
)

func TestNeedlessSync(t *testing.T) {
	step := func(kernel, own int64) func(*hostProgram, bool) {
		return func(p *hostProgram, repaired bool) {
			if p.launch(kernel); !repaired {
				p.wait("DeviceSynchronize")
			}
			p.work("prepare", own)
		}
	}
	expectRepair(t, needlessSync, step(10*ms, 8*ms), "nothing read back", "hipDeviceSynchronize")

	// Where the host is the slower, only the time that it was kept can be won. The rest is its own code's.
	found := looped(func(p *hostProgram) { step(2*ms, 8*ms)(p, false) }).advice(t)
	gains := map[string]int64{}
	for _, f := range found {
		gains[f.Rule] = (f.Gain + 10*ms) / (19 * ms)
	}
	if len(gains) != 2 || gains[needlessSync.ID] != 2 || gains[hostCode.ID] != 6 {
		t.Errorf("ms for each step: %v", gains)
	}
}

func TestWaitForMoreThanTheCopy(t *testing.T) {
	expectRepair(t, needlessSync, func(p *hostProgram, repaired bool) {
		p.readBack("MemcpyAsync", 1<<20)
		arrived := p.gpuFree
		if p.launch(10 * ms); repaired {
			p.call("EventSynchronize", arrived+wakeLatency)
		} else {
			p.wait("DeviceSynchronize")
		}
		p.work("use", 8*ms)
	}, "more than the copy", "hipEventSynchronize")
}

func TestNeededWaits(t *testing.T) {
	for why, between := range map[string]func(*hostProgram){
		"for a readback":        func(p *hostProgram) { p.readBack("MemcpyAsync", 1<<20); p.wait("StreamSynchronize") },
		"before a blocking one": func(p *hostProgram) { p.wait("DeviceSynchronize"); p.readBack("Memcpy", 1<<20) },
		"for a measurement":     func(p *hostProgram) { p.wait("EventSynchronize"); p.call("EventElapsedTime", 0) },
	} {
		looped(func(p *hostProgram) { p.launch(10 * ms); between(p); p.work("use", 8*ms) }).lacks(t, needlessSync, why)
	}
}

func TestAdviceUsesTheTracesOwnAPI(t *testing.T) {
	step := func(p *hostProgram) { p.api = "cuda"; p.launch(10 * ms); p.wait("DeviceSynchronize"); p.work("", 8*ms) }
	p := looped(step)
	p.only(t, needlessSync, "cudaDeviceSynchronize", "cudaStreamWaitEvent")
	p.Run.Origin = "PyTorch's JSON"
	p.only(t, needlessSync, "torch.cuda.synchronize()")
}
