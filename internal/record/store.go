package record

import (
	"io"
	"slices"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/trace"
)

// A seekFile is what a store needs of a file to give it a proper end after a failed write.
type seekFile interface {
	io.WriteSeeker
	Truncate(size int64) error
}

// A store writes the trace. If the disk fills up, recording goes on, so that
// the program is not held up and the summary is whole. The trace then ends with
// a count of what it lacks, in the place of its last few events.
type store struct {
	writer  *trace.Writer
	file    seekFile
	catalog *trace.Catalog // shared with other stores

	now mark
	// The latest places where the file was whole: safe has room for the ending before recent.
	safe, recent mark
	losses       []trace.Loss // since safe
	err          error
}

type mark struct{ bytes, events, losses int64 }

const endingRoom = 4096

func newStore(file seekFile, run trace.Run, catalog *trace.Catalog) (*store, error) {
	s := &store{file: file, catalog: catalog}
	s.writer = trace.NewWriter(s, run)
	s.Add(&trace.Batch{})
	s.safe, s.recent = s.now, s.now
	return s, s.err
}

// Write is for the trace.Writer.
func (s *store) Write(data []byte) (int, error) {
	n, err := s.file.Write(data)
	s.now.bytes += int64(n)
	return n, err
}

// Add writes a batch.
func (s *store) Add(batch *trace.Batch) {
	s.writer.Catalog = *s.catalog
	s.wrote(batch.Len()-len(batch.Losses), batch.Losses, s.writer.Write(batch))
}

func (s *store) wrote(events int, losses []trace.Loss, err error) {
	s.err = err
	s.now.events += int64(events)
	s.now.losses += int64(len(losses))
	s.losses = append(s.losses, losses...)
	if s.err == nil && s.now.bytes-s.recent.bytes >= endingRoom {
		s.losses = slices.Delete(s.losses, 0, int(s.recent.losses-s.safe.losses))
		s.safe, s.recent = s.recent, s.now
	}
}

// close returns the first write error, and then how many events the file lacks.
func (s *store) close(ending trace.Ending) (unwritten int64, err error) {
	s.writer.Catalog = *s.catalog
	if s.err = s.writer.Close(ending); s.err == nil {
		return 0, nil
	}
	unwritten = s.now.events - s.safe.events
	counts := map[string]int64{lossUnwritten: unwritten}
	for _, l := range s.losses {
		counts[l.Cause] += l.Count
	}
	// If this fails too, readers find the file cut short.
	if s.now.bytes, err = s.file.Seek(s.safe.bytes, io.SeekStart); err == nil {
		_ = trace.Conclude(s, analysis.LossList(counts), ending)
		_ = s.file.Truncate(s.now.bytes)
	}
	return unwritten, s.err
}
