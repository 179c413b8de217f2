package driver

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/roclens/roclens/internal/sim/device"
	"github.com/roclens/roclens/internal/sim/seccomp"
)

// A process is the driver's state for one address space.
type process struct {
	driver *Driver
	pid    int
	// file is what the program gets for every device node: one sparse memory
	// file. A buffer's mmap offset is its place in it, so mmap needs no help.
	file         *os.File
	addressSpace *os.File
	wakeUp       *os.File // an eventfd that ends the device's sleep
	wakeUpFD     int32

	mu           sync.Mutex
	closed       bool
	device       *device.Device
	doorbells    []byte
	queues       map[uint32]*device.Queue
	allocations  allocations
	events       events
	shared       sharedMemory
	subscribers  []*subscriber
	busyMeasured [MaxGPUs]int64 // what the sensors have counted
}

// The file starts with each GPU's doorbells, 4 GiB apart, since ROCm 5.2 takes
// the low 32 bits of a doorbell's offset as its place in the page.
const (
	doorbellStride = 1 << 32
	heapOffset     = (MaxGPUs + 1) * doorbellStride
	fileSize       = 1 << 60
)

func newProcess(d *Driver, pid int) (p *process, err error) {
	p = &process{driver: d, pid: pid, queues: map[uint32]*device.Queue{}}
	p.allocations.byHandle = map[uint64]*allocation{}
	p.device = device.New(d.config, pid, p.interrupt)
	if p.addressSpace, err = os.Open(fmt.Sprintf("/proc/%d/mem", pid)); err != nil {
		return nil, fmt.Errorf("the virtual GPU needs the right to debug the program: %w", err)
	}
	if p.file, err = newFile(unix.MemfdCreate("roclens-sim", unix.MFD_CLOEXEC)); err != nil {
		return nil, err
	}
	if p.wakeUp, err = newFile(unix.Eventfd(0, unix.EFD_CLOEXEC)); err != nil {
		return nil, err
	}
	if err = p.file.Truncate(fileSize); err != nil {
		return nil, fmt.Errorf("making the GPU's memory file (is ulimit -f set?): %w", err)
	}
	if p.doorbells, err = p.mapFile(0, heapOffset); err != nil {
		return nil, fmt.Errorf("mapping the doorbells: %w", err)
	}
	p.wakeUpFD = int32(p.wakeUp.Fd())
	go p.runDevice()
	return p, nil
}

func newFile(fd int, err error) (*os.File, error) {
	if err != nil {
		return nil, fmt.Errorf("opening the virtual GPU: %w", err)
	}
	return os.NewFile(uintptr(fd), "virtual GPU"), nil
}

func (p *process) mapFile(offset, size uint64) ([]byte, error) {
	return unix.Mmap(int(p.file.Fd()), int64(offset), int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_NORESERVE)
}

// alive reports whether the address space still exists. An open /proc/PID/mem
// is tied to one, and reads as empty after exit or exec.
func (p *process) alive() bool {
	_, err := p.addressSpace.ReadAt(make([]byte, 1), 0)
	return !errors.Is(err, io.EOF) && !errors.Is(err, os.ErrClosed)
}

func (p *process) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	p.closed = true
	p.device.Close()
	p.driver.forget(p)
	for _, a := range p.allocations.byHandle {
		p.release(a)
	}
	for _, s := range p.subscribers {
		s.close()
	}
	p.subscribers = nil
	_ = unix.Munmap(p.doorbells)
	_ = errors.Join(p.file.Close(), p.addressSpace.Close(), p.wakeUp.Close())
}

// A request is an ioctl and a copy of its argument.
type request struct {
	seccomp.Call
	caller device.Remote
	arg    []byte
}

// argument returns the request's argument as a T. Structures grow at their end
// from release to release, so the caller's may be shorter or longer.
func argument[T any](r *request) *T { return device.View[T](r.arg[:cap(r.arg)]) }

func (r *request) number() uint8 { return uint8(r.Args[1]) }

// finish copies the argument back, if the ioctl has results, and lets the caller go on.
func (r *request) finish(errno unix.Errno) {
	const hasResults = 1 << 31
	if r.Args[1]&hasResults != 0 {
		r.caller.Write(r.Args[2], r.arg)
	}
	r.Return(errno)
}

func (p *process) ioctl(call seccomp.Call) {
	const largestArgument = 128
	size := int(call.Args[1] >> 16 & 0x3fff)
	r := &request{call, device.Remote(call.Thread), make([]byte, size, max(size, largestArgument))}
	isDRM := uint8(call.Args[1]>>8) == TypeDRM
	// The console's ioctls share KFD's type, but have no size.
	if size == 0 || isDRM && !p.owns(call) {
		call.Continue()
		return
	}
	if r.caller.Read(call.Args[2], r.arg) != size {
		call.Return(unix.EFAULT)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.closed:
		call.Return(unix.ENODEV)
	case isDRM:
		r.finish(p.drm(r))
	case r.number() == ioctlWaitEvents:
		p.waitEvents(r)
	case r.number() == ioctlSVM && p.driver.config.SVM:
		p.inTurn(func() { r.finish(p.svm(r)) })
	default:
		r.finish(p.kfd(r))
	}
}

// owns reports whether an ioctl is on our file and not, say, on a real display.
func (p *process) owns(call seccomp.Call) bool {
	theirs, err := os.Stat(fmt.Sprintf("/proc/%d/fd/%d", call.Thread, int32(call.Args[0])))
	ours, _ := p.file.Stat()
	return err == nil && os.SameFile(theirs, ours)
}

// unknown fails an ioctl that the virtual GPU does not model, and the run with it.
func (p *process) unknown(format string, args ...any) unix.Errno {
	p.driver.report(p.pid, fmt.Errorf("unknown "+format, args...))
	return unix.EINVAL
}
