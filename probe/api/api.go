// Package api describes every function that the probe can trace, and formats
// their arguments. The facts are in tables, which gen takes from the vendors' headers.
//
// Arguments come as a frame: words 0 to 5 are rdi, rsi, rdx, rcx, r8 and r9,
// words 6 and 7 are xmm0 and xmm1, and the stack follows.
package api

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"
)

var (
	//go:embed tables/hip.txt
	hipTable string
	//go:embed tables/hsa.txt
	hsaTable string
	//go:embed tables/rccl.txt
	rcclTable string
	//go:embed tables/rocdecode.txt
	rocDecodeTable string
	//go:embed tables/rocjpeg.txt
	rocJPEGTable string
	//go:embed tables/rocshmem.txt
	rocSHMEMTable string
	//go:embed tables/hipfile.txt
	hipFileTable string
)

// A Function is one entry point of a library. Its methods are safe for concurrent use.
type Function struct {
	Symbol string // as exported, so maybe mangled
	Domain string // as trace.DomainOf spells it

	lazy *lazySignature
}

type lazySignature struct {
	row       string
	once      sync.Once
	signature *Signature
}

// Functions returns all functions. The index of each is its number in the
// probe's records. The slice is shared: do not change it.
func Functions() []Function { return functions() }

var functions = sync.OnceValue(index)

// index reads only the start of each row, since every recording waits for it.
func index() []Function {
	tables := []string{hipTable, hsaTable, rcclTable, rocDecodeTable, rocJPEGTable, rocSHMEMTable, hipFileTable}
	lines := 0
	for _, table := range tables {
		lines += strings.Count(table, "\n")
	}
	all, lazy := make([]Function, 0, lines), make([]lazySignature, lines)
	for _, table := range tables {
		for line := range strings.Lines(table) {
			if line[0] == '#' {
				continue
			}
			f := Function{lazy: &lazy[len(all)]}
			f.Symbol, line, _ = strings.Cut(line[:len(line)-1], " ")
			f.Domain, f.lazy.row, _ = strings.Cut(line, " ")
			all = append(all, f)
		}
	}
	return all
}

// Name is the function's name for people: demangled, without namespace or parameters.
func (f *Function) Name() string {
	if !strings.HasPrefix(f.Symbol, "_Z") {
		return f.Symbol
	}
	name := demangle.Filter(f.Symbol, demangle.NoParams, demangle.NoTemplateParams)
	return name[strings.LastIndexByte(name, ':')+1:]
}

// Signature says how the function is called. The result is shared: do not change it.
func (f *Function) Signature() *Signature {
	l := f.lazy
	l.once.Do(func() { l.signature = parseSignature(l.row) })
	return l.signature
}
