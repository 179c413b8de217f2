package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/progress"
	"github.com/roclens/roclens/internal/report"
	"github.com/roclens/roclens/trace"
)

// openTraces opens files, and the .rlens files in folders. They stay open until we exit.
func openTraces(arguments []string) (inputs []analysis.Input, err error) {
	var seen []os.FileInfo
	for _, argument := range arguments {
		paths, err := tracesAt(argument)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			in, info, err := openTrace(path)
			if err != nil {
				return nil, err
			}
			// A trace that is named twice must not count twice.
			if !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
				inputs, seen = append(inputs, in), append(seen, info)
			}
		}
	}
	return inputs, nil
}

func tracesAt(path string) (paths []string, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case info.Mode().IsRegular():
		return []string{path}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a pipe or a device: save the trace as a file first", path)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".rlens") && !strings.HasPrefix(name, ".") && !entry.IsDir() {
			paths = append(paths, filepath.Join(path, name))
		}
	}
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s holds no .rlens files", path)
	}
	return paths, err
}

func openTrace(path string) (analysis.Input, os.FileInfo, error) {
	file, err := os.Open(path)
	if err != nil {
		return analysis.Input{}, nil, err
	}
	return readTrace(file)
}

func readTrace(file *os.File) (analysis.Input, os.FileInfo, error) {
	info, err := file.Stat()
	if err != nil {
		return analysis.Input{}, nil, err
	}
	reader, err := trace.NewReader(file, info.Size())
	if err != nil {
		err = fmt.Errorf("%s: %w", file.Name(), err)
	}
	return analysis.Input{Path: file.Name(), Reader: reader}, info, err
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
