package analysis

import (
	"cmp"
	"slices"

	"github.com/roclens/roclens/trace"
)

// A GraphID tells a trace's graphs apart.
type GraphID struct {
	Process trace.ProcessID
	Graph   int64
}

type nodeKey struct {
	GraphID
	node int64
	name *Timing // the Summary's row for the kernel or direction, which is cheaper to compare than its name
}

// A node remembers which came after it. Launches repeat, so that spares most look-ups.
type node struct {
	nodeKey
	timing *Timing
	next   *node
}

type graphs struct {
	nodes    map[nodeKey]*node
	last     *node
	work     Tally
	launches int64
	full     bool
}

func (src *Source) addToGraph(w *trace.Work, name *Timing, one Tally) {
	g, key := &src.graphs, nodeKey{GraphID{w.Process, w.Graph}, w.Node, name}
	one.Time = durationOf(w)
	g.work.add(one)
	if w.Node == 1 {
		g.launches++
	}
	if g.last == nil {
		g.nodes, g.last = map[nodeKey]*node{}, &node{}
	}
	if g.last.next == nil || g.last.next.nodeKey != key {
		g.last.next = src.node(key)
	}
	if n := g.last.next; n != nil {
		n.timing.add(w.Start, w.End)
		g.last = n
	}
}

// node returns nil for a new node that there is no room for.
func (src *Source) node(key nodeKey) *node {
	s, g := src.summary, &src.graphs
	n := g.nodes[key]
	switch {
	case n != nil:
	case s.graphRoom < 0:
		g.full = true
	default:
		n = &node{nodeKey: key, timing: newTiming(key.name.Name, "", s.keepDurations)}
		g.nodes[key], s.graphRoom = n, s.graphRoom-rowBytes
	}
	return n
}

// A GraphNode is the work of one name at one place in a graph, over all its launches.
type GraphNode struct {
	*Timing
	GraphID
	Node   int64
	Source *Source
}

// GraphNodes returns the nodes by trace, process, graph and place.
func (s *Summary) GraphNodes() (all []GraphNode) {
	for _, src := range s.Sources {
		first := len(all)
		for key, n := range src.graphs.nodes {
			all = append(all, GraphNode{n.timing, key.GraphID, key.node, src})
		}
		slices.SortFunc(all[first:], func(a, b GraphNode) int {
			return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Graph, b.Graph), cmp.Compare(a.Node, b.Node), byTotal(a.Timing, b.Timing))
		})
	}
	return all
}

// GraphTotals adds up all graphs.
type GraphTotals struct {
	Tally
	Graphs, Launches int64
	// AtLeast says that a live Summary ran out of room to tell Graphs apart. The other numbers are exact.
	AtLeast bool
}

// Graphs adds up the graphs that were launched.
func (s *Summary) Graphs() (total GraphTotals) {
	for _, src := range s.Sources {
		distinct := map[GraphID]bool{}
		for key := range src.graphs.nodes {
			distinct[key.GraphID] = true
		}
		total.add(src.graphs.work)
		total.Graphs += int64(len(distinct))
		total.Launches += src.graphs.launches
		total.AtLeast = total.AtLeast || src.graphs.full
	}
	return total
}
