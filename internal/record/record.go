// Package record runs a program under the probe, and turns the probe's records
// into a trace and its summary while the program runs.
package record

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/boottime"
	"github.com/roclens/roclens/internal/outfile"
	"github.com/roclens/roclens/internal/proctree"
	"github.com/roclens/roclens/trace"
)

// A Result is what is known when the program has ended.
type Result struct {
	Status  proctree.Status
	Summary *analysis.Summary
}

// Run records a program and its descendants into a file, which it keeps once
// the program has started. If the program ran, there is a Result even with an
// error. Notes for the user go to log.
func Run(program proctree.Program, file *outfile.File, log io.Writer) (*Result, error) {
	if _, nested := os.LookupEnv(sessionVariable); nested {
		return nil, errors.New("this is already being recorded by another roclens")
	}
	usesTSC := tscIsReliable()
	clock := newHostClock(usesTSC)
	session, err := newSession(usesTSC)
	if err != nil {
		return nil, err
	}
	run := trace.Run{Program: filepath.Base(program.Args[0]), Start: boottime.Now(), StartUnix: time.Now().UnixNano()}
	if _, simulated := os.LookupEnv("ROCLENS_SIM"); simulated {
		run.Simulated = 1
	}
	writer := trace.NewWriter(file, run)
	if err := writer.Write(&trace.Batch{}); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", file.Path, cause(err))
	}
	tree, err := program.Start(session.environment(os.Environ()))
	if err != nil {
		return nil, err
	}
	keepErr := file.Keep()

	summary := analysis.NewLiveSummary()
	c := &collector{output: newOutput(writer, summary, file.Path, clock), session: session,
		byBlock: map[uint32]*process{}, byPID: map[int]*process{}, flushed: run.Start}
	ending := c.follow(tree, log)
	c.summary.Ending = &ending
	if err := errors.Join(keepErr, cause(writer.Close(ending)), cause(file.Close())); err != nil {
		return &Result{tree.Status, summary}, fmt.Errorf("%s is not complete: %w", file.Path, err)
	}
	return &Result{tree.Status, summary}, nil
}

// cause drops the file's name from an error: it may be a temporary one.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// follow collects until the tree is done.
func (c *collector) follow(tree *proctree.Tree, log io.Writer) trace.Ending {
	ended := make(chan int64, 1)
	go func() {
		<-tree.Exited
		select {
		case <-tree.Done:
		case <-time.After(time.Second):
			fmt.Fprintln(log, "roclens: the program has ended; still recording the processes that it left running (Ctrl-C stops)")
			<-tree.Done
		}
		ended <- boottime.Now()
		c.session.wake()
	}()
	for {
		seen := c.session.wakeUps()
		select {
		case end := <-ended:
			c.finish()
			return trace.Ending{End: end, ExitCode: int64(tree.Status.Code()), Signal: int64(tree.Status.Signal())}
		default:
			c.round()
			c.session.sleep(seen, drainPeriod)
		}
	}
}
