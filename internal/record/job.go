package record

import (
	"crypto/sha256"
	"encoding/binary"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roclens/roclens/internal/launcher"
	"github.com/roclens/roclens/trace"
)

// placeInJob adds what it takes to put a rank's trace beside the others'.
func placeInJob(run *trace.Run, rank launcher.Rank) {
	if rank.Size == 0 {
		return
	}
	run.Rank, run.Ranks = int64(rank.Number), int64(rank.Size)
	run.Host, _ = os.Hostname()
	run.Clock, run.UnixError = clockIdentity(), unixError()
}

// clockIdentity is a hash of what decides CLOCK_BOOTTIME's zero: the boot, and the offsets of our time namespace.
func clockIdentity() int64 {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return 0
	}
	offsets, _ := os.ReadFile("/proc/self/timens_offsets") // older kernels have no such namespaces
	sum := sha256.Sum256(append(boot, offsets...))
	return int64(binary.LittleEndian.Uint64(sum[:])>>1 | 1)
}

func unixError() int64 {
	var clock unix.Timex // without Modes, the call only reads
	if state, err := unix.Adjtimex(&clock); err != nil || state == unix.TIME_ERROR {
		return 0
	}
	return max(1, clock.Maxerror) * int64(time.Microsecond)
}

// describeProcess reads the text of a process's record: its name, and those of the launchers' variables that it has.
func describeProcess(text string) trace.Process {
	name, settings, _ := strings.Cut(text, "\x00")
	rank := launcher.Find(func(variable string) string {
		_, rest, _ := strings.Cut("\x00"+settings, "\x00"+variable+"=")
		value, _, _ := strings.Cut(rest, "\x00")
		return value
	})
	return trace.Process{Name: name, Rank: int64(rank.Number), Ranks: int64(rank.Size)}
}
