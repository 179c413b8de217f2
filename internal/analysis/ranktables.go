package analysis

import (
	"slices"

	"github.com/roclens/roclens/trace"
)

// rankTables compare the ranks of a job.
var rankTables = []Definition{
	{Name: "ranks", Needs: needWork | NeedCollectives, fromEvents: ranksTable},
	{Name: "collective_waits", Needs: NeedDispatches | NeedCollectives, domains: "kernels", fromEvents: collectiveWaitsTable},
	{Name: "collective_runs", Needs: NeedDispatches | NeedCollectives, domains: "kernels", fromEvents: collectiveRunsTable},
}

// ComparesRanks is true of the tables that need all the ranks at once.
func (d Definition) ComparesRanks() bool {
	return slices.ContainsFunc(rankTables, func(other Definition) bool { return other.Name == d.Name })
}

// AlignedBy names the means by which a rank's times came onto the first rank's clock.
func (r Rank) AlignedBy() string {
	switch {
	case r.Uncertainty == 0:
		return "same_clock"
	case r.CollectiveUncertainty > 0:
		return "collectives"
	}
	return "wall_clock"
}

func ranksTable(inputs []Input) Table {
	var mean int64
	rows := func(yield func(RankTime) bool) {
		if job := ReadJob(inputs); job != nil {
			mean = job.MeanCompute()
			slices.Values(job.Ranks)(yield)
		}
	}
	matched := func(t RankTime) bool { return t.Collectives > 0 }
	return newTable(rows, Simulated(inputs),
		number("rank", Label, func(t RankTime) int64 { return t.Number }),
		optional("host", func(t RankTime) string { return t.Host }),
		number("offset_ns", Duration, func(t RankTime) int64 { return t.Offset }),
		number("uncertainty_ns", Duration, func(t RankTime) int64 { return t.Uncertainty }).unless(trace.Unknown),
		number("collective_uncertainty_ns", Duration, func(t RankTime) int64 { return t.CollectiveUncertainty }).unless(0).detail(),
		text("aligned_by", Text, RankTime.AlignedBy).detail(),
		number("unix_offset_ns", Duration, func(t RankTime) int64 { return t.Input.Run.StartUnix - t.Input.Run.Start }).
			when(func(t RankTime) bool { return t.Input.Run.StartUnix != 0 }).detail(),
		number("start_ns", Time, func(t RankTime) int64 { return t.Active.From }).unless(0).detail(),
		number("end_ns", Time, func(t RankTime) int64 { return t.Active.To }).unless(0).detail(),
		number("busy_ns", Duration, func(t RankTime) int64 { return t.Busy }),
		number("compute_ns", Duration, func(t RankTime) int64 { return t.Compute }),
		percent("of_mean_percent", func(t RankTime) float64 { return Percentage(t.Compute, mean) }),
		number("communication_ns", Duration, func(t RankTime) int64 { return t.Communication }),
		number("wait_ns", Duration, func(t RankTime) int64 { return t.Wait }).when(matched),
		number("exposed_wait_ns", Duration, func(t RankTime) int64 { return t.ExposedWait }).when(matched).detail(),
		number("collectives", Count, func(t RankTime) int64 { return t.Collectives }).detail(),
		number("times_last", Count, func(t RankTime) int64 { return t.TimesLast }).when(matched),
		number("caused_wait_ns", Duration, func(t RankTime) int64 { return t.Caused }).when(matched).detail(),
		text("trace", Text, func(t RankTime) string { return t.Input.Path }).detail())
}

func collectiveWaitsTable(inputs []Input) Table {
	type row = *CollectiveWait
	rows := func(yield func(row) bool) {
		if r := newRoster(inputs); r.isJob() {
			slices.Values(r.collectiveWaits())(yield)
		}
	}
	matched := func(w row) bool { return w.Collectives > 0 }
	return newTable(rows, Simulated(inputs),
		text("name", Symbol, func(w row) string { return w.Name }),
		number("ranks", Count, func(w row) int64 { return w.Ranks }).unless(0),
		number("collectives", Count, func(w row) int64 { return w.Collectives }),
		number("runs", Count, func(w row) int64 { return w.Runs }).detail(),
		number("total_ns", Duration, func(w row) int64 { return w.Total }),
		number("wait_ns", Duration, func(w row) int64 { return w.Wait }).when(matched),
		number("transfer_ns", Duration, func(w row) int64 { return w.Transfer }).when(matched),
		number("unmatched_ns", Duration, func(w row) int64 { return w.Unmatched }),
		number("last_rank", Label, func(w row) int64 { return w.LastRank }).when(matched),
		number("times_last", Count, func(w row) int64 { return w.TimesLast }).when(matched),
		number("caused_wait_ns", Duration, func(w row) int64 { return w.Caused }).when(matched).detail())
}

func collectiveRunsTable(inputs []Input) Table {
	type row = placedRun
	r := newRoster(inputs)
	rows := func(yield func(row) bool) {
		if r.isJob() {
			r.runsOf(r.splitCollectives())(yield)
		}
	}
	matched := func(run row) bool { return run.last >= 0 }
	return newTable(rows, Simulated(inputs),
		number("rank", Label, func(run row) int64 { return r.ranks[run.place].Number }),
		text("name", Symbol, func(run row) string { return run.kind.name }),
		number("ranks", Count, func(run row) int64 { return run.group.size }).unless(0),
		number("communicator", Label, func(run row) int64 { return int64(run.group.nth + 1) }),
		number("sequence", Label, func(run row) int64 { return int64(run.n + 1) }),
		number("bytes", Bytes, func(run row) int64 { return run.bytes }).unless(0),
		number("start_ns", Time, func(run row) int64 { return run.start }),
		number("end_ns", Time, func(run row) int64 { return run.end }).detail(),
		number("duration_ns", Duration, func(run row) int64 { return run.length() }),
		number("wait_ns", Duration, func(run row) int64 { return run.wait }).when(matched),
		number("transfer_ns", Duration, func(run row) int64 { return run.length() - run.wait }).when(matched),
		number("last_rank", Label, func(run row) int64 { return r.ranks[run.last].Number }).when(matched))
}
