package driver

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// The events that the driver reports as lines of text.
const (
	smiMemoryFault    = 1
	smiMigrationStart = 5
	smiMigrationEnd   = 6
	smiEviction       = 9
	smiRestore        = 10
	smiUnmap          = 11
)

// A subscriber is an SMI event descriptor, played by a pair of sockets.
type subscriber struct {
	gpu  int
	mask uint64
	// We keep a copy of the program's end to see how much it has yet to read.
	ours, theirs int
}

func (p *process) subscribe(r *request) unix.Errno {
	a := argument[struct{ GPUID, FD uint32 }](r)
	gpu, ok := p.gpuOf(a.GPUID)
	if !ok {
		return unix.EINVAL
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return unix.ENOMEM
	}
	s := &subscriber{gpu: gpu, ours: ends[0], theirs: ends[1]}
	_ = unix.SetsockoptInt(s.ours, unix.SOL_SOCKET, unix.SO_SNDBUF, 1<<20) // each line is charged about a kilobyte
	fd, errno := r.AddFile(s.theirs)
	if errno != 0 {
		s.close()
		return errno
	}
	a.FD, p.subscribers = uint32(fd), append(p.subscribers, s)
	return 0
}

// announce gives a line to the process's descriptors for a GPU. As in the
// driver, one that has no room for the whole line loses it without a word.
func (p *process) announce(gpu, event int, format string, args ...any) {
	const capacity = 8192
	line := fmt.Appendf(fmt.Appendf(nil, "%x ", event), format+"\n", args...)
	for _, s := range p.subscribers {
		if s.gpu != gpu || !s.wants(event) {
			continue
		}
		if unread, err := unix.IoctlGetInt(s.theirs, unix.SIOCINQ); err == nil && unread+len(line) <= capacity {
			_ = unix.Send(s.ours, line, unix.MSG_NOSIGNAL)
		}
	}
}

// wants goes by the last mask that the program has written.
func (s *subscriber) wants(event int) bool {
	for mask := make([]byte, 8); ; {
		if n, _ := unix.Read(s.ours, mask); n != len(mask) {
			return s.mask>>(event-1)&1 != 0
		}
		s.mask = binary.LittleEndian.Uint64(mask)
	}
}

// close keeps our end for as long as anybody has the other, which another
// process may: the driver's descriptor never reads as ended.
func (s *subscriber) close() {
	_ = unix.Close(s.theirs)
	go func() {
		ours := os.NewFile(uintptr(s.ours), "SMI events")
		defer ours.Close()
		_, _ = io.Copy(io.Discard, ours)
	}()
}

func (p *process) announceFault(gpu int) {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", p.pid))
	p.announce(gpu, smiMemoryFault, "%x:%s", p.pid, strings.TrimSuffix(string(command), "\n"))
}
