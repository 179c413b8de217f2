package view

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/trace"
)

// exported has ranges that each have a name of their own, which does not compress.
func exported(t *testing.T, threads, ranges int64, most limits) string {
	t.Helper()
	var file, page bytes.Buffer
	w := trace.NewWriter(&file, trace.Run{Program: "</script>", Start: 1})
	w.Catalog.Processes = []trace.Process{{PID: 1}}
	for i := range threads {
		w.Catalog.Threads = append(w.Catalog.Threads, trace.Thread{Process: 1, TID: i + 1})
	}
	var batch trace.Batch
	random := rand.New(rand.NewPCG(1, 1))
	for i := range ranges {
		batch.Ranges = append(batch.Ranges, trace.Range{Start: 1 + 100*i, End: 50 + 100*i, Thread: trace.ThreadID(1 + i%threads), Name: fmt.Sprint("</script><!--", random.Uint64())})
	}
	if w.Write(&batch) != nil || w.Close(trace.Ending{End: 100 * ranges}) != nil {
		t.Fatal("cannot write the trace")
	}
	r, err := trace.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if err := export(&page, []analysis.Input{{Path: "run.rlens", Reader: r}}, most); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestExportIsBoundedAndSaysWhatItLacks(t *testing.T) {
	most := limits{entries: 2000, details: 50, packedBytes: 12_000}
	packed := regexp.MustCompile(`id="roclens-timeline">([^<]+)`)
	for _, c := range []struct {
		threads, ranges int64
		notice          string
	}{{1, 0, "no events"}, {1, 20, ""}, {1, 60, "only the name and times of 10."}, {2, 3000, "On 2 tracks this file joins"}, {30, 3000, "lacks the last"}} {
		page := exported(t, c.threads, c.ranges, most)
		if !strings.Contains(page, c.notice) || c.ranges <= 20 && strings.Contains(page, "sharper") {
			t.Errorf("%+v: the notice is wrong", c)
		}
		if size := len(packed.FindStringSubmatch(page)[1]) * 3 / 4; size > most.packedBytes {
			t.Errorf("%+v: the timeline takes %d bytes", c, size)
		}
	}
}

func TestExportRunsOnlyItsOwnScript(t *testing.T) {
	page := exported(t, 1, 5, limits{100, 100, 1 << 20})
	if n := strings.Count(page, "</script"); n != 3 || strings.Contains(page, "<!--") {
		t.Errorf("a name is markup: %d scripts end", n)
	}
	head, _, _ := strings.Cut(page, "<style>")
	if !strings.Contains(head, "default-src 'none'") || !strings.Contains(head, "script-src "+hashOf(pageScript)+";") || strings.Contains(page, `"page.`) {
		t.Errorf("it refers to other files, or lacks its policy:\n%s", head)
	}
}
