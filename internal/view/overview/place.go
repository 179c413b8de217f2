package overview

import (
	"fmt"
	"path/filepath"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/trace"
)

// A Place is a stretch of the timeline, and what is known of its track's headings.
type Place struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Owner is how the outer heading begins: with the rank, or the file if there are several.
	Owner string `json:"owner"`
	// GPU is the inner heading, and TID the number in that of a thread. Each may be zero.
	GPU string `json:"gpu"`
	TID int64  `json:"tid"`
}

func (o *Overview) place(input int, gpu trace.GPUID, start, end int64) Place {
	place := Place{From: start - o.origin, To: end - o.origin, Owner: o.owners[input]}
	if gpu != 0 {
		place.GPU = analysis.GPUName(&o.inputs[input].Catalog, gpu)
	}
	return place
}

// ownersOf has a Place's Owner for each trace.
func ownersOf(inputs []analysis.Input) []string {
	owners := make([]string, len(inputs))
	if len(inputs) == 1 {
		return owners
	}
	for i, in := range inputs {
		if rank, single := analysis.RankOf(in); single {
			owners[i] = fmt.Sprint("rank ", rank, " · ")
		} else {
			owners[i] = filepath.Base(in.Path) + " · "
		}
	}
	return owners
}
