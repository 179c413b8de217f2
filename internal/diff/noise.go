package diff

import (
	"math"
	"strings"
)

// A leeway is a share of a duration, plus a time in nanoseconds.
type leeway struct{ share, time float64 }

// at gives the leeway as the logarithm of a ratio, for the shorter of two durations.
func (l leeway) at(duration float64) float64 { return math.Log1p(l.share + l.time/max(duration, 1)) }

// A temperament is how far things of one sort move between two runs of one program, which no one run can show.
type temperament struct {
	// What a whole run drifts by: in its typical duration, and in its mean, which has the interruptions too.
	typical, tail leeway
	// lone is for events that are too few to have a spread.
	lone leeway
	// session is what all of a side's repeated runs may share, such as the machine's load or heat.
	session leeway
	// The number of events varies by a share, and by so many more.
	count, extra float64

	// waits is set if its duration only mirrors other work, and polls if its count does.
	waits, polls bool
}

const microsecond, millisecond, second = 1e3, 1e6, 1e9

func temperamentOf(kind Kind, it *item, simulated bool) temperament {
	host := temperament{
		typical: leeway{0.6, 5 * microsecond}, tail: leeway{2, 200 * microsecond},
		lone: leeway{2, 2 * second}, session: leeway{0.25, 2 * microsecond}, count: 0.02,
	}
	switch {
	case kind == Kernel && !containsAny(it.name, "nccl", "rccl", "mscclKernel"): // those wait for other ranks
		return temperament{
			typical: leeway{0.04, 50}, tail: leeway{0.1, microsecond},
			lone: leeway{0.3, 5 * microsecond}, session: leeway{0.02, 20}, count: 0.02,
		}
	case kind == Copy && !simulated: // the virtual GPU's copies are the host's work
		host.typical, host.tail, host.lone = leeway{0.3, 2 * microsecond}, leeway{1, 20 * microsecond}, leeway{2, 10 * millisecond}
	case kind == Call:
		host.typical, host.lone = leeway{1, 5 * microsecond}, leeway{9, 5 * second}
		host.waits = containsAny(it.name, "Synchronize", "_wait_")
		host.polls = containsAny(it.name, "Query", "hsa_signal_", "hsa_amd_signal_", "hsa_queue_load_", "hsa_system_get_info", "GetAsyncError")
		host.waits = host.waits || host.polls
		if strings.HasPrefix(it.name, "hsa_") { // HIP makes as many as its timing calls for
			host.count, host.extra = 0.5, 20
		}
	}
	return host
}

func containsAny(name string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(name, part) {
			return true
		}
	}
	return false
}
