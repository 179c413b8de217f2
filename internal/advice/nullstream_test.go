package advice

import (
	"testing"

	"github.com/roclens/roclens/trace"
)

func TestNullStream(t *testing.T) {
	inTurn := func(workgroups int64, streams ...int64) *hostProgram {
		return looped(func(p *hostProgram) {
			for _, p.stream = range streams {
				p.launch(ms).GridX = 256 * workgroups
			}
		})
	}
	if f := inTurn(32, 1, 0).only(t, nullStream, "hipStreamNonBlocking"); f.Gain < 18*ms || f.Gain > 20*ms {
		t.Errorf("half of the 40 ms could overlap: %+v", f)
	}
	inTurn(32, 1, 2).lacks(t, nullStream, "the null stream is not used")
	inTurn(32, 0, 0).lacks(t, nullStream, "one thread's kernels are meant to be in order")
	inTurn(4096, 1, 0).lacks(t, nullStream, "each kernel fills the GPU")

	p := inTurn(32, 1, 0)
	p.Syncs = []trace.Sync{{Time: t0, Thread: 1, Kind: trace.StreamWait, Stream: 1, Recorded: t0}}
	p.lacks(t, nullStream, "events order the streams")
	p = inTurn(32, 1, 0)
	p.Run.Origin = "PyTorch's JSON"
	p.lacks(t, nullStream, "stream 0 is only a queue's number")
}

func TestCopiesOnTheNullStream(t *testing.T) {
	f := looped(func(p *hostProgram) {
		p.stream = 0
		p.launch(3 * ms)
		p.readBack("MemcpyAsync", 10_000_000)
	}).only(t, nullStream, "Copies and kernels")
	if f.Gain < 19*ms || f.Gain > 21*ms {
		t.Errorf("the copies' 20 ms could be hidden: %+v", f)
	}
}
