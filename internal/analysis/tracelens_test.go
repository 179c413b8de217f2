package analysis_test

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/load"
)

func TestBreakdownEqualsTraceLens(t *testing.T) {
	for _, sample := range []string{"kineto-mi300-bert", "kineto-vllm-graph"} {
		t.Run(sample, func(t *testing.T) {
			folder := filepath.Join("../../../shared/samples", sample)
			traces, _ := filepath.Glob(folder + "/*.json.gz")
			tables, _ := filepath.Glob(folder + "/*/gpu_timeline.csv")
			if len(traces) == 0 {
				t.Skip("the samples are absent")
			}
			inputs, err := load.Traces(traces, os.Stderr)
			if err != nil {
				t.Fatal(err)
			}
			file, err := os.Open(tables[0])
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			rows, err := csv.NewReader(file).ReadAll()
			if err != nil || len(rows) != 9 {
				t.Fatal(rows, err)
			}
			b := analysis.Breakdowns(inputs[0])[0]
			ours := map[string]int64{"computation_time": b.Compute, "exposed_comm_time": b.ExposedCommunication, "exposed_memcpy_time": b.ExposedCopies,
				"busy_time": b.Busy(), "idle_time": b.Idle, "total_time": b.End - b.Start, "total_comm_time": b.Communication, "total_memcpy_time": b.Copies}
			for _, row := range rows[1:] {
				ms, err := strconv.ParseFloat(row[1], 64)
				// TraceLens adds microseconds as floats, which here moves each kernel's end by up to half a nanosecond.
				if got := ours[row[0]]; err != nil || math.Abs(float64(got)-ms*1e6) > 15 {
					t.Errorf("%s is %d ns, and in TraceLens %s ms", row[0], got, row[1])
				}
			}
		})
	}
}
