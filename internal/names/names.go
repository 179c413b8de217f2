// Package names numbers distinct strings quickly.
package names

import "unsafe"

// An Index numbers strings from 0, in the order that it meets them. The zero
// Index is empty.
//
// Events share the memory of their names, so a small cache by address answers
// nearly every look-up without hashing the text.
type Index struct {
	Names []string

	numbers map[string]int
	recent  [256]struct {
		name   string
		number int // plus one
	}
}

// Number returns the name's number, adding the name if it is new.
func (x *Index) Number(name string) int {
	address := uint64(uintptr(unsafe.Pointer(unsafe.StringData(name))))
	slot := &x.recent[address*0x9e3779b97f4a7c15>>56]
	if slot.number > 0 && unsafe.StringData(slot.name) == unsafe.StringData(name) && len(slot.name) == len(name) {
		return slot.number - 1
	}
	number, known := x.numbers[name]
	if !known {
		if x.numbers == nil {
			x.numbers = map[string]int{}
		}
		number = len(x.Names)
		x.numbers[name], x.Names = number, append(x.Names, name)
	}
	slot.name, slot.number = name, number+1
	return number
}

// Has reports whether the name has a number.
func (x *Index) Has(name string) bool {
	_, known := x.numbers[name]
	return known
}

// Reset empties the index and keeps its memory.
func (x *Index) Reset() {
	clear(x.numbers)
	clear(x.recent[:])
	clear(x.Names)
	x.Names = x.Names[:0]
}
