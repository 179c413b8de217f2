package timeline

import (
	"sync"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/symbol"
	"github.com/roclens/roclens/trace"
)

const labelWidth = 60

// A spelling is a name as people read it.
type spelling struct{ full, short string }

// spellings demangles kernels' names when they are first needed, once for all ranks.
type spellings struct{ kernels sync.Map }

func (s *spellings) of(in *section, name uint32) spelling {
	text := in.names[name].text
	if in.class != kernelClass {
		return spelling{text, text}
	}
	known, found := s.kernels.Load(text)
	if !found {
		full := analysis.KernelName(trace.Kernel{Symbol: text})
		known, _ = s.kernels.LoadOrStore(text, spelling{full, symbol.Shorten(full, labelWidth)})
	}
	return known.(spelling)
}
