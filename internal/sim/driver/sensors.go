package driver

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roclens/roclens/internal/sim/device"
)

// A gauge is the state of one GPU.
type gauge struct {
	busy, heat float64 // from 0 to 1; heat follows busy slowly
	vram       uint64
}

// A reading is a file whose value changes.
type reading struct {
	name  string
	value func(gauge) float64
}

const monitor = "hwmon/hwmon0/"

var readings = []reading{
	{"gpu_busy_percent", func(g gauge) float64 { return 100 * g.busy }},
	{"mem_info_vram_used", func(g gauge) float64 { return float64(g.vram) }},
	{monitor + "power1_average", func(g gauge) float64 { return 1e6 * math.Round(40+260*g.busy) }},
	{monitor + "freq1_input", func(g gauge) float64 { return 1e6 * math.Round(800+900*g.busy) }},
	{monitor + "temp1_input", func(g gauge) float64 { return 1e3 * math.Round(35+35*g.heat) }},
	{monitor + "temp2_input", func(g gauge) float64 { return 1e3 * math.Round(40+50*g.heat) }},
	{monitor + "temp3_input", func(g gauge) float64 { return 1e3 * math.Round(38+30*g.heat) }},
}

// text has one width for all values, so that a single write replaces a file's contents.
func (r reading) text(g gauge) string { return fmt.Sprintf("%11.0f", r.value(g)) }

// pciFolder matches the GPU's location_id in the topology.
func pciFolder(gpu int) string { return fmt.Sprintf("/sys/bus/pci/devices/0000:%02x:00.0", gpu+1) }

func sensorFiles() map[string]string {
	files := map[string]string{
		"mem_info_vram_total": fmt.Sprint(vramSize), monitor + "name": "amdgpu",
		monitor + "freq1_label": "sclk", monitor + "freq2_label": "mclk", monitor + "freq2_input": "1600000000",
		monitor + "temp1_label": "edge", monitor + "temp2_label": "junction", monitor + "temp3_label": "mem",
	}
	for _, r := range readings {
		files[r.name] = r.text(gauge{})
	}
	return files
}

// Sensors keeps the GPUs' files in /sys up to date while somebody is reading them.
type Sensors struct {
	driver *Driver
	dir    string

	mu                       sync.Mutex
	files                    []*sensorFile
	gauges                   [MaxGPUs]gauge
	measuredAt               int64
	ticking, pinned, stopped bool
}

type sensorFile struct {
	*os.File
	reading
	gpu   int
	shown string
}

const sensorPeriod = 10 * time.Millisecond

// Sensors returns the keeper of the sensors in the folder that WriteFiles has filled.
func (d *Driver) Sensors(dir string) *Sensors {
	return &Sensors{driver: d, dir: dir, measuredAt: device.Now()}
}

// Redirect returns the file that stands for a path, or "". A real device at a
// virtual GPU's address keeps its folder, and all files but the sensors.
func (s *Sensors) Redirect(path string) string {
	if s == nil || !strings.HasPrefix(path, "/sys/bus/pci/devices/") {
		return ""
	}
	path = filepath.Clean(path)
	for gpu := range s.driver.config.GPUs {
		rest, ok := strings.CutPrefix(path, pciFolder(gpu))
		if ok && (strings.HasPrefix(rest, "/hwmon") || exists(s.dir+path) && (rest != "" || !exists(path))) {
			return s.dir + path
		}
	}
	return ""
}

func exists(path string) bool { return unix.Access(path, unix.F_OK) == nil }

// Opened takes note of a descriptor that a program is about to get. The lock
// lasts until the program closes it, which is how we learn of that.
func (s *Sensors) Opened(fd int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB)
	s.start()
}

// Pin keeps the files up to date until Stop, for a reader whose opens we do not see.
func (s *Sensors) Pin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pinned = true
	s.start()
}

// Stop leaves the files as they are for good.
func (s *Sensors) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.files {
		_ = f.Close()
	}
	s.files, s.stopped = nil, true
}

func (s *Sensors) start() {
	if s.stopped {
		return
	}
	if s.files == nil {
		for gpu := range s.driver.config.GPUs {
			for _, r := range readings {
				if f, err := os.OpenFile(filepath.Join(s.dir, pciFolder(gpu), r.name), os.O_WRONLY, 0); err == nil {
					s.files = append(s.files, &sensorFile{File: f, reading: r, gpu: gpu})
				}
			}
		}
	}
	s.update()
	if !s.ticking {
		s.ticking = true
		go s.tick()
	}
}

func (s *Sensors) tick() {
	const checkEvery = 20
	for n, wanted := 1, true; wanted; n++ {
		time.Sleep(sensorPeriod)
		s.mu.Lock()
		s.update()
		wanted = !s.stopped && (s.pinned || n%checkEvery != 0 || s.anyOpen())
		s.ticking = wanted
		s.mu.Unlock()
	}
}

func (s *Sensors) anyOpen() bool {
	for _, f := range s.files {
		if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
			return true
		}
		_ = unix.Flock(int(f.Fd()), unix.LOCK_UN)
	}
	return false
}

func (s *Sensors) update() {
	const warmUp = 2 * time.Second
	now := device.Now()
	elapsed := float64(now - s.measuredAt)
	due := elapsed >= float64(sensorPeriod) // a share of a shorter time would be noise
	var busy [MaxGPUs]int64
	var vram [MaxGPUs]uint64
	for _, p := range s.driver.processes() {
		p.mu.Lock()
		for gpu := range s.driver.config.GPUs {
			vram[gpu] += p.allocations.vramUsed[gpu]
			if total := p.device.Busy(gpu); due {
				busy[gpu] += max(total-p.busyMeasured[gpu], 0)
				p.busyMeasured[gpu] = total
			}
		}
		p.mu.Unlock()
	}
	for gpu := range s.driver.config.GPUs {
		g := &s.gauges[gpu]
		if g.vram = min(vram[gpu], vramSize); due {
			s.measuredAt, g.busy = now, min(float64(busy[gpu])/elapsed, 1)
			g.heat = g.busy + (g.heat-g.busy)*math.Exp(-elapsed/float64(warmUp))
		}
	}
	for _, f := range s.files {
		if text := f.text(s.gauges[f.gpu]); text != f.shown {
			_, _ = f.WriteAt([]byte(text), 0) // the file has its size already, so this needs no space
			f.shown = text
		}
	}
}
