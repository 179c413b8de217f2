package build

import (
	"fmt"
	"testing"

	"github.com/roclens/roclens/trace"
)

func TestMergeRanksKeepsHostsApart(t *testing.T) {
	// Every rank has pid 7, and is shown one GPU, which it calls 0. The first two share theirs.
	var readers []*trace.Reader
	for rank, place := range [][2]string{{"a", "01"}, {"a", "01"}, {"a", "02"}, {"b", "01"}} {
		b := New("")
		b.Catalog.Run = trace.Run{Rank: int64(rank), Ranks: 4, Host: place[0]}
		*b.Dispatch() = trace.Dispatch{Work: trace.Work{Start: 10, End: 20, Process: b.Process(7), Thread: b.Thread(b.Process(7), 7), GPU: b.GPU(0)}}
		b.Catalog.GPUs[0].PCIAddress = place[1]
		b.Catalog.Processes[0] = trace.Process{PID: 7, Name: "app", Rank: int64(rank), Ranks: 4, Placement: trace.Placement{Host: place[0]}}
		r, err := b.Finish()
		if err != nil {
			t.Fatal(err)
		}
		readers = append(readers, r)
	}
	merged, err := MergeRanks(readers)
	if err != nil {
		t.Fatal(err)
	}
	NameRanks(&merged.Catalog)
	got := fmt.Sprintln(len(merged.GPUs), "GPUs")
	for w := range trace.AllWork(merged) {
		got += fmt.Sprintln(merged.Process(w.Process).Name, merged.Process(w.Process).PID, merged.Thread(w.Thread).TID, merged.GPU(w.GPU).Number)
	}
	const want = `3 GPUs
app (rank 0 on a) 7 7 0
app (rank 1 on a) 8000000 8000000 0
app (rank 2 on a) 8000001 8000001 1
app (rank 3 on b) 8000002 8000002 100
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
