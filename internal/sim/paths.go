package sim

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roclens/roclens/internal/sim/device"
	"github.com/roclens/roclens/internal/sim/driver"
	"github.com/roclens/roclens/internal/sim/seccomp"
)

// servePath answers open, stat and access for the drivers' files, and leaves
// all other paths to the kernel.
func (m *Machine) servePath(call seccomp.Call) {
	args := call.Args[:]
	if call.Number == unix.SYS_OPENAT || call.Number == unix.SYS_NEWFSTATAT {
		args = args[1:] // our paths are absolute
	}
	caller := device.Remote(call.Thread)
	var buffer [256]byte
	text, _, _ := bytes.Cut(buffer[:caller.Read(args[0], buffer[:])], []byte{0})
	target, isNode := m.redirect(string(text))
	sensor := m.sensors.Redirect(string(text))
	target = cmp.Or(target, sensor)

	switch opens := call.Number == unix.SYS_OPENAT || call.Number == unix.SYS_OPEN; {
	case target == "":
		call.Continue()
	case opens && isNode:
		m.driver.Open(call, args[1])
	case opens:
		fd, err := unix.Open(target, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			call.Return(errnoOf(err))
			return
		}
		if sensor != "" {
			m.sensors.Opened(fd)
		}
		call.ReturnFile(fd, args[1])
		_ = unix.Close(fd)
	default:
		var stat unix.Stat_t
		err := unix.Stat(target, &stat)
		if err == nil && call.Number != unix.SYS_ACCESS {
			caller.Write(args[1], device.Bytes(&stat))
		}
		call.Return(errnoOf(err))
	}
}

// redirect returns the real file that stands for a path, or "" if it is not ours.
func (m *Machine) redirect(path string) (target string, isNode bool) {
	minor, err := strconv.Atoi(strings.TrimPrefix(path, "/dev/dri/renderD"))
	gpu := minor - driver.FirstRenderMinor
	if path == "/dev/kfd" || err == nil && path[0] == '/' && gpu >= 0 && gpu < m.options.GPUs {
		return "/dev/null", true // a character device, for stat
	}
	for prefix, name := range driver.Redirects {
		if rest, ok := strings.CutPrefix(path, prefix); ok && m.files != "" && (rest == "" || rest[0] == '/') {
			return filepath.Join(m.files, name, filepath.Clean("/"+rest)), false
		}
	}
	return "", false
}

func errnoOf(err error) (errno unix.Errno) {
	errors.As(err, &errno)
	return errno
}
