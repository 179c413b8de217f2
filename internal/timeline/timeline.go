// Package timeline answers the viewer's questions about where events are, in a time that depends on the screen and not on the trace.
//
// It reads the traces once. Each event gets a track and a row, and its times, name and correlation are packed into
// a few bytes. Above those, each row has a tree of summaries, and a question descends only as far as it must.
// The traces are read again only for the details of one event.
package timeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/trace"
)

// A Timeline is safe for concurrent use.
type Timeline struct {
	shared
	sources       []*source
	opened        time.Time
	gpuDone, done chan struct{}

	mu     sync.Mutex
	byID   map[string]*track
	layout *arrangement // nil if tracks have been added since it was made
	err    error
}

// shared is what the traces have in common.
type shared struct {
	origin, duration int64
	store            store
	nameRoom         int // for each section
	// Kernels' names are worked out when they are first needed, once for all ranks.
	demangled, shortened sync.Map
}

// A source is one trace. Its Reader is only ever cloned.
type source struct {
	analysis.Input
	*shared
	number   int
	sections [len(classes)]*section
	pauses   map[trace.ProcessID][]interval
}

// Open starts to index the traces. It works on clones of their Readers, which must be idle until it returns.
func Open(inputs []analysis.Input) *Timeline { return open(inputs, memoryBytes) }

func open(inputs []analysis.Input, memory int) *Timeline {
	t := &Timeline{opened: time.Now(), gpuDone: make(chan struct{}), done: make(chan struct{}), byID: map[string]*track{}}
	t.origin, t.store.room, t.nameRoom = Origin(inputs), memory, max(nameRoom/max(len(inputs), 1), nameRoom/64)
	end := t.origin
	for i, in := range inputs {
		in.Reader = in.Clone()
		if extent, found := trace.Extent(in.Reader); found {
			end = max(end, extent.To)
		}
		if in.Ending != nil && t.origin != 0 {
			end = max(end, in.Ending.End)
		}
		s := &source{Input: in, shared: &t.shared, number: i}
		for c := range s.sections {
			s.sections[c] = &section{source: s, class: class(c), ready: make(chan struct{}), byKey: map[key]*track{}}
		}
		t.sources = append(t.sources, s)
	}
	t.duration = end - t.origin
	go func() {
		t.indexAll(activityClass) // the others need its pauses
		t.indexAll(kernelClass, copyClass, counterClass)
		t.listBusyTracks()
		close(t.gpuDone)
		t.indexAll(busyClass, callClass, rangeClass, collectiveClass)
		close(t.done)
	}()
	return t
}

func (t *Timeline) indexAll(wanted ...class) {
	// Each holds a few blocks of events, so a machine of many cores does not use them all.
	const maxWorkers = 8
	queue := make(chan *section)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			for s := range queue {
				s.err = s.build()
				t.publish(s)
			}
		})
	}
	for _, s := range t.sources {
		for _, c := range wanted {
			queue <- s.sections[c]
		}
	}
	close(queue)
	workers.Wait()
}

func (s *section) build() error {
	switch s.class {
	case busyClass:
		return indexBusy(s)
	case kernelClass:
		return index(s, kernels())
	case copyClass:
		return index(s, copies())
	case counterClass:
		return indexSamples(s)
	case activityClass:
		return cmp.Or(index(s, activities()), s.findPauses())
	case rangeClass:
		return index(s, ranges())
	case callClass:
		return index(s, calls())
	default:
		return index(s, collectives())
	}
}

func (t *Timeline) publish(s *section) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, tr := range s.tracks {
		t.byID[tr.id] = tr
	}
	if s.err != nil && t.err == nil {
		t.err = fmt.Errorf("%s: %w", s.source.Path, s.err)
	}
	s.listed, t.layout = true, nil
	close(s.ready)
}

// Wait returns once everything is indexed. Its error is the context's, or that of a trace that could not be read.
func (t *Timeline) Wait(ctx context.Context) error {
	if err := await(ctx, t.done); err != nil {
		return err
	}
	return t.failure()
}

func (t *Timeline) failure() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// track returns nil for one that is not indexed yet, or does not exist.
func (t *Timeline) track(id string) *track {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byID[id]
}

// awaitTrack returns nil only for one that does not exist.
func (t *Timeline) awaitTrack(ctx context.Context, id string) (*track, error) {
	if tr := t.track(id); tr != nil {
		return tr, nil
	}
	err := await(ctx, t.done)
	return t.track(id), err
}

func (s Span) check() error {
	if s.From <= s.To {
		return nil
	}
	return errors.New("the span ends before it starts")
}

func distinct(ids []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		again := seen[id]
		seen[id] = true
		return again
	})
}
