package timeline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/trace"
)

// A shape is a rank that launches kernels from threads, each inside a range.
type shape struct {
	launches, threads int
	uniqueNames       bool
}

func (s shape) encode() []byte {
	var file bytes.Buffer
	w, random := trace.NewWriter(&file, trace.Run{Start: t0}), rand.New(rand.NewPCG(1, 1))
	w.Catalog = catalog(s.threads)
	var b trace.Batch
	now := int64(t0)
	for i := range s.launches {
		now += 4000 + random.Int64N(2000)
		thread, correlation, name := trace.ThreadID(1+i%s.threads), int64(1+i/s.threads), "step"
		if s.uniqueNames {
			name = fmt.Sprint("step ", i)
		}
		b.Ranges = append(b.Ranges, trace.Range{Start: now, End: now + 3000, Thread: thread, Name: name})
		b.Calls = append(b.Calls, trace.Call{Start: now + 100, End: now + 1000 + random.Int64N(1000), Thread: thread, Correlation: correlation, Name: "hipLaunchKernel"})
		b.Dispatches = append(b.Dispatches, trace.Dispatch{Kernel: trace.KernelID(1 + i%2), Work: trace.Work{Submit: now + 500, Start: now + 9000,
			End: now + 11_000 + random.Int64N(1000), Process: 1, GPU: 1, Stream: int64(thread % 8), Thread: thread, Correlation: correlation}})
		if len(b.Calls) == 4096 || i == s.launches-1 {
			_ = w.Write(&b) // Close returns the same error
			b.Reset()
		}
	}
	return must(&file, w.Close(trace.Ending{End: now})).Bytes()
}

// BenchmarkTimeline has six million events in each shape.
func BenchmarkTimeline(b *testing.B) {
	const launches = 1 << 21
	for _, c := range []struct {
		name  string
		ranks int
		shape
	}{
		{"plain", 1, shape{launches, 8, false}},
		{"threads", 1, shape{launches, 1000, false}},
		{"ranks", 512, shape{launches / 512, 2, false}},
		{"names", 1, shape{launches, 8, true}},
	} {
		b.Run(c.name, func(b *testing.B) {
			data := c.encode()
			var inputs []analysis.Input
			for range c.ranks {
				inputs = append(inputs, inputOf(data))
			}
			b.Run("index", func(b *testing.B) {
				for b.Loop() {
					indexed(b, memoryBytes, inputs...).Layout()
				}
			})
			benchmarkQuestions(b, indexed(b, memoryBytes, inputs...))
		})
	}
}

func benchmarkQuestions(b *testing.B, line *Timeline) {
	ids, middle := allIDs(line), float64(line.duration/2)
	ids = ids[:min(len(ids), 40)]
	for zoom := 1; zoom < 1e5; zoom *= 8 {
		b.Run(fmt.Sprint("view/zoom=", zoom), func(b *testing.B) {
			request := ViewRequest{Span{middle - middle/float64(zoom), middle + middle/float64(zoom)}, 1600, ids}
			for b.Loop() {
				must(json.Marshal(must(line.View(b.Context(), request))))
				must(line.Arrows(b.Context(), request))
			}
		})
	}
	b.Run("details", func(b *testing.B) {
		for b.Loop() {
			must(line.Details(b.Context(), DetailsRequest{Ref{ids[1], 0, middle}, 1e6}))
		}
	})
	b.Run("search", func(b *testing.B) {
		for b.Loop() {
			must(line.Search(b.Context(), SearchRequest{Text: "step 12", After: Ref{Time: middle}}))
		}
	})
}
