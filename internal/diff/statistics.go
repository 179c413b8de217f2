package diff

import (
	"math"
	"slices"
)

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// squares sums the squared distances from the mean.
func squares(values []float64) (sum float64) {
	centre := mean(values)
	for _, v := range values {
		sum += (v - centre) * (v - centre)
	}
	return sum
}

// A confidence is how many standard deviations of a normal distribution a change must exceed.
type confidence float64

// confidenceFor allows one false alarm in 100 among so many tests, and never more than one in 1,000 for each.
func confidenceFor(tests int) confidence {
	return confidence(math.Sqrt2 * math.Erfcinv(0.01/float64(max(tests, 10))))
}

// student approximates the matching quantile of Student's t, for at least 3 degrees of freedom.
func (z confidence) student(freedom int) float64 {
	n := float64(freedom)
	return math.Sqrt(n * math.Expm1(float64(z*z)*(n-1.5)/((n-1)*(n-1))))
}

const leastFreedom = 3

// An estimate is a value, and how far chance could have moved it.
type estimate struct{ value, margin float64 }

// trimmed is Yuen's interval for the mean without the outer fifths. It sorts the values.
func (z confidence) trimmed(values []float64) estimate {
	slices.Sort(values)
	n := len(values)
	cut := max(min(n/5, (n-leastFreedom-1)/2), 0)
	kept := values[cut : n-cut]
	if len(kept) <= leastFreedom {
		return estimate{mean(kept), math.Inf(1)}
	}
	clamped := make([]float64, n)
	for i, v := range values {
		clamped[i] = min(max(v, kept[0]), kept[len(kept)-1])
	}
	return estimate{mean(kept), z.student(len(kept)-1) * math.Sqrt(squares(clamped)/float64(len(kept)*(len(kept)-1)))}
}

// difference is Student's interval for the mean of b less that of a.
func (z confidence) difference(a, b []float64) estimate {
	freedom := len(a) + len(b) - 2
	if freedom < leastFreedom {
		return estimate{mean(b) - mean(a), math.Inf(1)}
	}
	variance := (squares(a) + squares(b)) / float64(freedom) * (1/float64(len(a)) + 1/float64(len(b)))
	return estimate{mean(b) - mean(a), z.student(freedom) * math.Sqrt(variance)}
}

// logRatio adds a nanosecond to each, as a duration can be 0.
func logRatio(a, b float64) float64 { return math.Log((b + 1) / (a + 1)) }
