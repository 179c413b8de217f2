package rocprofv3

import (
	"cmp"

	"github.com/roclens/roclens/internal/formats/build"
	"github.com/roclens/roclens/trace"
)

// ForTimeline applies the choices of kernels' names, and of rows by queue, for the formats that take no Options.
func ForTimeline(r *trace.Reader, o Options, byQueue bool) (*trace.Reader, error) {
	if !o.Mangled && !o.Truncate && !o.Rename && !byQueue {
		return r, nil
	}
	type labelled struct {
		id    trace.KernelID
		label string
	}
	namer, ids := NewNamer(r, o), map[labelled]trace.KernelID{}
	return build.Rewrite(r, func(c *trace.Catalog, b *trace.Batch) {
		for i := range b.Dispatches {
			d := &b.Dispatches[i]
			key := labelled{d.Kernel, cmp.Or(namer.Renamed(d.Kernel, d.Ranges), namer.Formatted(d.Kernel))}
			if ids[key] == 0 {
				k := r.Kernel(d.Kernel)
				k.Label = key.label
				c.Kernels = append(c.Kernels, k)
				ids[key] = trace.KernelID(len(c.Kernels))
			}
			if d.Kernel = ids[key]; byQueue {
				d.Stream = trace.NoStream
			}
		}
	})
}
