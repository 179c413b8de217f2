// Command follow adds up each kernel's time from a trace, which may still be being recorded.
//
//	roclens record -o run.rlens -- ./app &
//	go run ./examples/follow run.rlens
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/roclens/roclens/trace"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: follow TRACE")
	}
	if err := follow(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func follow(path string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	stream, err := trace.Follow(ctx, path)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()

	runs, total := map[string]int{}, map[string]time.Duration{}
	defer func() { // what came before an error is good too
		if stream.Simulated() {
			fmt.Println("simulated: these times are modelled")
		}
		longestFirst := func(a, b string) int { return cmp.Compare(total[b], total[a]) }
		for _, symbol := range slices.SortedFunc(maps.Keys(total), longestFirst) {
			fmt.Printf("%v in %d runs of %q\n", total[symbol], runs[symbol], symbol)
		}
	}()
	for event, err := range stream.Events() {
		if err != nil {
			return err
		}
		switch e := event.(type) {
		case *trace.Dispatch:
			symbol := stream.Kernel(e.Kernel).Symbol
			if runs[symbol]++; runs[symbol] == 1 {
				fmt.Printf("first run of %q\n", symbol)
			}
			total[symbol] += time.Duration(e.End - e.Start) // both are 0 if it never finished
		case *trace.Loss:
			fmt.Printf("missing %d: %s\n", e.Count, e.Cause)
		}
	}
	return nil
}
