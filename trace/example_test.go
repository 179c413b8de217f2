package trace_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/roclens/roclens/trace"
)

// record stands for roclens record.
func record(out io.Writer) {
	w := trace.NewWriter(out, trace.Run{Program: "app"})
	w.Catalog.Kernels = []trace.Kernel{{Symbol: "saxpy"}}
	batch := trace.Batch{
		Calls:      []trace.Call{{Name: "hipLaunchKernel", Start: 100, End: 130}},
		Dispatches: []trace.Dispatch{{Work: trace.Work{Start: 150, End: 950}, Kernel: 1}},
	}
	if err := errors.Join(w.Write(&batch), w.Close(trace.Ending{End: 1000})); err != nil {
		log.Fatal(err)
	}
}

func ExampleFollow() {
	file, err := os.CreateTemp("", "*.rlens")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(file.Name())
	defer file.Close()
	go record(file)

	stream, err := trace.Follow(context.Background(), file.Name())
	if err != nil {
		panic(err)
	}
	defer func() { _ = stream.Close() }()
	for event, err := range stream.Events() {
		if err != nil {
			panic(err)
		}
		switch e := event.(type) {
		case *trace.Call:
			fmt.Println(e.Name, "took", e.End-e.Start, "ns")
		case *trace.Dispatch:
			fmt.Println(stream.Kernel(e.Kernel).Symbol, "ran for", e.End-e.Start, "ns")
		}
	}
	fmt.Println(stream.Run.Program, "exited with", stream.Ending.ExitCode)
	// Output:
	// hipLaunchKernel took 30 ns
	// saxpy ran for 800 ns
	// app exited with 0
}

// A trace that lacks its end gives all its whole chunks first.
func ExampleNewStream() {
	var data bytes.Buffer
	record(&data)
	data.Truncate(data.Len() - 1)

	for event, err := range trace.NewStream(context.Background(), &data).Events() {
		if errors.Is(err, trace.ErrCutShort) {
			fmt.Println("cut short")
		} else {
			fmt.Printf("%T\n", event)
		}
	}
	// Output:
	// *trace.Call
	// *trace.Dispatch
	// cut short
}

// Only the chunks of dispatches are decoded.
func ExampleStream_Parts() {
	var data bytes.Buffer
	record(&data)

	for part, err := range trace.NewStream(context.Background(), &data).Parts() {
		if err != nil {
			panic(err)
		}
		for dispatches := range trace.Events[trace.Dispatch](part, trace.Always) {
			fmt.Println(len(dispatches), part.Kernel(dispatches[0].Kernel).Symbol)
		}
	}
	// Output: 1 saxpy
}
