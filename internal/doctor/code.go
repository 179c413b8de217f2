package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/roclens/roclens/internal/codeobj"
)

// checkCode looks for GPU code in the program and in its libraries.
func checkCode(program string, libraries, gpus []string) Check {
	check := Check{Good: "It has no GPU code of its own to check."}
	for _, path := range append([]string{executableOf(program)}, libraries...) {
		targets := codeobj.Targets(path)
		if len(targets) == 0 {
			continue
		}
		check.Good = "It has code for " + strings.Join(gpus, ", ") + "."
		if !slices.ContainsFunc(gpus, func(gpu string) bool { return codeobj.Runs(targets, gpu) }) {
			check.Findings = append(check.Findings, found("Rebuild it with --offload-arch="+gpus[0]+".",
				"%s has no code for this GPU (%s), only for %s.", filepath.Base(path), strings.Join(gpus, ", "), strings.Join(targets, ", "))...)
		}
	}
	return check
}
