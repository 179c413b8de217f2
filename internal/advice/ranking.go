package advice

import (
	"cmp"
	"slices"
	"time"

	"github.com/roclens/roclens/trace"
)

// A gain matters from this share of the active time, and from this length.
const (
	leastPercent = 2
	leastGain    = int64(500 * time.Microsecond)
)

// boundDiscount is how many times larger an upper bound must be to count like an estimate.
const boundDiscount = 4

// joined makes one finding of those with the same rule and title.
func joined(all []Finding) (findings []Finding) {
	slices.SortStableFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Title, b.Title), cmp.Compare(b.Gain, a.Gain), cmp.Compare(a.Subject, b.Subject),
			cmp.Compare(a.Where.Window.From, b.Where.Window.From), cmp.Compare(a.Where.GPU, b.Where.GPU))
	})
	for len(all) > 0 {
		n := 1
		for n < len(all) && all[n].Rule == all[0].Rule && all[n].Title == all[0].Title {
			n++
		}
		findings, all = append(findings, join(all[:n])), all[n:]
	}
	return findings
}

// A lane does one thing after another, so gains within it add up. Lanes run side by side, so theirs do not.
type lane struct {
	trace  *trace.Reader
	gpu    trace.GPUID
	thread trace.ThreadID
}

func laneOf(f *Finding) lane {
	if f.Where.GPU != 0 {
		return lane{f.Where.Input.Reader, f.Where.GPU, 0}
	}
	return lane{f.Where.Input.Reader, 0, f.Where.Thread}
}

// join takes findings in order of gain. It keeps the words of the largest in the lane that has most to win.
func join(same []Finding) Finding {
	gains, traces, best := map[lane]int64{}, map[*trace.Reader]bool{}, laneOf(&same[0])
	for i := range same {
		l := laneOf(&same[i])
		gains[l], traces[l.trace] = gains[l]+same[i].Gain, true
		if gains[l] > gains[best] {
			best = l
		}
	}
	whole := same[slices.IndexFunc(same, func(f Finding) bool { return laneOf(&f) == best })]
	whole.Gain, whole.Traces = gains[best], len(traces)
	named := map[string]bool{"": true, whole.Subject: true}
	for i := range same {
		f := &same[i]
		if !named[f.Subject] {
			named[f.Subject], whole.Others = true, append(whole.Others, f.Subject)
		}
		if laneOf(f) == best && f.Certainty == UpperBound {
			whole.Certainty = UpperBound
		}
	}
	return whole
}

// ranked drops the findings that are too small to matter, and orders the rest. Warnings come last.
func ranked(findings []Finding, active int64) []Finding {
	for i := range findings {
		findings[i].Gain = min(findings[i].Gain, active)
	}
	findings = slices.DeleteFunc(findings, func(f Finding) bool {
		return f.Certainty != Warning && (f.Gain < leastGain || f.worth() < active/100*leastPercent)
	})
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.worth(), a.worth()) })
	// Bounds are often about the same kernels, so only the largest may come before an estimate.
	if first := slices.IndexFunc(findings, func(f Finding) bool { return f.Certainty == UpperBound }); first >= 0 {
		slices.SortStableFunc(findings[first+1:], func(a, b Finding) int { return cmp.Compare(a.Certainty, b.Certainty) })
	}
	return findings
}

func (f *Finding) worth() int64 {
	return [...]int64{Estimate: f.Gain, UpperBound: f.Gain / boundDiscount, Warning: 0}[f.Certainty]
}
