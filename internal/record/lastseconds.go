package record

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/roclens/roclens/internal/boottime"
	"github.com/roclens/roclens/internal/outfile"
	"github.com/roclens/roclens/trace"
)

// lastSeconds is the flight recorder: it keeps the latest events in memory, compressed.
type lastSeconds struct {
	span    time.Duration
	room    int64
	encoder *trace.Writer

	kept  []keptBatch
	bytes int64
	// The batches before this time are gone, and short says that the last went for want of room.
	since int64
	short bool

	crashed []int // processes that the trace is yet to be saved for
	saved   int
}

type keptBatch struct {
	time   int64
	chunks []byte
	events int
	losses []trace.Loss
}

func newLastSeconds(span time.Duration, room, start int64) *lastSeconds {
	return &lastSeconds{span: span, room: room, encoder: trace.NewWriter(io.Discard, trace.Run{}), since: start}
}

// Add keeps a batch, and forgets those that are too old or too many.
func (l *lastSeconds) Add(b *trace.Batch) {
	now := boottime.Now()
	chunks, _ := l.encoder.Encode(b) // the probe's texts are within the format's limits
	l.kept, l.bytes = append(l.kept, keptBatch{now, chunks, b.Len() - len(b.Losses), slices.Clone(b.Losses)}), l.bytes+int64(len(chunks))
	for len(l.kept) > 1 {
		oldest := l.kept[0]
		tooOld := now-oldest.time > int64(l.span)
		if !tooOld && l.bytes <= l.room {
			break
		}
		l.kept[0] = keptBatch{}
		l.kept, l.bytes, l.since, l.short = l.kept[1:], l.bytes-int64(len(oldest.chunks)), oldest.time, !tooOld
	}
}

// open starts a trace with what is kept.
func (l *lastSeconds) open(file seekFile, run trace.Run, catalog *trace.Catalog) (*store, error) {
	s, err := newStore(file, startingAt(run, l.since), catalog)
	for _, b := range l.kept {
		s.wrote(b.events, b.losses, s.writer.WriteEncoded(b.chunks))
	}
	if l.short {
		missing := (l.span - time.Duration(boottime.Now()-l.since)).Milliseconds()
		s.Add(&trace.Batch{Losses: []trace.Loss{{Cause: lossNoRoom, Count: max(1, missing)}}})
	}
	return s, err
}

func startingAt(run trace.Run, start int64) trace.Run {
	run.StartUnix += start - run.Start
	run.Start = start
	return run
}

// dump writes what is kept while the program runs on.
func (c *collector) dump(file seekFile) error {
	c.flush()
	s, err := c.last.open(file, c.catalog.Run, c.catalog)
	if err != nil {
		return err
	}
	return c.conclude(s, false)
}

// maxCrashTraces bounds the space for a program whose workers keep dying.
const maxCrashTraces = 16

// saveCrash writes a trace beside the main one when a process has died and the others run on.
func (c *collector) saveCrash(main *outfile.File, log io.Writer) {
	l := c.last
	pid := l.crashed[0]
	if l.crashed, l.saved = nil, l.saved+1; l.saved > maxCrashTraces {
		return
	}
	stem := strings.TrimSuffix(main.Path, filepath.Ext(main.Path))
	if folder, err := filepath.Abs(main.Folder); main.Folder != "" && err == nil { // inside, it would be read as one more rank
		stem = folder + "." + filepath.Base(stem)
	}
	file, err := outfile.CreateNumbered(fmt.Sprintf("%s.crash-%d", stem, pid), ".rlens")
	if err == nil {
		defer file.Discard()
		if err = file.Explain(c.dump(file)); err == nil {
			err = file.Keep()
		}
	}
	if err != nil {
		fmt.Fprintf(log, "roclens: process %d died, but its last seconds are not saved: %v\n", pid, err)
	} else {
		fmt.Fprintf(log, "roclens: process %d died; its last seconds are in %s\n", pid, file.Path)
	}
}
