package chrome

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/trace"
)

func sample(t *testing.T, pattern string) string {
	paths, _ := filepath.Glob("../../../../shared/samples/" + pattern)
	if len(paths) != 1 {
		t.Skip("there are no samples")
	}
	return paths[0]
}

func summaryOf(t *testing.T, pattern string) (*analysis.Summary, *trace.Reader) {
	r := open(t, sample(t, pattern))
	return analysis.Summarize([]analysis.Input{{Reader: r}}, analysis.NeedAllEvents), r
}

func traceLens(t *testing.T, pattern string) [][]string {
	file, err := os.Open(sample(t, pattern))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func times(scale float64, cell string) int64 {
	x, _ := strconv.ParseFloat(cell, 64) // a 0 fails the comparison
	return int64(math.Round(scale * x))
}

func TestKernelsEqualTraceLens(t *testing.T) {
	s, _ := summaryOf(t, "kineto-mi300-bert/*.gz")
	want := map[string][4]int64{}
	for _, row := range traceLens(t, "kineto-mi300-bert/*/kernel_summary.csv") { // a row for each operator and kernel
		sum, known := want[row[2]]
		if !known {
			sum[2] = math.MaxInt64
		}
		want[row[2]] = [4]int64{sum[0] + times(1e3, row[4]), sum[1] + times(1, row[5]), min(sum[2], times(1e3, row[7])), max(sum[3], times(1e3, row[8]))}
	}
	delete(want, "Memcpy DtoD (Device -> Device)")
	for _, k := range s.Kernels.Ranked() {
		if got := [4]int64{k.Total, k.Count, k.Min, k.Max}; got != want[k.Name] {
			t.Errorf("%.50s: got %v, want %v", k.Name, got, want[k.Name])
		}
	}
	same(t, []int{len(s.Kernels.Ranked())}, len(want))

	owned := map[string]int64{}
	for _, r := range s.Ranges() {
		owned[r.Name] = r.Owned.Time
	}
	for _, row := range traceLens(t, "kineto-mi300-bert/*/ops_summary.csv") {
		if want := times(1e3, row[2]); math.Abs(float64(owned[row[0]]-want)) > 3 {
			t.Errorf("%s owns %d ns, want %d", row[0], owned[row[0]], want)
		}
	}
}

func TestBusyTimeEqualsTraceLens(t *testing.T) {
	for _, set := range []string{"kineto-mi300-bert", "kineto-vllm-graph"} {
		s, _ := summaryOf(t, set+"/*.gz")
		g := s.GPUs()[0]
		got := map[string]int64{"busy_time": g.Busy, "idle_time": g.Idle, "total_time": g.Busy + g.Idle}
		for _, row := range traceLens(t, set+"/*/gpu_timeline.csv") {
			// TraceLens adds floating-point times, whose last bit is worth up to a nanosecond.
			rounding := math.Sqrt(float64(g.Kernels))
			if ours, compared := got[row[0]]; compared && math.Abs(float64(ours-times(1e6, row[1]))) > rounding {
				t.Errorf("%s: %s is %d ns, want %s ms", set, row[0], ours, row[1])
			}
		}
	}
}

func TestEveryKernelOfTheSamplesHasItsCall(t *testing.T) {
	for pattern, want := range map[string][3]int{"kineto-vllm-graph/*.gz": {425, 421, 4}, "kineto-mi250-hta/*.gz": {14, 0, 14}, "rpd-matmul/*.json": {29, 0, 0}} {
		_, r := summaryOf(t, pattern)
		var linked, inGraph, shaped int
		for _, d := range all[trace.Dispatch](r) {
			if d.Call != "" {
				linked++
			}
			if d.Call == "hipGraphLaunch" {
				inGraph++
			}
			if d.GridX != 0 {
				shaped++
			}
		}
		same(t, []int{linked, inGraph, shaped}, want[:]...)
	}
}
