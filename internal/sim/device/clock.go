package device

import (
	"sync"
	"time"

	"github.com/roclens/roclens/internal/boottime"
)

// TickNS is the period of the GPUs' 100 MHz clock.
const TickNS = 10

// Go's monotonic clock needs no system call, and differs from CLOCK_BOOTTIME
// only by the time that the machine was suspended.
var (
	started   = time.Now()
	startedNS = sync.OnceValue(func() int64 {
		elapsed, ns := boottime.Pair(func() int64 { return int64(time.Since(started)) })
		return ns - elapsed
	})
)

// Now is CLOCK_BOOTTIME in nanoseconds, rounded down to a GPU tick.
func Now() int64 { return (startedNS() + int64(time.Since(started))) / TickNS * TickNS }

// Ticks is what a GPU's clock shows at a time. Each GPU counts from its own
// origin, so a tool that does not convert ticks, or mixes up GPUs, is far off.
func Ticks(gpu int, ns int64) uint64 { return uint64(ns/TickNS) + uint64(gpu+1)<<40 }
