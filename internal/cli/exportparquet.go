package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/formats/parquet"
	"github.com/roclens/roclens/internal/outfile"
)

func exportParquet(set *outfile.Set, path string, inputs []analysis.Input) error {
	if filepath.Ext(path) != parquet.Extension {
		return parquet.WriteAll(set, path, inputs)
	}
	dispatches, err := analysis.FindTable("dispatches")
	if err != nil {
		return err
	}
	return allToFile(func(w io.Writer, inputs []analysis.Input) error {
		fmt.Fprintf(os.Stderr, "A Parquet file holds one table, so %s gets only the dispatches. Name a folder with -o to get all the tables.\n", path)
		return parquet.Write(w, dispatches.Table(inputs))
	})(set, path, inputs)
}
