// Package build makes traces from other traces, and from other tools' files.
package build

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/roclens/roclens/trace"
)

// A scratch is a trace in a temporary file that has no name, and so goes when this process does.
type scratch struct {
	*trace.Writer
	file *os.File
	out  *bufio.Writer
}

func newScratch(run trace.Run) (*scratch, error) {
	file, err := os.CreateTemp("", "roclens-")
	if err != nil {
		return nil, fmt.Errorf("making a temporary file (TMPDIR says where): %w", err)
	}
	out := bufio.NewWriterSize(file, 1<<14)
	return &scratch{trace.NewWriter(out, run), file, out}, os.Remove(file.Name())
}

// open ends the trace, and reads it. Without an ending it is left cut short.
func (s *scratch) open(ending *trace.Ending) (*trace.Reader, error) {
	err := s.Write(&trace.Batch{})
	if ending != nil {
		err = s.Close(*ending)
	}
	if err := cmp.Or(err, s.out.Flush()); err != nil {
		return nil, errors.Join(err, s.file.Close())
	}
	size, err := s.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	return trace.NewReader(s.file, size)
}
