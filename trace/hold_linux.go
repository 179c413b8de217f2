package trace

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Hold tells those who Follow a file that it is still being written, until it is closed or this process dies.
// The file must be open for writing. It does nothing where the file system has no locks.
func Hold(file *os.File) { _ = lock(file, unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}) }

func isHeld(file *os.File) (held, known bool) {
	found := unix.Flock_t{Type: unix.F_RDLCK}
	err := lock(file, unix.F_OFD_GETLK, &found)
	return err == nil && found.Type != unix.F_UNLCK, err == nil
}

// lock avoids file.Fd, which would change the mode of a pipe.
func lock(file *os.File, command int, l *unix.Flock_t) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) { err = unix.FcntlFlock(fd, command, l) })
	return errors.Join(controlErr, err)
}
