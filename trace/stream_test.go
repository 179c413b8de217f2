package trace

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"
)

// drain returns copies of the events, and the error at the end.
func drain(s *Stream) (events []any, err error) {
	for event, err := range s.Events() {
		if err != nil {
			return events, err
		}
		events = append(events, reflect.ValueOf(event).Elem().Interface())
	}
	return events, nil
}

func only[T any](events []any) (rows []T) {
	for _, event := range events {
		if row, ok := event.(T); ok {
			rows = append(rows, row)
		}
	}
	return rows
}

func sameAsReader(t rapid.TB, s *Stream, events []any, r *Reader) {
	want := readAll(r)
	same(t, only[Call](events), want.Calls)
	same(t, only[Range](events), want.Ranges)
	same(t, only[Dispatch](events), want.Dispatches)
	same(t, only[Copy](events), want.Copies)
	same(t, only[Allocation](events), want.Allocations)
	same(t, only[Sample](events), want.Samples)
	same(t, only[Activity](events), want.Activities)
	same(t, only[Sync](events), want.Syncs)
	same(t, only[Collective](events), want.Collectives)
	if !reflect.DeepEqual(s.Catalog, r.Catalog) || !reflect.DeepEqual(s.Ending, r.Ending) {
		t.Fatalf("got %v and %v, want %v and %v", s.Catalog, s.Ending, r.Catalog, r.Ending)
	}
}

func TestStreamGivesWhatAReaderDoesWhereverItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := write(t, rapid.Make[Catalog]().Draw(t, "catalog"), rapid.Make[Batch]().Draw(t, "batch"))
		file := whole[:len(whole)-rapid.IntRange(0, len(whole)-fileHeaderBytes).Draw(t, "missing")]
		s, r := NewStream(context.Background(), iotest.HalfReader(bytes.NewReader(file))), open(t, file)
		events, err := drain(s)
		sameAsReader(t, s, events, r)
		if len(file) == len(whole) {
			same(t, only[Loss](events), r.Losses())
			same(t, []error{err}, []error{nil})
		} else if !errors.Is(err, ErrCutShort) {
			t.Fatal(err)
		}
	})
}

func FuzzStream(f *testing.F) {
	batches, _ := callBatches(3, 20)
	f.Add(write(f, Catalog{Kernels: []Kernel{{Symbol: "k"}}}, batches...))
	f.Fuzz(func(t *testing.T, file []byte) {
		s := NewStream(context.Background(), bytes.NewReader(file))
		events, err := drain(s)
		if (err == nil) != (s.Ending != nil) {
			t.Fatalf("the error is %v and the ending %v", err, s.Ending)
		}
		if r, err := NewReader(bytes.NewReader(file), int64(len(file))); err == nil {
			sameAsReader(t, s, events, r)
		}
	})
}

func TestStreamTellsOfDamage(t *testing.T) {
	file := write(t, Catalog{}, Batch{Calls: []Call{{Name: "lost"}, {Name: "too"}}}, Batch{Calls: []Call{{Name: "kept"}}})
	file[bytes.Index(file, []byte("lost"))]++
	events, err := drain(NewStream(t.Context(), bytes.NewReader(file)))
	same(t, append(events, err), []any{Loss{"events in damaged parts of the file", 2}, Call{Name: "kept"}, nil})
	file[fileHeaderBytes]++
	for want, data := range map[error][]byte{ErrDamaged: file, ErrNotTrace: []byte("{}")} {
		if _, err := drain(NewStream(t.Context(), bytes.NewReader(data))); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

// following returns a held file with some content, and a Stream on it. The file looks old, so that only the hold keeps the Stream going.
func following(ctx context.Context, t *testing.T, content []byte) (*os.File, *Stream) {
	file, err := os.Create(filepath.Join(t.TempDir(), "run.rlens"))
	if err != nil {
		t.Fatal(err)
	}
	Hold(file)
	_, writeErr := file.Write(content)
	s, err := Follow(ctx, file.Name())
	if err = errors.Join(err, writeErr, os.Chtimes(file.Name(), time.Time{}, time.Unix(1, 0))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = file.Close(), s.Close() })
	return file, s
}

func TestFollow(t *testing.T) {
	batches, calls := callBatches(4, 10)
	whole := write(t, Catalog{Run: Run{Program: "app", Start: 1 << 40}}, batches...)
	later := func(act func()) { time.AfterFunc(5*pollPeriod, act) }

	t.Run("chunks in pieces", func(t *testing.T) {
		file, s := following(t.Context(), t, nil)
		later(func() {
			for piece := range slices.Chunk(whole, 29) {
				_, _ = file.Write(piece)
				time.Sleep(pollPeriod / 2)
			}
		})
		events, err := drain(s)
		same(t, only[Call](events), calls)
		same(t, []error{err}, []error{nil})
	})
	t.Run("the recorder dies", func(t *testing.T) {
		file, s := following(t.Context(), t, whole[:len(whole)/2])
		later(func() {
			_, _ = file.Write(whole[len(whole)/2 : len(whole)-1])
			file.Close()
		})
		events, err := drain(s)
		same(t, only[Call](events), calls)
		same(t, []error{err}, []error{ErrCutShort})
	})
	t.Run("a flight recorder", func(t *testing.T) {
		var placeholder bytes.Buffer
		_ = NewWriter(&placeholder, Run{Program: "app"}).Write(&Batch{})
		file, s := following(t.Context(), t, placeholder.Bytes())
		later(func() { _, _ = file.WriteAt(whole, 0) })
		events, _ := drain(s)
		sameAsReader(t, s, events, open(t, whole))
	})
	t.Run("the context ends", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		_, onFile := following(ctx, t, whole[:len(whole)-1])
		silent, never := io.Pipe()
		defer func() { _ = never.Close() }()
		later(cancel)
		for _, s := range []*Stream{NewStream(ctx, silent), onFile} {
			if _, err := drain(s); !errors.Is(err, context.Canceled) {
				t.Error(err)
			}
		}
	})
}
