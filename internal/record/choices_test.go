package record

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

func TestDomainsAsPeopleTypeThem(t *testing.T) {
	for list, want := range map[string]string{
		"hip": "hip", " HIP, kernels,": "kernels,hip", "hip_compiler rccl": "hip-compiler,rccl", "default,code": "kernels,copies,hip,ranges,events,code",
		"hsa": "hsa-core,hsa-amd,hsa-image,hsa-finalizer",
	} {
		var d Domains
		if err := d.Set(list); err != nil || d.String() != want {
			t.Errorf("%q gives %v, %v", list, d, err)
		}
	}
	if allDomains != 1<<len(probe.DomainNames)-1 || probe.DomainNamed("sensors") != probe.DomainSensors || probe.DomainNamed("openmp") != probe.DomainOpenmp {
		t.Error("the domains' names are not in the order of their bits")
	}
}

// A list that is accepted means the same when it is printed and read again.
func FuzzLists(f *testing.F) {
	for _, seed := range []string{"1,5-8,20-", " 3 - 4 , 9", "all", "0", "-"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		var iterations, again Iterations
		if iterations.Set(list) == nil && (again.Set(iterations.String()) != nil || !slices.Equal(iterations.List, again.List)) {
			t.Errorf("%q is %v, and then %v", list, iterations, again)
		}
		var domains, same Domains
		if domains.Set(list) == nil && (same.Set(domains.String()) != nil || same != domains) {
			t.Errorf("%q is %v, and then %v", list, domains, same)
		}
	})
}

// One thread launches inside ranges, and the other's doorbell publishes the work. However
// far either ring has been read at each round, the work belongs to the range of its launch.
func TestOwnersDoNotDependOnTheOrderOfReading(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig()
		launcher, publisher := r.a, r.b
		if rapid.Bool().Draw(t, "swap") {
			launcher, publisher = r.b, r.a
		}
		names := rapid.SliceOfN(rapid.StringMatching("[a-c]"), 1, 20).Draw(t, "ranges")
		seen := launcher.shared.Head
		for i, name := range names {
			time, serial := uint64(100*i+100), uint32(i+1)
			put(launcher, probe.RecordPush, 0, probe.MarkerRecord{Time: time}, name)
			put(launcher, probe.RecordContext, 0, probe.ContextRecord{Time: time + 1, Serial: serial}, "")
			put(launcher, probe.RecordPop, 0, probe.MarkerRecord{Time: time + 2}, "")
			origin := probe.Origin{Caller: uint64(launcher.block) << probe.SerialShift, Context: serial}
			put(publisher, probe.RecordDispatch, testGPU, probe.DispatchRecord{Work: probe.Work{Ticket: uint64(serial), Time: time + 3, Origin: origin}, Kernel: 64}, "")
			end(publisher, uint64(serial), time+10, time+20)
			if rapid.Bool().Draw(t, "round") { // the launcher's ring was looked at before its latest records
				written := launcher.shared.Head
				launcher.shared.Head = seen
				r.drain()
				launcher.shared.Head, seen = written, written
			}
		}
		r.drain()
		r.drain()
		owners := make([]string, len(names))
		for _, d := range r.batch.Dispatches {
			owners[d.Submit/100-1] += d.Ranges
		}
		if !slices.Equal(owners, names) || len(r.losses) != 0 {
			t.Fatalf("the owners are %q, and the losses %v", owners, r.losses)
		}
	})
}

func TestVeryDeepRangesOwnTheirWorkAtBothEnds(t *testing.T) {
	r := newRig()
	for depth := range 1000 {
		put(r.a, probe.RecordPush, 0, probe.MarkerRecord{Time: uint64(depth + 1)}, map[int]string{0: "outermost", 999: "innermost"}[depth])
	}
	put(r.a, probe.RecordContext, 0, probe.ContextRecord{Time: 2000, Serial: 1}, "")
	r.drain()
	want := "outermost" + strings.Repeat(trace.RangeSeparator, maxOwners-1) + "innermost"
	if got := r.contextOf(&probe.Origin{Caller: 1 << probe.SerialShift, Context: 1}).ranges; got != want || r.losses[lossDeepRanges] != 1 {
		t.Errorf("the owners are %q, and the losses %v", got, r.losses)
	}
}
