package rocprofv3

import (
	"cmp"
	"strings"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/symbol"
	"github.com/roclens/roclens/trace"
)

// A Namer names a trace's kernels as rocprofv3 would.
type Namer struct {
	catalog   *trace.Catalog
	options   Options
	formatted []string        // by ID
	openMP    map[string]bool // the names of ranges that rename nothing
}

// NewNamer reads the ranges if kernels are to be renamed.
func NewNamer(r *trace.Reader, o Options) *Namer {
	n := &Namer{catalog: &r.Catalog, options: o, formatted: make([]string, len(r.Kernels)+1), openMP: map[string]bool{}}
	if o.Rename {
		for rows := range trace.Events[trace.Range](r, trace.Always) {
			for i := range rows {
				if rows[i].Marker == trace.OpenMP {
					n.openMP[rows[i].Name] = true
				}
			}
		}
	}
	return n
}

// Formatted is the name of the kernel's symbol, under Mangled and Truncate.
func (n *Namer) Formatted(id trace.KernelID) string {
	if uint64(id) >= uint64(len(n.formatted)) {
		id = 0
	}
	name := &n.formatted[id]
	if *name == "" {
		switch s := n.catalog.Kernel(id).Symbol; {
		case s == "":
			*name = analysis.KernelName(trace.Kernel{})
		case n.options.Truncate:
			*name = Truncated(symbol.Demangle(s))
		case n.options.Mangled:
			*name = Descriptor(s)
		default:
			*name = symbol.Demangle(s)
		}
	}
	return *name
}

// Renamed is the name that the program gave one run of a kernel, or "". It takes the Work's Ranges.
func (n *Namer) Renamed(id trace.KernelID, ranges string) string {
	if label := n.catalog.Kernel(id).Label; label != "" || !n.options.Rename {
		return label
	}
	for ranges != "" {
		i := strings.LastIndex(ranges, trace.RangeSeparator)
		if name := ranges[i+1:]; !n.openMP[name] {
			return name
		}
		ranges = ranges[:max(i, 0)]
	}
	return ""
}

// Descriptor is the symbol of a kernel's descriptor. A name that was imported demangled stays as it is.
func Descriptor(kernelSymbol string) string {
	if kernelSymbol == "" || strings.ContainsAny(kernelSymbol, " (<") {
		return kernelSymbol
	}
	return kernelSymbol + ".kd"
}

// Truncated is a demangled name without its result, namespaces, template arguments and parameters.
func Truncated(name string) string {
	const opening, closing = "(<[", ")>]"
	rest := strings.TrimRight(name, " ")
	for rest != "" {
		bracket := strings.IndexByte(closing, rest[len(rest)-1])
		if bracket < 0 {
			break
		}
		end := len(rest) - 1
		for depth := 1; depth > 0 && end > 0; {
			switch end--; rest[end] {
			case closing[bracket]:
				depth++
			case opening[bracket]:
				depth--
			}
		}
		rest = strings.TrimRight(rest[:end], " ")
	}
	return cmp.Or(rest[strings.LastIndexAny(rest, " :")+1:], name)
}
