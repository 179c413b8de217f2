// Package sim runs unmodified ROCm programs on virtual gfx90a GPUs. It fakes
// only the kernel driver and the hardware, and needs no privileges.
package sim

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roclens/roclens/internal/proctree"
	"github.com/roclens/roclens/internal/sim/device"
	"github.com/roclens/roclens/internal/sim/driver"
	"github.com/roclens/roclens/internal/sim/seccomp"
)

// MaxGPUs is the most GPUs that a run can have.
const MaxGPUs = driver.MaxGPUs

// Options describe the virtual machine.
type Options struct {
	GPUs int
	// KernelTime is how long each kernel takes. If negative, the time follows from its grid.
	KernelTime time.Duration
	// Ledger, if not nil, gets a line of JSON for each kernel, copy and fill.
	Ledger io.Writer
	// Log gets the notice that kernels are not executed, and a line for each thing that the virtual GPU cannot do.
	Log io.Writer
}

// ErrUnsupported says that the run cannot be trusted; Options.Log has the reasons.
var ErrUnsupported = errors.New("the program did something that the virtual GPU cannot do")

// environment is what the program gets on top of ours.
var environment = []string{
	// Signals, queues and kernel arguments then come from the driver, whose memory we share.
	"HSA_USERPTR_FOR_PAGED_MEM=0",
	// Tells tools that they are not measuring hardware.
	"ROCLENS_SIM=1",
}

type machine struct {
	gpus   int
	files  string
	driver *driver.Driver

	mu       sync.Mutex
	log      io.Writer
	reported map[string]bool
}

// Run runs the program on the virtual GPUs until it and all its descendants
// have ended: without us, they could not even open a file.
func Run(program proctree.Program, options Options) (proctree.Status, error) {
	files, err := os.MkdirTemp("", "roclens-sim-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(files)
	if err := driver.WriteFiles(files, options.GPUs); err != nil {
		return 0, err
	}
	config := device.Config{GPUs: options.GPUs, KernelTime: options.KernelTime}
	if options.Ledger != nil {
		config.Ledger = device.NewLedger(options.Ledger)
	}
	m := &machine{gpus: options.GPUs, files: files, log: options.Log, reported: map[string]bool{}}
	m.driver = driver.New(config, m.report)

	fmt.Fprintln(options.Log, "roclens sim: virtual GPU: kernels take a modelled time and are not executed")
	tree, err := m.start(program)
	if err != nil {
		return 0, err
	}
	<-tree.Done
	m.driver.Close()
	if err := config.Ledger.Flush(); err != nil {
		return tree.Status, fmt.Errorf("writing the ledger: %w", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.reported) > 0 {
		return tree.Status, ErrUnsupported
	}
	return tree.Status, nil
}

// start forks the program from a thread of its own, which passes its seccomp
// filter on and is then thrown away.
func (m *machine) start(program proctree.Program) (tree *proctree.Tree, err error) {
	env := os.Environ()
	for _, setting := range environment {
		name, _, _ := strings.Cut(setting, "=")
		env = append(slices.DeleteFunc(env, func(s string) bool { return strings.HasPrefix(s, name+"=") }), setting)
	}
	started := make(chan struct{})
	go func() {
		defer close(started)
		runtime.LockOSThread()
		var listener *seccomp.Listener
		if listener, err = seccomp.Install([2]byte{driver.TypeKFD, driver.TypeDRM}); err == nil {
			go m.serve(listener)
			tree, err = program.Start(env)
		}
	}()
	<-started
	return tree, err
}

func (m *machine) serve(listener *seccomp.Listener) {
	driver.RunPromptly()
	for {
		call, err := listener.Next()
		switch {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			m.report(os.Getpid(), fmt.Errorf("receiving system calls: %w", err))
			return
		case call.Number == unix.SYS_IOCTL:
			m.driver.Ioctl(call)
		default:
			m.servePath(call)
		}
	}
}

func (m *machine) report(pid int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.reported[err.Error()] {
		m.reported[err.Error()] = true
		fmt.Fprintf(m.log, "roclens sim: process %d: %v\n", pid, err)
	}
}
