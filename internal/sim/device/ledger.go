package device

import (
	"bufio"
	"encoding/json"
	"io"
	"sync"
)

// The kinds of ledger entry.
const (
	KindKernel = "kernel" // a dispatch of a kernel from a code object
	KindCopy   = "copy"
	KindFill   = "fill"
	KindTotals = "totals" // one for each process, when it ends

	KindScratch       = "scratch"        // a queue's wait for scratch memory
	KindScratchReturn = "scratch_return" // its wait for the runtime to take back scratch that was for one kernel
	KindMigration     = "migration"
	KindEviction      = "eviction" // one for each GPU
	KindUnmap         = "unmap"    // of shared virtual memory
)

// An Entry is one line of the ledger. A copy or fill done by one of HIP's
// kernels has two entries: the kernel, and what it did.
type Entry struct {
	Kind  string `json:"kind"`
	PID   int    `json:"pid"`
	GPU   int    `json:"gpu"`
	Queue int    `json:"queue"`
	Start int64  `json:"start_ns,omitzero"`
	End   int64  `json:"end_ns,omitzero"`

	Name      string    `json:"name,omitzero"`
	Grid      [3]uint32 `json:"grid,omitzero"`
	Workgroup [3]uint16 `json:"workgroup,omitzero"`
	// Unstamped says that the stale trap kept the kernel's times from its signal.
	Unstamped bool `json:"unstamped,omitzero"`

	// Engine is "sdma", "kernel" (one of HIP's) or "shader" (one of HSA's, which have no name).
	Engine string `json:"engine,omitzero"`
	Bytes  uint64 `json:"bytes,omitzero"`
	// To is where pages migrated: "gpu" or "host".
	To string `json:"to,omitzero"`
	// Once says that scratch memory is for one kernel.
	Once bool `json:"once,omitzero"`

	Packets    int `json:"packets,omitzero"`
	Interrupts int `json:"interrupts,omitzero"`
}

// A Ledger writes what the devices ran, as JSON lines. A nil Ledger discards it.
type Ledger struct {
	mu      sync.Mutex
	out     *bufio.Writer
	encoder *json.Encoder
}

// NewLedger returns a Ledger that writes to w.
func NewLedger(w io.Writer) *Ledger {
	out := bufio.NewWriterSize(w, 1<<16)
	return &Ledger{out: out, encoder: json.NewEncoder(out)}
}

// Add writes an entry.
func (l *Ledger) Add(e Entry) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.encoder.Encode(e) // out keeps the error for Flush
}

// Flush writes what is buffered and returns the first error of any write.
func (l *Ledger) Flush() error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Flush()
}
