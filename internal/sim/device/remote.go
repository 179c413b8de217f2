package device

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Remote is another process's address space, named by one of its thread ids.
type Remote int

// Read fills b from the address and returns how many bytes it could read.
func (r Remote) Read(address uint64, b []byte) int { return r.move(unix.ProcessVMReadv, address, b) }

// Write stores b at the address and returns how many bytes it could write.
func (r Remote) Write(address uint64, b []byte) int { return r.move(unix.ProcessVMWritev, address, b) }

func (r Remote) move(transfer func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error), address uint64, b []byte) int {
	if len(b) == 0 {
		return 0
	}
	n, _ := transfer(int(r), []unix.Iovec{{Base: &b[0], Len: uint64(len(b))}},
		[]unix.RemoteIovec{{Base: uintptr(address), Len: len(b)}}, 0)
	return max(n, 0)
}

// View returns the start of b as a T, which must hold no pointers.
func View[T any](b []byte) *T {
	var t T
	return (*T)(unsafe.Pointer(&b[:unsafe.Sizeof(t)][0]))
}

// Bytes returns the memory of *t.
func Bytes[T any](t *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(t)), unsafe.Sizeof(*t)) }
