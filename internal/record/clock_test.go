package record

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

// The counter drifts, and each measurement of it is off by up to the noise.
func TestClockFollowsAndNeverChangesItsMind(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nsPerTick := rapid.SampledFrom([]float64{0.26, 1, 10, 40}).Draw(t, "period") * (1 + rapid.Float64Range(-1e-4, 1e-4).Draw(t, "drift"))
		noise := rapid.SampledFrom([]int64{0, 50, 4000}).Draw(t, "noise")
		const origin, boot = 1 << 50, 86400e9
		truth := func(ticks int64) int64 { return boot + int64(float64(ticks-origin)*nsPerTick) }

		var c clock
		var given []point
		ticks, period := int64(origin), int64(4e6/nsPerTick)
		for step := range 40 {
			c.add(ticks, truth(ticks)+rapid.Int64Range(-noise, noise).Draw(t, "error"))
			if step > 0 {
				asked := ticks + rapid.Int64Range(0, period).Draw(t, "ahead")
				c.given = max(c.given, asked)
				given = append(given, point{asked, c.convert(asked)})
			}
			ticks += period
			period = min(period*5/4, int64(100e6/nsPerTick))
		}
		for i, p := range given {
			if again := c.convert(p.ticks); math.Abs(float64(again-p.ns)) > 1 {
				t.Fatalf("tick %d was at %d and is now at %d", p.ticks, p.ns, again)
			}
			if off := math.Abs(float64(p.ns - truth(p.ticks))); off > float64(4*noise+100) {
				t.Fatalf("tick %d is off by %v ns", p.ticks, off)
			}
			if i > 0 && p.ns < given[i-1].ns {
				t.Fatalf("the clock ran backwards at %v", p)
			}
		}
	})
}

func TestClockStaysSmallAndFollowsAStep(t *testing.T) {
	var c clock
	const points, period, step = 3 * maxKnots, 100e6, 5e9
	for i := range int64(points) {
		c.given = i * period / 10
		c.add(i*period/10, 1+i*period+min(i/(points/2), 1)*step)
	}
	early, late := c.convert(100*period/10), c.convert((points-1)*period/10)
	if len(c.knots) > maxKnots || early != 1+100*period || math.Abs(float64(late-1-(points-1)*period-step)) > 10 {
		t.Errorf("%d knots; converted to %d and %d", len(c.knots), early, late)
	}
}
