package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/roclens/roclens/trace"
)

// A Rank is one rank of a job: a trace, or some of a trace's processes.
type Rank struct {
	Number int64
	Input  Input
	trace.Placement
}

// A roster is the ranks that the traces have, in order.
type roster struct {
	inputs []Input
	ranks  []Rank
	size   int64 // of the job, or trace.Unknown
	// For each trace, by ProcessID: the place in ranks, or -1.
	places [][]int
	// muddle says why the traces cannot be one job, if they cannot.
	muddle string
}

func newRoster(inputs []Input) *roster {
	r := &roster{inputs: inputs, size: trace.Unknown}
	holders := map[int64]Input{}
	for _, in := range inputs {
		for _, p := range in.Processes {
			switch holder, known := holders[p.Rank]; {
			case p.Ranks == 0:
			case p.Ranks > 0 && r.size > 0 && p.Ranks != r.size:
				r.muddle = cmp.Or(r.muddle, fmt.Sprintf("%s is from a job of %d ranks and %s from one of %d", r.ranks[0].Input.Path, r.size, in.Path, p.Ranks))
			case !known:
				holders[p.Rank], r.size, r.ranks = in, max(r.size, p.Ranks), append(r.ranks, Rank{p.Rank, in, p.Placement})
			case holder.Reader != in.Reader:
				r.muddle = cmp.Or(r.muddle, fmt.Sprintf("rank %d is in both %s and %s", p.Rank, holder.Path, in.Path))
			}
		}
	}
	slices.SortFunc(r.ranks, func(a, b Rank) int { return cmp.Compare(a.Number, b.Number) })
	for _, in := range inputs {
		places := []int{-1}
		for _, p := range in.Processes {
			place, found := slices.BinarySearchFunc(r.ranks, p.Rank, func(r Rank, number int64) int { return cmp.Compare(r.Number, number) })
			if !found || p.Ranks == 0 {
				place = -1
			}
			places = append(places, place)
		}
		r.places = append(r.places, places)
	}
	return r
}

// placeOf is -1 for a process that is not a rank's.
func (r *roster) placeOf(input int, process trace.ProcessID) int {
	if places := r.places[input]; uint64(process) < uint64(len(places)) {
		return places[process]
	}
	return -1
}

// jobSize takes a job of unknown size to end with the last rank that is there.
func (r *roster) jobSize() int64 { return max(r.size, r.ranks[len(r.ranks)-1].Number+1) }

// isJob is false for a lone import that gives a rank and no size, as one from a single GPU may.
func (r *roster) isJob() bool { return r.muddle == "" && (len(r.ranks) > 1 || r.size > 1) }

// IsJob reports whether the traces are the ranks of one job, and nothing else.
func IsJob(inputs []Input) bool {
	return newRoster(inputs).isJob() && !slices.ContainsFunc(inputs, func(in Input) bool {
		return !slices.ContainsFunc(in.Processes, func(p trace.Process) bool { return p.Ranks != 0 })
	})
}

// JoinRanks makes one run of traces that were just opened, if they are ranks: it gives their processes a rank and a
// Placement, puts them in order of rank, and shifts their times onto one clock. It returns what users must be told.
func JoinRanks(inputs []Input) (problems []string) {
	for _, in := range inputs {
		labelProcesses(in.Reader)
	}
	r := newRoster(inputs)
	if r.muddle != "" {
		return []string{r.muddle + ", so the traces are added up, and not aligned or compared as ranks"}
	} else if !r.isJob() {
		return nil
	}
	slices.SortStableFunc(inputs, func(a, b Input) int { return cmp.Compare(firstRank(a), firstRank(b)) })
	r = newRoster(inputs)
	r.alignClocks()
	if missing := r.missing(); missing != "" {
		return []string{missing}
	}
	return nil
}

// labelProcesses prefers the processes' own ranks, as there may be a launcher inside the recorder too.
func labelProcesses(r *trace.Reader) {
	run := r.Run
	inherit := run.Ranks != 0 && !slices.ContainsFunc(r.Processes, func(p trace.Process) bool {
		return p.Ranks != 0 && (p.Rank != run.Rank || p.Ranks != run.Ranks)
	})
	if inherit && len(r.Processes) == 0 {
		r.Processes = []trace.Process{{Name: run.Program}}
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		if inherit {
			p.Rank, p.Ranks = run.Rank, run.Ranks
		} else if p.Ranks == run.Ranks && p.Rank == run.Rank {
			p.Rank, p.Ranks = 0, 0
		}
		if p.Ranks != 0 {
			p.Host = cmp.Or(p.Host, run.Host)
		}
	}
}

func firstRank(in Input) int64 {
	first := trace.Always.To
	for _, p := range in.Processes {
		if p.Ranks != 0 {
			first = min(first, p.Rank)
		}
	}
	return first
}

func (r *roster) missing() string {
	var gaps []trace.Window
	next := int64(0)
	for _, rank := range append(slices.Clone(r.ranks), Rank{Number: r.jobSize()}) {
		if rank.Number > next {
			gaps = append(gaps, trace.Window{From: next, To: rank.Number - 1})
		}
		next = rank.Number + 1
	}
	switch {
	case len(gaps) == 0:
		return ""
	case len(gaps) == 1 && gaps[0].From == gaps[0].To:
		return "there is no trace of " + spellRanks(gaps)
	}
	return "there are no traces of " + spellRanks(gaps)
}

// NameRanks spells ascending numbers, as in "ranks 1, 4-7".
func NameRanks(numbers []int64) string {
	var runs []trace.Window
	for _, n := range numbers {
		if last := len(runs) - 1; last >= 0 && runs[last].To == n-1 {
			runs[last].To = n
		} else {
			runs = append(runs, trace.Window{From: n, To: n})
		}
	}
	return spellRanks(runs)
}

func spellRanks(runs []trace.Window) string {
	if len(runs) == 1 && runs[0].From == runs[0].To {
		return fmt.Sprint("rank ", runs[0].From)
	}
	const most = 8
	var words []string
	for _, run := range runs[:min(most, len(runs))] {
		if words = append(words, fmt.Sprint(run.From)); run.To > run.From {
			words[len(words)-1] += fmt.Sprint("-", run.To)
		}
	}
	if len(runs) > most {
		return "ranks " + strings.Join(words, ", ") + " and more"
	}
	return "ranks " + strings.Join(words, ", ")
}
