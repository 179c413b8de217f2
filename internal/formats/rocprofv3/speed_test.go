package rocprofv3_test

import (
	"io"
	"testing"

	"github.com/roclens/roclens/internal/formats/rocprofv3"
	"github.com/roclens/roclens/trace"
)

// million has that many events: calls, kernels, or three calls for each kernel.
func million(calls, kernels int) *trace.Reader {
	const batches = 125
	var all []trace.Batch
	now, correlation := int64(1e14), int64(0)
	for range batches {
		var batch trace.Batch
		for range 1e6 / batches / (calls + kernels) {
			for _, name := range []string{"hipLaunchKernel", "hipGetDevice", "hipGetLastError"}[:calls] {
				now, correlation = now+300+now%97, correlation+1
				batch.Calls = append(batch.Calls, trace.Call{Start: now, End: now + 200, Thread: 2, Correlation: correlation, Name: name})
			}
			for range kernels {
				now += 900
				batch.Dispatches = append(batch.Dispatches, trace.Dispatch{Work: work(now+5000, now+5800, correlation), Kernel: 1,
					GridX: 1 << 20, GridY: 1, GridZ: 1, WorkgroupX: 256, WorkgroupY: 1, WorkgroupZ: 1})
				batch.Dispatches[len(batch.Dispatches)-1].Submit = now
			}
		}
		all = append(all, batch)
	}
	return traceOf(catalog, all...)
}

func forEachMix(b *testing.B, run func(*testing.B, *trace.Reader)) {
	b.Run("calls", func(b *testing.B) { run(b, million(2, 0)) })
	b.Run("kernels", func(b *testing.B) { run(b, million(0, 1)) })
	b.Run("mixed", func(b *testing.B) { run(b, million(3, 1)) })
}

func BenchmarkWriteCSV(b *testing.B) {
	forEachMix(b, func(b *testing.B, r *trace.Reader) {
		for b.Loop() {
			must(0, rocprofv3.WriteCSV(func(string) (io.Writer, error) { return io.Discard, nil }, r, rocprofv3.Options{Stats: true}))
		}
	})
}

func BenchmarkWriteJSON(b *testing.B) {
	forEachMix(b, func(b *testing.B, r *trace.Reader) {
		for b.Loop() {
			must(0, rocprofv3.WriteJSON(io.Discard, r, rocprofv3.Options{Stats: true}))
		}
	})
}

func benchmarkImport(b *testing.B, input files) {
	folder, size := input.save(b), 0
	for name, content := range input {
		size += len(content)
		delete(input, name)
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		open(b, folder)
	}
}

func BenchmarkImportCSV(b *testing.B) {
	forEachMix(b, func(b *testing.B, r *trace.Reader) { benchmarkImport(b, csvOf(r, rocprofv3.Options{})) })
}

func BenchmarkImportJSON(b *testing.B) {
	forEachMix(b, func(b *testing.B, r *trace.Reader) { benchmarkImport(b, files{"x": jsonOf(r, rocprofv3.Options{})}) })
}
