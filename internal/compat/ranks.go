package compat

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/roclens/roclens/internal/boottime"
	"github.com/roclens/roclens/internal/launcher"
)

// The first pair that is complete counts, as in AMD's tools: launcher.Find would give their files other names.
var rankVariables = [][2]string{
	{"PBS_NODENUM", "PBS_O_TASKNUM"}, {"SLURM_PROCID", "SLURM_NTASKS"}, {"PMI_RANK", "PMI_SIZE"},
	{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"}, {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
	{"MPI_RANKID", "MPI_NRANKS"}, {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}, {"MPI_RANK", "MPI_SIZE"},
	{"RANK", "WORLD_SIZE"}, // torchrun
}

// FindRank reads the launchers' variables.
func FindRank() launcher.Rank {
	for _, pair := range rankVariables {
		if rank := launcher.From(os.Getenv, pair[0], pair[1]); rank.Size > 0 {
			return rank
		}
	}
	return launcher.Rank{}
}

// LaunchAge is how long ago the launcher of this process's fellow ranks started, or 0 if it has none.
// A short rank can end before another starts, and its files are still this run's.
func LaunchAge() time.Duration {
	rank := FindRank()
	if rank.Size < 2 {
		return 0
	}
	for pid := os.Getppid(); pid > 1; {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		const parentField, startField, tick = 1, 19, 10 * time.Millisecond // after the program's name
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= startField {
			break
		}
		environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		if !bytes.Contains(append([]byte{0}, environment...), []byte("\x00"+rank.Variable+"=")) {
			started, _ := strconv.ParseInt(fields[startField], 10, 64)
			return min(time.Duration(boottime.Now())-time.Duration(started)*tick, maxLaunchAge)
		}
		pid, _ = strconv.Atoi(fields[parentField])
	}
	return 0
}

// maxLaunchAge keeps a launcher that stays for many runs, such as an interactive shell, from claiming them all.
const maxLaunchAge = time.Minute
