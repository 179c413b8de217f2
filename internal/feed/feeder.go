package feed

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roclens/roclens/trace"
)

// Little stays alive in the feeder, so by default a collection would come with every chunk.
const gcPercent = 400

// The feeder has the trace as its standard input, and its link to the recorder as its standard output.
func init() {
	path, isFeeder := os.LookupEnv(feederVariable)
	if !isFeeder || len(os.Args) != 3 {
		return
	}
	_, _ = os.Unsetenv(feederVariable), os.Setenv(traceVariable, path)
	// Schedulers signal every process of a job, whose last events are still to come.
	// Catching these, where the recorder ignores them, also gives the command their defaults.
	signal.Notify(make(chan os.Signal, 1), unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2, unix.SIGPIPE)
	const niceness = 10 // the program and the recorder come first
	_ = unix.Setpriority(unix.PRIO_PGRP, 0, niceness)
	debug.SetGCPercent(gcPercent)
	patience, _ := time.ParseDuration(os.Args[1])
	problem := runFeeder(os.Args[2], patience, os.Stdout)
	if _, err := fmt.Println(problem); err != nil && problem != "" { // the recorder is gone
		fmt.Fprintln(os.Stderr, "roclens:", problem)
	}
	os.Exit(0)
}

// runFeeder returns what went wrong, if anything did.
func runFeeder(command string, patience time.Duration, recorder io.Reader) string {
	s, err := trace.Follow(context.Background(), "/proc/self/fd/0")
	if err != nil {
		return fmt.Sprint("--stream cannot read the trace: ", err)
	}
	c, err := startConsumer(command)
	if err != nil {
		return fmt.Sprint("cannot run the command of --stream: ", err)
	}
	whole, interrupted := make(chan struct{}), make(chan struct{})
	go func() {
		message := make([]byte, 1)
		_, _ = recorder.Read(message) // if the recorder has died, the trace is as whole as it will be
		close(whole)
		if n, _ := recorder.Read(message); n == 1 && message[0] == stopWaiting {
			close(interrupted)
		}
	}()
	fate := make(chan string)
	go func() {
		<-whole
		fate <- c.await(patience, interrupted)
	}()
	skipped, readErr := encode(s, c, c.running)
	c.endInput()

	var problems []string
	if how, missed := <-fate, skipped+c.unread(); missed > 0 {
		problems = append(problems, fmt.Sprintf("the command of --stream %s, and did not read the last %d lines; the trace has them all", how, missed))
	} else if c.failed() {
		problems = append(problems, "the command of --stream "+how)
	}
	if readErr != nil {
		problems = append(problems, fmt.Sprint("--stream stopped early: ", readErr))
	}
	return strings.Join(problems, "; ")
}
