package otf2

import (
	"fmt"
	"strings"

	"github.com/roclens/roclens/trace"
)

// A place is a process, a process's use of a GPU, a whole GPU or, with neither, the whole run.
type place struct {
	process trace.ProcessID
	gpu     trace.GPUID
}

const rootNode ref = 0

func (e *exporter) defineNode(name, class string, parent ref, domain byte) ref {
	d := e.definitions
	node := d.define(defineNode, fields{}.ref(d.text(name)).ref(d.text(class)).ref(parent))
	d.add(defineNodeDomain, fields{}.ref(node).small(domain))
	return node
}

func (e *exporter) property(node ref, name, value string) {
	if d := e.definitions; value != "" {
		// The value comes twice: first where readers before OTF2 2.0 look for it.
		d.add(defineNodeProperty, fields{}.ref(node).ref(d.text(name)).ref(d.text(value)).small(typeString).ref(d.text(value)))
	}
}

func (e *exporter) gpuNode(id trace.GPUID) ref {
	if e.gpuNodes[id] == rootNode {
		e.gpuNodes[id] = e.defineNode(e.gpuName(id), "accelerator", rootNode, domainAccelerator)
		e.property(e.gpuNodes[id], "product", e.GPU(id).Product)
		e.property(e.gpuNodes[id], "architecture", e.GPU(id).Architecture)
	}
	return e.gpuNodes[id]
}

func (e *exporter) group(p place) ref {
	self, known := e.groups[p]
	if !known {
		name, kind, node, creator := e.marked(e.processName(p.process)), byte(groupProcess), rootNode, undefined
		if p.gpu != 0 {
			// Every group on an accelerator needs a process that made it.
			name, kind, node, creator = e.gpuName(p.gpu)+" of "+name, groupAccelerator, e.gpuNode(p.gpu), e.group(place{process: p.process})
		}
		self = e.definitions.define(defineGroup, fields{}.ref(e.definitions.text(name)).small(kind).ref(node).ref(creator))
		e.groups[p] = self
	}
	return self
}

func (e *exporter) marked(name string) string {
	if e.simulated {
		return name + " (simulated)"
	}
	return name
}

func (e *exporter) gpuName(id trace.GPUID) string {
	if number := e.GPU(id).Number; number != trace.Unknown {
		return fmt.Sprint("GPU ", number)
	}
	return "GPU"
}

func (e *exporter) processName(id trace.ProcessID) string {
	if id == 0 {
		return "all processes"
	}
	return numbered("Process", e.Process(id).PID, e.Process(id).Name)
}

func numbered(noun string, number int64, name string) string {
	if number != 0 {
		noun = fmt.Sprint(noun, " ", number)
	}
	return strings.TrimSpace(noun + " " + name)
}
