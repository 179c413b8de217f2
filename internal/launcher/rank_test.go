package launcher

import (
	"slices"
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	const sbatch, srun = "ENVIRONMENT=BATCH SLURM_PROCID=0 SLURM_NTASKS=16 ", "SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 "
	for settings, want := range map[string][2]int{
		"":                              {},
		"SLURM_PROCID=3 SLURM_NTASKS=4": {3, 4},
		sbatch:                          {},
		sbatch + srun:                   {1, 2},
		"SLURM_STEP_ID=4294967290 SLURM_PROCID=0 SLURM_NTASKS=8":            {},
		sbatch + "PMI_RANK=5 PMI_SIZE=8":                                    {5, 8},
		sbatch + srun + "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8":     {5, 8},
		srun + "PMI_RANK=1 PMI_SIZE=2 RANK=9 WORLD_SIZE=16 LOCAL_RANK=1":    {9, 16},
		"RANK=1 WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8": {5, 8},
		srun + "RANK=0 WORLD_SIZE=1 LOCAL_RANK=0":                           {1, 2},
		"PMI_RANK=0 PMI_SIZE=1":                                             {},
		"RANK=4 WORLD_SIZE=4":                                               {},
		"RANK=first WORLD_SIZE=4":                                           {},
	} {
		env := map[string]string{}
		for setting := range strings.FieldsSeq(settings) {
			name, value, _ := strings.Cut(setting, "=")
			env[name] = value
		}
		got := Find(func(name string) string {
			if !slices.Contains(Variables(), name) {
				t.Errorf("%s is not among the Variables", name)
			}
			return env[name]
		})
		if [2]int{got.Number, got.Size} != want {
			t.Errorf("%s: got %v, want %v", settings, got, want)
		}
	}
}
