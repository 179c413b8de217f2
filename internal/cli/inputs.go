package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/formats/build"
	"github.com/roclens/roclens/internal/load"
	"github.com/roclens/roclens/internal/progress"
	"github.com/roclens/roclens/internal/report"
	"github.com/roclens/roclens/trace"
)

func openTraces(arguments []string) ([]analysis.Input, error) {
	return load.Traces(arguments, os.Stderr)
}

// merge makes one trace of them all.
func merge(inputs []analysis.Input) (merged analysis.Input, err error) {
	var readers []*trace.Reader
	for _, in := range inputs {
		readers, merged.Files = append(readers, in.Reader), append(merged.Files, in.Files...)
	}
	merged.Path = inputs[0].Path
	if analysis.IsJob(inputs) {
		merged.Reader, err = build.MergeRanks(readers)
	} else {
		merged.Reader, err = build.Merge(readers)
	}
	return merged, err
}

func showProgress(inputs []analysis.Input, label string, bytes int64) *progress.Meter {
	meter := progress.New(os.Stderr, label, bytes)
	for _, in := range inputs {
		in.OnRead = meter.Add
	}
	return meter
}

func readErrors(inputs []analysis.Input) (err error) {
	for _, in := range inputs {
		err = errors.Join(err, in.Err())
	}
	return err
}

// warnOfLosses goes with outputs that have no place for them.
func warnOfLosses(inputs []analysis.Input) {
	for _, l := range analysis.Summarize(inputs, 0).Losses() {
		fmt.Fprintln(os.Stderr, report.LossLine(l))
	}
}
