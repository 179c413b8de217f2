// Package launcher finds a process's place in a job of many ranks, from the variables that launchers set.
package launcher

import (
	"slices"
	"strconv"
)

// A Rank is a process's place in a job. Its Size is 0 outside one.
type Rank struct {
	Number, Size int
	// Variable is the one that gave the Number.
	Variable string
}

// An Environment looks up a variable, as os.Getenv does.
type Environment func(name string) string

// A convention is one launcher's pair of variables.
type convention struct {
	rank, size string
	sign       string // if there is one, it must be set too
}

// A rank inherits the variables of the launchers around its own, so the innermost come first:
// torchrun runs under mpirun or srun, and mpirun starts its daemons with srun.
var conventions = []convention{
	{"RANK", "WORLD_SIZE", "LOCAL_RANK"}, // torchrun, DeepSpeed and Accelerate
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", ""},
	{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", ""},
	{"PMI_RANK", "PMI_SIZE", ""}, // MPICH and Intel MPI
	{"MPI_RANKID", "MPI_NRANKS", ""},
	{"FLUX_TASK_RANK", "FLUX_JOB_SIZE", ""},
	{"RANK", "WORLD_SIZE", ""}, // by itself it may number a job's nodes, as Kubeflow's does
	{slurmRank, "SLURM_STEP_NUM_TASKS", ""},
	{slurmRank, "SLURM_NTASKS", ""},
}

const slurmRank, slurmStep, slurmBatch = "SLURM_PROCID", "SLURM_STEP_ID", "ENVIRONMENT"

// Variables names all that Find looks up.
func Variables() []string {
	names := []string{slurmStep, slurmBatch}
	for _, c := range conventions {
		for _, name := range []string{c.rank, c.size, c.sign} {
			if name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Find returns the rank that the innermost launcher of several processes gave.
func Find(env Environment) Rank {
	for _, c := range conventions {
		if c.sign != "" && env(c.sign) == "" || c.rank == slurmRank && isSlurmShell(env) {
			continue
		}
		if rank := From(env, c.rank, c.size); rank.Size > 1 && rank.Number < rank.Size {
			return rank
		}
	}
	return Rank{}
}

// isSlurmShell recognises sbatch's script and salloc's shell. They have task 0's variables, and run alone.
func isSlurmShell(env Environment) bool {
	const lastOrdinaryStep = 0xfffffff0
	step, err := strconv.ParseInt(env(slurmStep), 10, 64)
	if err != nil {
		return env(slurmBatch) == "BATCH"
	}
	return step < 0 || step > lastOrdinaryStep
}

// From reads two variables.
func From(env Environment, rankVariable, sizeVariable string) Rank {
	number, numberErr := strconv.Atoi(env(rankVariable))
	size, sizeErr := strconv.Atoi(env(sizeVariable))
	if numberErr != nil || sizeErr != nil || number < 0 {
		return Rank{}
	}
	return Rank{number, size, rankVariable}
}
