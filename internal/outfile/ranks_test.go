package outfile

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

// job runs racing ranks that each write the mark, and returns how many were refused.
func job(ranks int, mark string, create func(Share) (*File, error)) int {
	var refused atomic.Int32
	var all sync.WaitGroup
	for rank := range ranks {
		all.Go(func() {
			f, err := create(Share{rank, ranks, ".rlens"})
			if err == nil {
				defer f.Discard()
				_, _ = f.WriteString(mark)
				err = f.Keep()
			}
			if err != nil {
				refused.Add(1)
			}
		})
	}
	all.Wait()
	return int(refused.Load())
}

func expectOnly(t rapid.TB, folder string, ranks int, mark string) {
	entries, _ := os.ReadDir(folder)
	if len(entries) != ranks {
		t.Fatalf("%s has %v, want %d files", folder, entries, ranks)
	}
	for _, entry := range entries {
		if data, _ := os.ReadFile(filepath.Join(folder, entry.Name())); string(data) != mark {
			t.Fatalf("%s is from job %s, want %s", entry.Name(), data, mark)
		}
	}
}

func TestAFolderHoldsOneWholeJob(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(root, "")
		named, kept, keptRanks := filepath.Join(dir, "named"), "", 0
		for i, ranks := range rapid.SliceOfN(rapid.IntRange(1, 11), 1, 3).Draw(t, "jobs") {
			mark, force, wantRefused := fmt.Sprint(i), rapid.Bool().Draw(t, "force"), ranks
			if i == 0 && force {
				_ = os.WriteFile(named, nil, 0o666) // the trace of a run without ranks
			}
			if i == 0 || force {
				kept, keptRanks, wantRefused = mark, ranks, 0
			}
			if refused := job(ranks, mark, func(s Share) (*File, error) { return s.Create(named, force) }); refused != wantRefused {
				t.Fatalf("%d ranks were refused, want %d", refused, wantRefused)
			}
			expectOnly(t, named, keptRanks, kept)
			job(ranks, mark, func(s Share) (*File, error) { return s.CreateNumbered(filepath.Join(dir, "app")) })
			expectOnly(t, numbered(filepath.Join(dir, "app"), i+1, ".rlens"), ranks, mark)
		}
	})
}

func TestOtherTracesInAFolderStay(t *testing.T) {
	dir := t.TempDir()
	other := filepath.Join(dir, "mine.rlens")
	_ = os.WriteFile(other, nil, 0o666)
	for force, want := range map[bool]int{false: 2, true: 0} {
		refused := job(2, "", func(s Share) (*File, error) { return s.Create(dir, force) })
		if _, err := os.Stat(other); refused != want || err != nil {
			t.Errorf("with force %v, %d were refused: %v", force, refused, err)
		}
	}
}
