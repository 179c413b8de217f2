package cli

import (
	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/formats/rocpd"
	"github.com/roclens/roclens/internal/formats/rocprofv3"
	"github.com/roclens/roclens/internal/outfile"
)

func exportRocpd(set *outfile.Set, path string, inputs []analysis.Input) error {
	return rocpd.Write(set, path, inputs[0].Reader, rocprofv3.Options{})
}
