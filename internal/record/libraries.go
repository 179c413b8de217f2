package record

import (
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/roclens/roclens/internal/doctor"
	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// libraries is the code that a process has loaded.
type libraries struct {
	loaded   []library // by address
	runtimes []string  // the paths of ROCm's
	// stages is set if a runtime above HSA takes memory, and passes copies through it, on the program's behalf.
	stages bool

	// What is known of addresses, until other code is loaded there.
	stacks     map[string]trace.FrameID
	scopeNames map[scopeSite]string
}

type library struct {
	path             string
	bias, start, end uint64
	isRuntime        bool // ROCm's, OpenMP's or the probe
}

func newLibraries() libraries {
	return libraries{stacks: map[string]trace.FrameID{}, scopeNames: map[scopeSite]string{}}
}

func (ls *libraries) after(address uint64) int {
	return sort.Search(len(ls.loaded), func(i int) bool { return ls.loaded[i].end > address })
}

func (ls *libraries) at(address uint64) *library {
	if i := ls.after(address); i < len(ls.loaded) && ls.loaded[i].start <= address {
		return &ls.loaded[i]
	}
	return nil
}

func (p *process) defineLibrary(r probe.LibraryRecord, path string) {
	ls := &p.libraries
	if known := ls.at(r.Start); r.Start >= r.End || known != nil && known.path == path && known.bias == r.Bias {
		return
	}
	first := ls.after(r.Start)
	end := first
	for end < len(ls.loaded) && ls.loaded[end].start < r.End {
		end++
	}
	if end > first {
		clear(ls.stacks)
		clear(ls.scopeNames)
	}
	name, isROCm := filepath.Base(path), doctor.IsRuntimeLibrary(path)
	ls.loaded = slices.Replace(ls.loaded, first, end,
		library{path, r.Bias, r.Start, r.End, isROCm || strings.HasPrefix(path, "/proc/") || strings.HasPrefix(name, "libomp.")})
	ls.stages = ls.stages || strings.HasPrefix(name, "libamdhip64") || strings.HasPrefix(name, "libomptarget")
	if !isROCm {
		return
	}
	// The file's own name has its version.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if !slices.Contains(ls.runtimes, path) {
		ls.runtimes = append(ls.runtimes, path)
		p.catalog.Libraries = append(p.catalog.Libraries, trace.Library{Process: p.id, Path: path})
	}
}
