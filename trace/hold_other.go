//go:build !linux

package trace

import "os"

// Hold does nothing on this system, where no recorder runs.
func Hold(*os.File) {}

func isHeld(*os.File) (held, known bool) { return false, true }
