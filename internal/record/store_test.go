package record

import (
	"bytes"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/roclens/roclens/trace"
)

// A disk is a file that cannot grow past its room.
type disk struct {
	data     []byte
	at, room int
}

func (d *disk) Write(data []byte) (int, error) {
	n := min(len(data), d.room-d.at)
	d.data = append(d.data, make([]byte, max(0, d.at+n-len(d.data)))...)
	if d.at += copy(d.data[d.at:], data[:n]); n < len(data) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func (d *disk) Seek(offset int64, _ int) (int64, error) {
	d.at = int(offset)
	return offset, nil
}

func (d *disk) Truncate(size int64) error {
	d.data = d.data[:size]
	return nil
}

func TestKeptAndLostAddUpOnAFullDisk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := &disk{room: rapid.IntRange(1000, 40000).Draw(t, "room")}
		s, _ := newStore(file, trace.Run{}, &trace.Catalog{})
		var made, batches int64
		for _, size := range rapid.SliceOfN(rapid.IntRange(0, 2000), 1, 30).Draw(t, "batches") {
			batch := trace.Batch{Losses: []trace.Loss{{Cause: lossStamps, Count: 1}}}
			for range size {
				made++
				batch.Calls = append(batch.Calls, trace.Call{Start: made * made * made % 999983, End: 1})
			}
			batches++
			s.Add(&batch)
		}
		unwritten, _ := s.close(trace.Ending{ExitCode: 4})

		r, err := trace.NewReader(bytes.NewReader(file.data), int64(len(file.data)))
		if err != nil || r.Ending == nil {
			t.Fatalf("the trace has no ending: %v", err)
		}
		counts := map[string]int64{}
		for calls := range trace.Events[trace.Call](r, trace.Always) {
			counts["kept"] += int64(len(calls))
		}
		for _, l := range r.Losses() {
			counts[l.Cause] += l.Count
		}
		if counts["kept"]+unwritten != made || counts[lossUnwritten] != unwritten || counts[lossStamps] != batches {
			t.Fatalf("made %d in %d batches, of which %d are unwritten; the trace has %v", made, batches, unwritten, counts)
		}
	})
}
