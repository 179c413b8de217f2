package record

import (
	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// The sizes of ncclDataType_t's values: int8, uint8, int32, uint32, int64, uint64, half, float, double, bfloat16.
// The later ones are all 8-bit floats.
var itemBytes = [...]int64{1, 1, 4, 4, 8, 8, 2, 4, 8, 2}

func (p *process) addCollective(call *trace.Call, r *probe.CollectiveRecord, ticks, number uint64) {
	bytes := int64(r.Items)
	if int(r.Head.Value) < len(itemBytes) {
		bytes *= itemBytes[r.Head.Value]
	}
	p.batch.Collectives = append(p.batch.Collectives, trace.Collective{
		Start: call.Start, End: call.End, Thread: call.Thread, Correlation: call.Correlation, Name: call.Name, Bytes: bytes,
		Communicator: p.number(handle{address: r.Communicator}, ticks, &p.handles.communicators),
		Rank:         int64(r.Rank), Ranks: int64(r.Ranks), Peer: int64(int32(r.Peer)),
		Stream: p.streamOf(&probe.Work{Time: ticks, Origin: probe.Origin{Call: r.Call, Caller: number}}),
	})
}
