package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/roclens/roclens/internal/kfdevents"
	"github.com/roclens/roclens/internal/sensors"
	"github.com/roclens/roclens/internal/units"
	"github.com/roclens/roclens/trace"
)

// A GPU counts as slowed while it is this busy, in percent, and its clock is below this share of what it reached before.
const (
	loadedPercent = 90
	slowedClock   = 0.85
	slowedSamples = 3
)

// A throttle follows one GPU's sensors and the driver's reports.
type throttle struct {
	samples                   []trace.Sample
	reports                   int64
	count, slowed, lost       int64
	peak, lowest, heat, power int64
	where                     Place
}

func watchThrottling(p *Pass) func() []Finding {
	gpus := map[trace.GPUID]*throttle{}
	of := func(id trace.GPUID) *throttle {
		if gpus[id] == nil {
			gpus[id] = &throttle{where: Place{GPU: id}}
		}
		return gpus[id]
	}
	watch(p, func(activities []trace.Activity) {
		for _, a := range activities {
			if a.Kind == trace.Driver && a.Name == kfdevents.Throttling {
				of(a.GPU).reports++
				of(a.GPU).where.cover(a.Start, a.End)
			}
		}
	})
	watch(p, func(samples []trace.Sample) {
		for _, s := range samples {
			switch s.Metric {
			case sensors.ShaderClock, sensors.Busy, sensors.Temperature, sensors.Power:
				of(s.GPU).samples = append(of(s.GPU).samples, s)
			}
		}
	})
	used := map[trace.GPUID]bool{} // the sensors also tell of GPUs that are busy for others
	watch(p, func(dispatches []trace.Dispatch) {
		for i := range dispatches {
			if i == 0 || dispatches[i].GPU != dispatches[i-1].GPU {
				used[dispatches[i].GPU] = true
			}
		}
	})
	return func() (findings []Finding) {
		for id, t := range gpus {
			if t.follow(p.Active); used[id] && (t.count >= slowedSamples || t.reports > 0) {
				findings = append(findings, t.finding())
			}
		}
		return findings
	}
}

func (t *throttle) follow(active trace.Window) {
	slices.SortStableFunc(t.samples, func(a, b trace.Sample) int { return cmp.Compare(a.Time, b.Time) })
	now := map[string]int64{}
	for i := 0; i+1 < len(t.samples); i++ {
		s := t.samples[i]
		now[s.Metric] = s.Value
		from, to, clock := max(s.Time, active.From), min(t.samples[i+1].Time, active.To), now[sensors.ShaderClock]
		if from >= to || now[sensors.Busy] < loadedPercent || clock <= 0 {
			continue
		}
		if t.peak = max(t.peak, clock); float64(clock) < slowedClock*float64(t.peak) {
			t.count, t.slowed = t.count+1, t.slowed+to-from
			t.lost += int64(float64(to-from) * (1 - float64(clock)/float64(t.peak)))
			t.lowest, t.heat, t.power = min(clock, cmp.Or(t.lowest, clock)), max(t.heat, now[sensors.Temperature]), max(t.power, now[sensors.Power])
			t.where.cover(from, to)
		}
	}
}

func (t *throttle) finding() Finding {
	f := Finding{Title: "The driver reported throttling", Certainty: Warning, Where: t.where,
		Try: "Check the cooling and the power cap with `amd-smi metric`. Until that is settled, expect kernel times to vary from run to run."}
	if t.count >= slowedSamples {
		f.Title, f.Gain, f.Certainty = "The GPU's clock fell under load", t.lost, UpperBound
		f.Evidence = fmt.Sprintf("For %s the GPU was busy with its shader clock as low as %s, after reaching %s", units.Duration(t.slowed),
			units.Measured(sensors.ShaderClock, t.lowest), units.Measured(sensors.ShaderClock, t.peak))
		if t.heat > 0 && t.power > 0 {
			f.Evidence += fmt.Sprintf(", at up to %s and %s", units.Measured(sensors.Temperature, t.heat), units.Measured(sensors.Power, t.power))
		}
		f.Evidence += "."
	}
	if t.reports > 0 {
		f.Evidence = strings.TrimSpace(f.Evidence + " The driver reported thermal throttling " + units.Counted(t.reports, "time", "times") + ".")
	}
	return f
}
