package hostcode

import (
	"debug/elf"
	"slices"
	"strings"
)

// symbols holds a file's functions. Their names stay in the file until they are asked for.
type symbols struct {
	functions spans[uint32] // offsets in names
	names     []byte
}

// readSymbols takes the first full symbol table, or else the first table of exported symbols.
func readSymbols(images ...*image) symbols {
	for _, kind := range []elf.SectionType{elf.SHT_SYMTAB, elf.SHT_DYNSYM} {
		for _, m := range images {
			if s := m.SectionByType(kind); s != nil && int(s.Link) < len(m.Sections) {
				return symbols{functionsIn(m.contents(s)), m.contents(m.Sections[s.Link])}
			}
		}
	}
	return symbols{}
}

// Global symbols come last in a table, and so are preferred to their local aliases.
func functionsIn(table []byte) spans[uint32] {
	functions := make(spans[uint32], 0, len(table)/elf.Sym64Size)
	for entry := range slices.Chunk(table[:cap(functions)*elf.Sym64Size], elf.Sym64Size) {
		name, kind, section := order.Uint32(entry), elf.ST_TYPE(entry[4]), elf.SectionIndex(order.Uint16(entry[6:]))
		if (kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC) && section != elf.SHN_UNDEF {
			address := order.Uint64(entry[8:])
			functions.add(address, address+order.Uint64(entry[16:]), name)
		}
	}
	functions.index()
	return functions
}

func (s *symbols) at(address uint64) string {
	offset, found := s.functions.at(address)
	if !found || int(offset) >= len(s.names) {
		return ""
	}
	name, _, _ := strings.Cut(text(s.names[offset:]), "@") // the rest is its version
	return name
}
