package perfetto

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/roclens/roclens/trace"
)

func TestProtocDecodesIt(t *testing.T) {
	long := strings.Repeat("f<a, b>(", 900)
	var out bytes.Buffer
	err := exportTo(t, &out, trace.Batch{
		Calls:       []trace.Call{{Start: 4, End: 6, Thread: 1, Correlation: 1, Name: "hipLaunchKernel"}},
		Ranges:      []trace.Range{{Start: 1, End: 50, Thread: 1, Name: long}},
		Dispatches:  []trace.Dispatch{kernel(1234, 5678, 1)},
		Copies:      []trace.Copy{{Work: kernel(30, 40, 0).Work, Bytes: 64, Destination: 1}},
		Allocations: []trace.Allocation{{Start: 2, End: 60, Process: 1, Address: -4096, Bytes: 64}},
		Samples:     []trace.Sample{{Time: 3, GPU: 1, Metric: "power_microwatts", Value: 7}},
	})
	if err != nil {
		t.Fatal(err)
	}
	protoc := exec.Command("protoc", "--decode_raw")
	protoc.Stdin = &out
	text, err := protoc.CombinedOutput()
	if err != nil {
		t.Fatalf("protoc: %v\n%s", err, text)
	}
	// Each packet is field 1, and has its time in field 8.
	for _, want := range []string{"\n  8: 1234\n", "\n  8: 5678\n", `"hipLaunchKernel"`, `"GPU 3 power_microwatts"`, `"` + long + `"`} {
		if !bytes.Contains(text, []byte(want)) {
			t.Errorf("protoc did not find %.40q", want)
		}
	}
}
