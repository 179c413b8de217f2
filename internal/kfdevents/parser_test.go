package kfdevents

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	now = func() int64 { return 77 }
	m.Run()
}

var cases = []struct {
	name, text          string
	want                []Event
	unreadable, dropped int64
}{
	{name: "a prefetch evicts the queues",
		text: "5 100 -42 @7f0000000(200) 0->b3a1 b3a1:ffffffff 0\n9 110 -42 b3a1 0\n6 200 -42 @7f0000000(200) 0->b3a1 0 0\na 300 -42 b3a1 \x00\n",
		want: []Event{{100, 200, Migration, 2 << 20, "host to GPU, prefetch", 42}, {110, 300, Eviction, 0, "shared pages moved", 42}}},
	{name: "older drivers give no error and no letter",
		text: "5 100 -42 @10(1) b3a1->0 0:0 2\n6 200 -42 @10(1) b3a1->0 2\n9 210 -42 b3a1 1\na 300 -42 b3a1\n",
		want: []Event{{100, 200, Migration, 4096, "GPU to host, page fault on the host", 42}, {210, 300, Eviction, 0, "locked host memory moved", 42}}},
	{name: "a failed migration", text: "5 1 -42 @10(1) 0->1 0:0 9\n6 2 -42 @10(1) 0->1 9 -12\n",
		want: []Event{{1, 2, Migration, 0, "host to GPU, cause 9, failed", 42}}},
	{name: "interleaved faults", text: "7 1 -42 @a(1) W\n7 2 -42 @b(1) R\n7 3 -43 @a(1) R\n8 4 -42 @a(1) M\n8 5 -42 @b(1) U\n8 6 -43 @a(1) U\n",
		want: []Event{{1, 4, PageFault, 0, "write, page migrated", 42}, {2, 5, PageFault, 0, "read, page mapped", 42}, {3, 6, PageFault, 0, "read, page mapped", 43}}},
	{name: "a restore that is put off", text: "9 1 -42 1 2\na 2 -42 1 R\na 3 -42 1 \x00\n",
		want: []Event{{1, 3, Eviction, 0, "a GPU buffer moved", 42}}},
	{name: "a lost end spoils only its own pair", text: "9 1 -42 1 0\n9 5 -42 1 0\na 6 -42 1\n", unreadable: 1,
		want: []Event{{5, 6, Eviction, 0, "shared pages moved", 42}, {1, 0, Eviction, 0, "shared pages moved", 42}}},
	{name: "an unmap", text: "b 9 -42 @10(3) b3a1 2\n", want: []Event{{9, 9, Unmap, 3 * 4096, "memory freed", 42}}},
	{name: "events without times", text: "1 2a:my app\n2 8000000000000001:5\n3 1 job hang\n4 1 job hang\n3 2\n4 2\n",
		want: []Event{{77, 77, MemoryFault, 0, "in my app", 42}, {77, 77, Throttling, 0, "causes 0x8000000000000001", 0}, {77, 77, Reset, 0, "job hang", 0}, {77, 77, Reset, 0, "", 0}}},
	{name: "dropped lines", text: "e 5 -42 17\n", dropped: 17},
	{name: "ends alone", text: "6 2 -42 @10(1) 0->1 0 0\n8 4 -42 @a(1) M\na 3 -42 1\n4 1\n", unreadable: 4},
	{name: "nonsense", text: "\nhello\nff 1\n5 1 -42\nb 9 -42 @10(ffffffffffffff) 1 2\n1 2a:" + strings.Repeat("x", 500) + "\nb 9 -42", unreadable: 7},
}

func parse(text []byte, piece int) (events []Event, p Parser) {
	emit := func(e Event) { events = append(events, e) }
	for part := range slices.Chunk(text, piece) {
		p.Feed(part, emit)
	}
	p.Finish(emit)
	return events, p
}

func TestLines(t *testing.T) {
	for _, c := range cases {
		for _, piece := range []int{1, 8, 8192} {
			got, p := parse([]byte(c.text), piece)
			if !slices.Equal(got, c.want) || p.Unreadable != c.unreadable || p.Dropped != c.dropped {
				t.Errorf("%s, in pieces of %d: got %v, %d unreadable, %d dropped", c.name, piece, got, p.Unreadable, p.Dropped)
			}
		}
	}
}

func TestStartsWithoutEndsDoNotPileUp(t *testing.T) {
	var p Parser
	emitted := 0
	for page := range 1000 {
		p.Feed(fmt.Appendf(nil, "7 1 -42 @%x(1) W\n", page), func(Event) { emitted++ })
	}
	if emitted != 1000-mostOpen || p.Unreadable != int64(emitted) {
		t.Errorf("%d emitted, %d unreadable", emitted, p.Unreadable)
	}
}

func FuzzParser(f *testing.F) {
	for _, c := range cases {
		f.Add([]byte(c.text), uint8(7))
	}
	f.Fuzz(func(t *testing.T, text []byte, piece uint8) {
		whole, p := parse(text, len(text)+1)
		if split, q := parse(text, int(piece)+1); !slices.Equal(whole, split) || p.Unreadable != q.Unreadable {
			t.Errorf("whole: %v, in pieces: %v", whole, split)
		}
		for _, e := range whole {
			if e.Start <= 0 || e.End != 0 && e.End < e.Start || e.Bytes < 0 || e.Name == "" {
				t.Errorf("impossible event %v", e)
			}
		}
	})
}
