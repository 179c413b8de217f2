package cli

import (
	"path/filepath"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/formats/otf2"
	"github.com/roclens/roclens/internal/outfile"
)

func exportOTF2(set *outfile.Set, path string, inputs []analysis.Input) error {
	if filepath.Ext(path) != otf2.Extension {
		path = filepath.Join(path, "traces"+otf2.Extension) // as Score-P names it
	}
	return otf2.Write(set, path, inputs[0].Reader)
}
