package trace

import (
	"bytes"
	"testing"
)

func TestPrefetchedIsInOrderAndCountsDamage(t *testing.T) {
	const blocks = 2*longReading + 1
	var file bytes.Buffer
	w := NewWriter(&file, Run{})
	for start := int64(blocks); start > 0; start-- {
		_ = w.Write(&Batch{Calls: []Call{{Start: start, End: start + 1}}}) // Close has its error
	}
	file.Bytes()[file.Len()-1] ^= 1 // in the earliest
	if err := w.Close(Ending{}); err != nil {
		t.Fatal(err)
	}
	r, err := NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	for range Prefetched[Call](r, Always) {
		break // which must not disturb the next reading
	}
	next := int64(2)
	for calls, horizon := range Prefetched[Call](r, Always) {
		for _, c := range calls {
			if c.Start != next || horizon <= c.Start {
				t.Fatalf("got %+v before %d, want the call at %d", c, horizon, next)
			}
			next++
		}
	}
	if losses := r.Losses(); next != blocks+1 || len(losses) != 1 || losses[0].Count != 1 {
		t.Errorf("read up to %d of %d, with losses %v", next-1, blocks, losses)
	}
}
