package perfetto

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"

	"github.com/roclens/roclens/trace"
)

// fields is a decoded message: each field's values, as numbers or as bytes.
type fields map[protowire.Number][]any

func parse(t rapid.TB, data []byte) fields {
	f := fields{}
	for len(data) > 0 {
		number, kind, tagSize := protowire.ConsumeTag(data)
		size := protowire.ConsumeFieldValue(number, kind, data[max(tagSize, 0):])
		if tagSize < 0 || size < 0 {
			t.Fatal("not a protocol buffer")
		}
		var value any
		switch data = data[tagSize:]; kind {
		case protowire.VarintType:
			value, _ = protowire.ConsumeVarint(data)
		case protowire.Fixed64Type:
			value, _ = protowire.ConsumeFixed64(data)
		default:
			value, _ = protowire.ConsumeBytes(data)
		}
		f[number], data = append(f[number], value), data[size:]
	}
	return f
}

func first[T any](f fields, number protowire.Number) (value T) {
	if len(f[number]) > 0 {
		value = f[number][0].(T)
	}
	return value
}

type slice struct {
	track, name string
	start, end  int64
}

// replay does what a viewer does: it keeps a stack for each track, whose times must not go back.
func replay(t rapid.TB, file []byte) (all []*slice, arrows map[*slice]*slice) {
	tracks, names := map[uint64]string{}, map[uint64]string{}
	stacks, times := map[uint64][]*slice{}, map[uint64]int64{}
	sources, arrows := map[any]*slice{}, map[*slice]*slice{}
	for _, data := range parse(t, file)[tracePacket] {
		packet := parse(t, data.([]byte))
		if d := parse(t, first[[]byte](packet, packetTrack)); len(d) > 0 {
			thread := parse(t, first[[]byte](d, trackThread))
			tracks[first[uint64](d, trackID)] = string(first[[]byte](d, trackName)) + string(first[[]byte](thread, descriptorThreadName))
		}
		for _, name := range parse(t, first[[]byte](packet, packetInternedData))[internedEventName] {
			f := parse(t, name.([]byte))
			names[first[uint64](f, internedID)] = string(first[[]byte](f, internedText))
		}
		event := parse(t, first[[]byte](packet, packetTrackEvent))
		if len(event) == 0 {
			continue
		}
		track, time := first[uint64](event, eventTrack), int64(first[uint64](packet, packetTimestamp))
		if _, defined := tracks[track]; !defined || time < times[track] {
			t.Fatalf("an event at %d on track %d, which is undefined or already at %d", time, track, times[track])
		}
		times[track] = time
		if stack := stacks[track]; first[uint64](event, eventType) == typeEnd {
			stack[len(stack)-1].end, stacks[track] = time, stack[:len(stack)-1]
			continue
		}
		s := &slice{track: tracks[track], name: names[first[uint64](event, eventNameID)], start: time}
		if all = append(all, s); first[uint64](event, eventType) == typeBegin {
			stacks[track] = append(stacks[track], s)
		}
		for _, id := range event[eventFlow] {
			sources[id] = s
		}
		for _, id := range event[eventFlowEnd] {
			arrows[s] = sources[id]
			delete(sources, id)
		}
	}
	if len(sources) > 0 {
		t.Fatalf("%d arrows lead nowhere", len(sources))
	}
	return all, arrows
}

func export(t rapid.TB, batch trace.Batch) ([]*slice, map[*slice]*slice) {
	var file, out bytes.Buffer
	w := trace.NewWriter(&file, trace.Run{})
	w.Catalog = trace.Catalog{Processes: []trace.Process{{PID: 10}}, Threads: []trace.Thread{{Process: 1, TID: 11, Name: "main"}},
		GPUs: []trace.GPU{{Number: 3}}, Kernels: []trace.Kernel{{Symbol: "_Z1kv"}}}
	err := cmp.Or(w.Write(&batch), w.Close(trace.Ending{}))
	r, openErr := trace.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err := cmp.Or(err, openErr, Export(&out, r)); err != nil {
		t.Fatal(err)
	}
	return replay(t, out.Bytes())
}

func kernel(start, end, correlation int64) trace.Dispatch {
	return trace.Dispatch{Kernel: 1, Work: trace.Work{Submit: 5, Start: start, End: end, Process: 1, GPU: 1, Stream: 2,
		Thread: 1, Call: "hipLaunchKernel", Correlation: correlation}}
}

func TestSlicesKeepTheirTimesHoweverTheyOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var batch trace.Batch
		var want []string
		for i := range rapid.IntRange(1, 30).Draw(t, "events") {
			start := rapid.Int64Range(10, 40).Draw(t, "start")
			end := start + rapid.Int64Range(0, 15).Draw(t, "length")
			if name := fmt.Sprint("range ", i); rapid.Bool().Draw(t, "is a range") {
				end *= rapid.SampledFrom([]int64{1, 1, 1, 0}).Draw(t, "closed")
				batch.Ranges = append(batch.Ranges, trace.Range{Start: start, End: end, Thread: 1, Name: name})
				want = append(want, fmt.Sprint(slice{"main 11 ranges", name, start, end}))
			} else {
				batch.Dispatches = append(batch.Dispatches, kernel(start, end, 0))
				want = append(want, fmt.Sprint(slice{"GPU 3 stream 2 kernels", "k()", start, end}))
			}
		}
		var got []string
		all, _ := export(t, batch)
		for _, s := range all {
			if s.name != "submit" {
				got = append(got, fmt.Sprint(*s))
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}

// Kernels on one real queue overlap by up to 600 ns.
func TestArrowsAndOverlappingKernels(t *testing.T) {
	noCall, unfinished := kernel(40000, 41000, 0), kernel(0, 0, 1)
	noCall.Call = ""
	all, arrows := export(t, trace.Batch{
		Calls:      []trace.Call{{Start: 100, End: 200, Thread: 1, Correlation: 1, Name: "first"}, {Start: 200, End: 300, Thread: 1, Correlation: 2, Name: "graph"}},
		Dispatches: []trace.Dispatch{kernel(10000, 20000, 1), kernel(19400, 30000, 2), kernel(29400, 35000, 2), noCall, unfinished},
	})
	var got []string
	for _, s := range all {
		if s.name == "k()" {
			got = append(got, fmt.Sprint(arrows[s].name, "→", s.start, "-", s.end))
		}
	}
	if want := "first→5-0 first→10000-20000 graph→19400-30000 graph→29400-35000 submit→40000-41000"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
