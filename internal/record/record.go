// Package record runs a program under the probe, and turns the probe's records
// into a trace and its summary while the program runs.
package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/boottime"
	"github.com/roclens/roclens/internal/doctor"
	"github.com/roclens/roclens/internal/outfile"
	"github.com/roclens/roclens/internal/proctree"
	"github.com/roclens/roclens/trace"
)

// A Result is what is known when the program has ended.
type Result struct {
	Status  proctree.Status
	Summary *analysis.Summary
}

// Options say what to record, and where.
type Options struct {
	Program proctree.Program
	// Start starts the program with an environment.
	Start     func(env []string) (*proctree.Tree, error)
	Simulated bool
	// File is kept once the program has started.
	File *outfile.File
	// Log gets notes for the user.
	Log io.Writer
}

// Run records a program and its descendants. If the program ran, there is a Result even with an error.
func Run(o Options) (*Result, error) {
	if _, nested := os.LookupEnv(sessionVariable); nested {
		return nil, errors.New("this is already being recorded by another roclens")
	}
	usesTSC := tscIsReliable()
	clock := newHostClock(usesTSC)
	session, err := newSession(usesTSC)
	if err != nil {
		return nil, err
	}
	run := trace.Run{Program: filepath.Base(o.Program.Args[0]), Start: boottime.Now(), StartUnix: time.Now().UnixNano()}
	if o.Simulated {
		run.Simulated = 1
	}
	store, err := newStore(o.File, run)
	if err != nil {
		return nil, o.File.Explain(err)
	}
	tree, keepErr := o.start(session.environment(os.Environ()))
	if tree == nil {
		return nil, keepErr
	}
	session.open()
	tree.AtEnd(session.release)

	summary := analysis.NewLiveSummary()
	c := &collector{output: newOutput(store, summary, o.File.Path, clock), session: session, flushed: run.Start,
		unseen: []blocks{{0, session.blockLimit}}, byBlock: map[uint32]*process{}, byPID: map[int]*process{}}
	ending := c.follow(tree, o.Log)
	c.summary.Ending = &ending
	if !summary.HasGPUWork() && len(summary.Losses()) == 0 {
		c.note("No GPU work was recorded. " + doctor.WhyNoWork(o.Program.Path, c.catalog))
	}
	unwritten, err := store.close(ending)
	if unwritten > 0 {
		c.summary.Add(&trace.Batch{Losses: []trace.Loss{{Cause: lossUnwritten, Count: unwritten}}})
	}
	return &Result{tree.Status, summary}, cmp.Or(keepErr, o.File.Explain(cmp.Or(err, o.File.Close())))
}

// start takes a new file's name before the program starts, as another rank may
// want it too, and replaces an old file only afterwards.
func (o Options) start(env []string) (*proctree.Tree, error) {
	if o.File.Replaces() {
		tree, err := o.Start(env)
		if err != nil {
			return nil, err
		}
		return tree, o.File.Keep()
	}
	if err := o.File.Keep(); err != nil {
		return nil, err
	}
	tree, err := o.Start(env)
	if info, statErr := o.File.Stat(); err != nil && statErr == nil && info.Mode().IsRegular() {
		_ = os.Remove(o.File.Path)
	}
	return tree, err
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
			c.session.sleep(seen, flushPeriod)
		}
	}
}
