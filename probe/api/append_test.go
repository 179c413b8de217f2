package api

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"
)

// junk is what a caller may leave above a 32-bit argument.
const junk = 0xdeadbeef << 32

var calls = []struct {
	function       string
	words, outputs []uint64
	texts          [][]byte
	returned       uint64
	want           string
}{
	{function: "hipDeviceSynchronize"},
	{function: "hipSetDevice", words: []uint64{junk | math.MaxUint32}, want: "deviceId=-1"},
	{function: "hipMemsetD8", words: []uint64{0x10, junk | 0x1ff, math.MaxUint64}, want: "dest=0x10, value=255, count=18446744073709551615"},
	{function: "hipMalloc", words: []uint64{0x7ffd10, 4096}, outputs: []uint64{0x7f0000}, want: "ptr=0x7ffd10->0x7f0000, size=4096"},
	{function: "hipMalloc", words: []uint64{0x7ffd10, 4096}, want: "ptr=0x7ffd10, size=4096"},
	{function: "hipMalloc", words: []uint64{0x7ffd10}, want: "ptr=0x7ffd10, size=?"},
	{function: "hipMemGetInfo", words: []uint64{0, 0x20}, outputs: []uint64{1, 2}, want: "free=0x0, total=0x20->2"},
	{function: "hipEventElapsedTime", words: []uint64{1, 2, 3}, outputs: []uint64{junk | uint64(math.Float32bits(0.1))}, want: "ms=0x1->0.1, start=0x2, stop=0x3"},
	{function: "hipTexRefSetMipmapLevelBias", words: []uint64{1, 6: uint64(math.Float32bits(-2.5))}, want: "texRef=0x1, bias=-2.5"},
	{function: "hipMemcpyAsync", words: []uint64{0x7f3a5c000000, 0x55d0c8a012a0, 1 << 20, junk | 1, 0x55d0c8b00000},
		want: "dst=0x7f3a5c000000, src=0x55d0c8a012a0, sizeBytes=1048576, kind=hipMemcpyHostToDevice, stream=0x55d0c8b00000"},
	{function: "hipMemcpy", words: []uint64{1, 2, 3, 99}, want: "dst=0x1, src=0x2, sizeBytes=3, kind=99"},
	{function: "hipLaunchKernel", words: []uint64{0x401000, 2<<32 | 1024, junk | 3, 1<<32 | 256, 1, 0x7ffd00001000, 8: 64, 0},
		want: "function_address=0x401000, numBlocks={1024,2,3}, dimBlocks={256,1,1}, args=0x7ffd00001000, sharedMemBytes=64, stream=0x0"},
	{function: "hipMalloc3D", words: []uint64{1, 8: 4, 5}, want: "pitchedDevPtr=0x1, extent={4,5,?}"},
	{function: "hipModuleGetFunction", words: []uint64{1, 2, 3}, texts: [][]byte{[]byte("a\"\n\xffé")}, want: `function=0x1, module=0x2, kname="a\"\n\xffé"`},
	{function: "hipModuleLoad", words: []uint64{1, 2}, want: "module=0x1, fname=0x2"},
	{function: "hsa_code_object_get_symbol_from_name", words: []uint64{1, 0, 3, 4}, texts: [][]byte{nil, []byte("k")},
		want: `code_object=0x1, module_name=0x0, symbol_name="k", symbol=0x4`},
	{function: "hsa_agent_get_info", words: []uint64{1, 0xa002, 2}, want: "agent=0x1, attribute=HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, value=0x2"},
	{function: "hsa_amd_profiling_async_copy_enable", words: []uint64{0x100}, want: "enable=false"},
	{function: "hsa_signal_load_relaxed", words: []uint64{0xab}, returned: math.MaxUint64, want: "signal=0xab, return=-1"},
	{function: "ncclCommInitRank", words: []uint64{1, 8, 7, 23: 0}, want: "comm=0x1, nranks=8, commId={...}, rank=7"},
	{function: "rocshmem_my_pe", returned: junk | 3, want: "return=3"},
}

func TestAppend(t *testing.T) {
	for _, c := range calls {
		f, roomy := find(t, c.function), make([]byte, 0, 1024)
		for _, out := range [][]byte{nil, roomy} {
			if got := string(f.Append(out, c.words, c.outputs, c.texts, c.returned)); got != c.want {
				t.Errorf("%s:\n got %s\nwant %s", c.function, got, c.want)
			}
		}
		if n := testing.AllocsPerRun(10, func() { f.Append(roomy, c.words, c.outputs, c.texts, c.returned) }); n != 0 {
			t.Errorf("%s: %v allocations", c.function, n)
		}
	}
}

func TestHexOfEveryLength(t *testing.T) {
	for shift := range 65 {
		for _, value := range []uint64{0xfedcba9876543210 >> shift, math.MaxUint64 >> shift} {
			if got, want := string(appendHex(make([]byte, 0, 18), value)), "0x"+strconv.FormatUint(value, 16); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func FuzzAppend(f *testing.F) {
	for i := range 10 {
		f.Add(uint16(i*100), slices.Repeat([]byte{0xff}, i*24), uint8(i), []byte("a\x00\xff"), uint8(i))
	}
	f.Fuzz(func(t *testing.T, first uint16, frame []byte, outputs uint8, text []byte, texts uint8) {
		var words []uint64
		for ; len(frame) >= 8; frame = frame[8:] {
			words = append(words, binary.LittleEndian.Uint64(frame))
		}
		for i := range 100 {
			function := &Functions()[(int(first)+i)%len(Functions())]
			out := function.Append(make([]byte, 0, outputs), words, words[:min(len(words), int(outputs%8))], slices.Repeat([][]byte{text}, int(texts%6)), uint64(first))
			if !utf8.Valid(out) || slices.Contains(out, '\n') {
				t.Errorf("%s gave %q", function.Symbol, out)
			}
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	for _, c := range calls {
		if c.function != "hipMemcpyAsync" && c.function != "hipLaunchKernel" {
			continue
		}
		b.Run(c.function, func(b *testing.B) {
			f, out := find(b, c.function), make([]byte, 0, 1024)
			for b.Loop() {
				f.Append(out, c.words, c.outputs, c.texts, c.returned)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(f.Signature().Parameters)), "ns/argument")
		})
	}
}
