package device

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/tinylib/msgp/msgp"
)

var errBadImage = errors.New("its ELF tables point outside it")

// An image is a code object as the loader lays it out: segments without
// section headers, which debug/elf cannot read symbols from.
type image struct {
	data []byte
	err  error
}

func (im *image) from(offset uint64) []byte {
	if offset > uint64(len(im.data)) {
		im.err = errBadImage
		return nil
	}
	return im.data[offset:]
}

func read[T any](im *image, offset uint64) (value T) {
	if copy(Bytes(&value), im.from(offset)) < len(Bytes(&value)) {
		im.err = errBadImage
	}
	return value
}

// parseLoadedCode returns an image's kernels by the offset of their descriptors.
func parseLoadedCode(data []byte) (map[uint64]*kernel, error) {
	im := &image{data: data}
	dynamic := map[elf.DynTag]uint64{}
	var metadata []byte
	header := read[elf.Header64](im, 0)
	for i := range uint64(header.Phnum) {
		segment := read[elf.Prog64](im, header.Phoff+i*uint64(header.Phentsize))
		switch elf.ProgType(segment.Type) {
		case elf.PT_DYNAMIC:
			for at := uint64(0); at < min(segment.Memsz, pageSize); at += 16 {
				entry := read[elf.Dyn64](im, segment.Vaddr+at)
				dynamic[elf.DynTag(entry.Tag)] = entry.Val
			}
		case elf.PT_NOTE:
			metadata = im.metadataNote(segment)
		default:
		}
	}
	kernels := map[uint64]*kernel{}
	hasBuiltins := false
	symbols := read[[2]uint32](im, dynamic[elf.DT_HASH])[1]
	for i := uint64(0); i < uint64(symbols) && im.err == nil; i++ {
		symbol := read[elf.Sym64](im, dynamic[elf.DT_SYMTAB]+i*elf.Sym64Size)
		text, _, _ := bytes.Cut(im.from(dynamic[elf.DT_STRTAB]+uint64(symbol.Name)), []byte{0})
		if name, isKernel := bytes.CutSuffix(text, []byte(".kd")); isKernel {
			kernels[symbol.Value] = &kernel{name: string(name)}
			hasBuiltins = hasBuiltins || bytes.HasPrefix(name, []byte(hipPrefix))
		}
	}
	if im.err != nil || !hasBuiltins {
		return kernels, im.err
	}
	offsets, err := argumentOffsets(metadata)
	for _, k := range kernels {
		k.argOffsets = offsets[k.name+".kd"]
	}
	return kernels, err
}

func (im *image) metadataNote(segment elf.Prog64) []byte {
	const amdgpuMetadata = 32
	padded := func(n uint32) uint64 { return (uint64(n) + 3) &^ 3 }
	for at := uint64(0); at < segment.Memsz && im.err == nil; {
		note := read[struct{ NameSize, Size, Type uint32 }](im, segment.Vaddr+at)
		at += uint64(binary.Size(note)) + padded(note.NameSize)
		if note.Type == amdgpuMetadata {
			body := im.from(segment.Vaddr + at)
			return body[:min(len(body), int(note.Size))]
		}
		at += padded(note.Size)
	}
	return nil
}

// argumentOffsets returns where each kernel's declared arguments lie, by symbol.
func argumentOffsets(metadata []byte) (map[string][]uint64, error) {
	root, _, err := msgp.ReadMapStrIntfBytes(metadata, nil)
	if err != nil {
		return nil, fmt.Errorf("its metadata: %w", err)
	}
	offsets := map[string][]uint64{}
	for _, k := range field[[]any](root, "amdhsa.kernels") {
		symbol := field[string](k, ".symbol")
		for _, arg := range field[[]any](k, ".args") {
			if !strings.HasPrefix(field[string](arg, ".value_kind"), "hidden_") {
				// MessagePack's small integers decode as signed, its larger ones as unsigned.
				offsets[symbol] = append(offsets[symbol], uint64(field[int64](arg, ".offset"))+field[uint64](arg, ".offset"))
			}
		}
	}
	return offsets, nil
}

func field[T any](object any, key string) T {
	fields, _ := object.(map[string]any)
	value, _ := fields[key].(T)
	return value
}
