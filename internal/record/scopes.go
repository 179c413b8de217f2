package record

import (
	"cmp"

	"github.com/roclens/roclens/probe"
)

// openMPScopes names OpenMP's constructs, by the numbers that OMPT gives their kinds.
var openMPScopes = map[uint32]string{
	probe.ScopeParallel: "parallel", probe.ScopeParallel + 1: "teams", probe.ScopeMasked: "masked", probe.ScopeTask: "task",

	probe.ScopeWork + 1: "loop", probe.ScopeWork + 2: "sections", probe.ScopeWork + 3: "single", probe.ScopeWork + 5: "workshare",
	probe.ScopeWork + 6: "distribute", probe.ScopeWork + 7: "taskloop", probe.ScopeWork + 8: "scope",

	probe.ScopeSync + 3: "barrier", probe.ScopeSync + 4: "runtime's barrier", probe.ScopeSync + 5: "taskwait",
	probe.ScopeSync + 6: "taskgroup", probe.ScopeSync + 7: "reduction", probe.ScopeSync + 8: "implicit barrier",

	probe.ScopeLock + 1: "wait for lock", probe.ScopeLock + 5: "wait for critical", probe.ScopeLock + 6: "wait for atomic",
	probe.ScopeLock + 7: "wait for ordered",

	probe.ScopeTarget + 1: "target", probe.ScopeTarget + 2: "target enter data", probe.ScopeTarget + 3: "target exit data",
	probe.ScopeTarget + 4: "target update",

	probe.ScopeData + 1: "map alloc", probe.ScopeData + 2: "map to", probe.ScopeData + 3: "map from",
	probe.ScopeData + 4: "map delete", probe.ScopeData + 5: "map associate", probe.ScopeData + 6: "map disassociate",
}

// A scopeSite is one of OpenMP's constructs in the program's code.
type scopeSite struct {
	kind    uint32
	address uint64
}

// scope handles the beginning or end of one of OpenMP's or Kokkos's ranges.
func (t *threadRing) scope(r record) bool {
	v := *(*probe.ScopeRecord)(r.at)
	if v.Marker >= probe.Markers {
		return false
	}
	if r.Kind == probe.RecordScopeEnd {
		t.pop(v.Marker, v.Kind, t.p.hostTime(v.Time))
		return true
	}
	open := t.open(r)
	open.marker, open.scope, open.bytes = v.Marker, v.Kind, int64(v.Bytes)
	if v.Marker == probe.MarkerOpenmp {
		open.name = t.p.scopeName(scopeSite{v.Kind, v.Site})
	} else if v.Kind == probe.ScopeData {
		open.name = "deep copy to " + open.name
	}
	t.push(open)
	return true
}

func (p *process) scopeName(site scopeSite) string {
	name := p.libraries.scopeNames[site]
	if name == "" {
		name = cmp.Or(openMPScopes[site.kind], "construct")
		if place := p.describeSite(site.address); place != "" {
			name += " in " + place
		}
		p.libraries.scopeNames[site] = name
	}
	return name
}
