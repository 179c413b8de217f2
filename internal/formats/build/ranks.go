package build

import (
	"fmt"
	"slices"
	"strings"

	"github.com/roclens/roclens/trace"
)

// Other formats know one machine, so what would clash gets another number.
const (
	firstSpareID = 8_000_000 // for pids and tids: above Linux's, and above those that the exports make up
	hostStride   = 100       // the second host's GPU 3 becomes GPU 103
)

// MergeRanks is like Merge for the ranks of a job, in order. It keeps apart the processes
// and GPUs of different hosts, and changes the readers' catalogs to do so.
func MergeRanks(readers []*trace.Reader) (*trace.Reader, error) {
	if len(readers) == 1 {
		return readers[0], nil
	}
	ids, machines := spareIDs{taken: map[int64]bool{}, next: firstSpareID}, machines{}
	hosts := make([]*machine, len(readers))
	for i, r := range readers {
		ids.keepApart(&r.Catalog)
		hosts[i] = machines.of(r)
	}
	for i, r := range readers {
		hosts[i].renumber(&r.Catalog, len(machines.all) > 1)
	}
	first := &readers[0].Catalog
	if ids.next > firstSpareID {
		first.Notes = append(first.Notes, trace.Note{Text: fmt.Sprintf("Pids and tids from %d on stand for ones that an earlier rank has too.", firstSpareID)})
	}
	if len(machines.all) > 1 {
		first.Notes = append(first.Notes, trace.Note{Text: fmt.Sprintf("GPUs are numbered from %d on the second host, from %d on the third, and so on.", hostStride, 2*hostStride)})
	}
	if slices.ContainsFunc(readers, func(r *trace.Reader) bool { return r.Run.Clock != first.Run.Clock || r.Run.Host != first.Run.Host }) {
		first.Run.Host, first.Run.Clock = "", 0
	}
	first.Run.Rank, first.Run.Ranks = 0, 0 // the processes have theirs
	return Merge(readers)
}

// NameRanks adds to each process's name its rank and host, for formats that have no place for them.
func NameRanks(c *trace.Catalog) {
	for i := range c.Processes {
		if p := &c.Processes[i]; p.Ranks != 0 && p.Host != "" {
			p.Name = strings.TrimSpace(fmt.Sprintf("%s (rank %d on %s)", p.Name, p.Rank, p.Host))
		} else if p.Ranks != 0 {
			p.Name = strings.TrimSpace(fmt.Sprintf("%s (rank %d)", p.Name, p.Rank))
		}
	}
}

type spareIDs struct {
	taken map[int64]bool
	next  int64
}

func (s *spareIDs) keepApart(c *trace.Catalog) {
	own := map[int64]int64{}
	change := func(id *int64) {
		if _, known := own[*id]; !known {
			for own[*id] = *id; s.taken[own[*id]]; s.next++ {
				own[*id] = s.next
			}
			s.taken[own[*id]] = true
		}
		*id = own[*id]
	}
	forEach(c.Processes, func(p *trace.Process) { change(&p.PID) })
	forEach(c.Threads, func(t *trace.Thread) {
		if t.TID != 0 {
			change(&t.TID)
		}
	})
	forEach(c.Processes, func(p *trace.Process) {
		if parent, known := own[p.ParentPID]; known && p.ParentPID != 0 {
			p.ParentPID = parent
		}
	})
}

type machine struct {
	index int64
	// By PCI address. Ranks that are each shown only their own GPU all call it 0, so a number that is taken moves up.
	numbers map[string]int64
	taken   map[int64]bool
}

type machines struct {
	all    []*machine
	byName map[string]*machine
}

// of takes a rank without a host to be on the last rank's, unless it works on a GPU of the same number.
func (ms *machines) of(r *trace.Reader) *machine {
	m := ms.byName[r.Run.Host]
	used := map[int64]bool{}
	if r.Run.Host == "" {
		for w := range trace.AllWork(r) {
			if number := r.GPU(w.GPU).Number; w.GPU != 0 && !used[number] {
				if used[number] = true; m != nil && m.taken[number] {
					m = nil
				}
			}
		}
	}
	if m == nil {
		m = &machine{index: int64(len(ms.all)), numbers: map[string]int64{}, taken: map[int64]bool{}}
		if ms.all = append(ms.all, m); ms.byName == nil {
			ms.byName = map[string]*machine{}
		}
		ms.byName[r.Run.Host] = m
	}
	for number := range used {
		m.taken[number] = true
	}
	return m
}

func (m *machine) renumber(c *trace.Catalog, amongOthers bool) {
	forEach(c.GPUs, func(g *trace.GPU) {
		if g.PCIAddress != "" && c.Run.Host != "" {
			if _, known := m.numbers[g.PCIAddress]; !known {
				for m.taken[g.Number] {
					g.Number++
				}
				m.numbers[g.PCIAddress], m.taken[g.Number] = g.Number, true
			}
			g.Number = m.numbers[g.PCIAddress]
		}
		if amongOthers {
			g.Number = max(g.Number, 0) + m.index*hostStride
		}
	})
	forEach(c.Agents, func(a *trace.Agent) { a.Node += m.index * hostStride })
}
