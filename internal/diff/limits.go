package diff

import (
	"slices"
)

// Limits say which real changes are regressions.
type Limits struct {
	// Threshold is the share by which a name's time may grow.
	Threshold float64
	// MinShare is the least that counts: of the GPUs' busy time for their work, and of the run's length for the host's.
	MinShare float64
	Kinds    []Kind
}

// DefaultLimits are those of the command.
func DefaultLimits() Limits { return Limits{0.05, 0.001, []Kind{Kernel, Copy, Call, Range}} }

func (l Limits) markRegressions(result *Result) {
	// Work that replaces other work, as a fused or renamed kernel does, is set against it.
	var gained, saved [GPU + 1]float64
	pool := func(k Kind) Kind {
		if k == Copy {
			return Kernel
		}
		return k
	}
	for i := range result.Rows {
		if r := &result.Rows[i]; r.Count.changed() {
			gained[pool(r.Kind)] += max(r.Stake, 0)
			saved[pool(r.Kind)] -= min(r.Stake, 0)
		}
	}
	for i := range result.Rows {
		r := &result.Rows[i]
		whole := result.A.elapsed
		if r.Kind <= Copy {
			whole = float64(result.A.busy) / float64(result.A.Runs)
		}
		if r.Stake <= l.MinShare*whole || !slices.Contains(l.Kinds, r.Kind) {
			continue
		}
		slower := r.Duration.changed() && r.Change > l.Threshold
		// A new range marks time, and need not add any.
		more := (r.Count == More || r.Count == Added) && r.Kind != Range && r.Stake > l.Threshold*r.A.Time &&
			gained[pool(r.Kind)] > (1+l.Threshold)*saved[pool(r.Kind)]
		r.Regression = slower || more
	}
}
