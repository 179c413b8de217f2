package record

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/roclens/roclens/internal/hostcode"
	"github.com/roclens/roclens/internal/symbol"
	"github.com/roclens/roclens/trace"
)

// stacks turns return addresses into the catalog's frames.
type stacks struct {
	resolver hostcode.Resolver
	// The innermost frame at each place that was called from each frame.
	frames map[frameKey]trace.FrameID
}

type frameKey struct {
	caller  trace.FrameID
	library string
	address uint64
}

const (
	maxFrames        = trace.MaxDefinitions / 4
	rememberedStacks = 1 << 14
)

// stackOf takes the addresses innermost first, and leaves out the runtimes' own at that end.
func (p *process) stackOf(addresses []uint64) trace.FrameID {
	if len(addresses) == 0 {
		return 0
	}
	ls := &p.libraries
	key := unsafe.Slice((*byte)(unsafe.Pointer(&addresses[0])), 8*len(addresses))
	if id, known := ls.stacks[string(key)]; known {
		return id
	}
	if len(p.catalog.Frames) > maxFrames {
		p.lose(lossFrames, 1)
		return 0
	}
	for len(addresses) > 0 && ls.at(addresses[0]) != nil && ls.at(addresses[0]).isRuntime {
		addresses = addresses[1:]
	}
	var id trace.FrameID
	for i := len(addresses) - 1; i >= 0; i-- {
		call := addresses[i] - 1
		if l := ls.at(call); l != nil {
			id = p.frame(frameKey{id, l.path, call - l.bias})
		} else { // compiled while the program ran
			id = p.frame(frameKey{id, "", call})
		}
	}
	if len(ls.stacks) == rememberedStacks {
		clear(ls.stacks)
	}
	ls.stacks[string(key)] = id
	return id
}

func (o *output) frame(key frameKey) trace.FrameID {
	id := o.stacks.frames[key]
	if id != 0 {
		return id
	}
	locations := o.stacks.resolver.Lookup(key.library, key.address)
	if len(locations) == 0 {
		locations = []hostcode.Location{{}}
	}
	id = key.caller
	for _, l := range locations {
		id = trace.FrameID(appendID(&o.catalog.Frames, trace.Frame{Caller: id, Function: clip(l.Function), File: clip(l.File), Line: l.Line,
			Library: key.library, Address: int64(key.address)}))
	}
	if o.stacks.frames == nil {
		o.stacks.frames = map[frameKey]trace.FrameID{}
	}
	o.stacks.frames[key] = id
	return id
}

func clip(text string) string { return text[:min(len(text), 64<<10)] }

// describeSite gives a return address as "function:line", or as much of that as the program's file tells.
func (p *process) describeSite(address uint64) string {
	l := p.libraries.at(address - 1)
	if l == nil || l.isRuntime {
		return ""
	}
	call := address - 1 - l.bias
	locations := p.stacks.resolver.Lookup(l.path, call)
	if len(locations) == 0 {
		return fmt.Sprintf("%s+%#x", filepath.Base(l.path), call)
	}
	innermost := locations[len(locations)-1]
	// The compiler makes functions of regions, such as main.omp_outlined.2. Those of tasks have no name of their own.
	original, _, _ := strings.Cut(innermost.Function, ".")
	function := clip(cmp.Or(symbol.Function(original), filepath.Base(cmp.Or(innermost.File, l.path))))
	if innermost.Line == 0 {
		return fmt.Sprintf("%s at %#x", function, call)
	}
	return fmt.Sprintf("%s:%d", function, innermost.Line)
}
