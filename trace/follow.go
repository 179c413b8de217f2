package trace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

const (
	pollPeriod = 10 * time.Millisecond
	// patience is for a file that is not there yet, and for one that grows without being held, as during a copy.
	patience = 3 * time.Second
)

// Follow reads a trace file, finished or not. At the end of what has been written it waits for more, for as long as
// the writer holds the file (see Hold); if that lets go without an Ending, the Stream ends with ErrCutShort.
// So that it can be started together with the recorder, it waits a few seconds for the file to appear.
func Follow(ctx context.Context, path string) (*Stream, error) {
	file, err := os.Open(path)
	for start := time.Now(); errors.Is(err, fs.ErrNotExist) && time.Since(start) < patience && pause(ctx) == nil; {
		file, err = os.Open(path)
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = fmt.Errorf("%s is a folder: follow each trace in it by itself", path)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	var in io.Reader = file
	if info.Mode().IsRegular() {
		in = &growingFile{ctx: ctx, file: file, grew: time.Now()}
	}
	s := NewStream(ctx, in)
	s.closer = file
	return s, nil
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(pollPeriod):
	}
	return ctx.Err()
}

// errRewritten says that reading begins again. A flight recorder's file has no events until it is written anew at the end.
var errRewritten = errors.New("the file was written anew")

// A growingFile gives io.EOF only when nothing more will be written.
type growingFile struct {
	ctx     context.Context
	file    *os.File
	offset  int64
	head    []byte // with the checksum of the Run
	grew    time.Time
	wasHeld bool
}

func (g *growingFile) Read(data []byte) (int, error) {
	for {
		// Asking first, so that the read gets all that a writer wrote before it let go.
		over, err := g.abandoned()
		if err != nil {
			return 0, err
		}
		n, err := g.file.ReadAt(data, g.offset)
		switch {
		case g.rewritten():
			g.offset, g.head = 0, nil
			return 0, errRewritten
		case n > 0:
			g.head = append(g.head, data[:min(n, fileHeaderBytes+chunkHeaderBytes-len(g.head))]...)
			g.offset, g.grew = g.offset+int64(n), time.Now()
			return n, nil
		case over || !errors.Is(err, io.EOF):
			return 0, err
		}
		if err := pause(g.ctx); err != nil {
			return 0, err
		}
	}
}

func (g *growingFile) abandoned() (bool, error) {
	held, known := isHeld(g.file)
	if g.wasHeld = g.wasHeld || held; held || !known {
		return false, nil
	}
	info, err := g.file.Stat()
	if err != nil {
		return false, err
	}
	return g.wasHeld || max(time.Since(info.ModTime()), time.Since(g.grew)) > patience, nil
}

func (g *growingFile) rewritten() bool {
	head := make([]byte, len(g.head))
	n, _ := g.file.ReadAt(head, 0)
	return n == len(head) && !bytes.Equal(head, g.head)
}
