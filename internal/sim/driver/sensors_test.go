package driver

import (
	"os"
	"testing"
	"time"

	"github.com/roclens/roclens/internal/sim/device"
)

func TestSensorsTickOnlyWhileOpen(t *testing.T) {
	dir, model := t.TempDir(), device.Model{GPUs: 1}
	if err := WriteFiles(dir, model); err != nil {
		t.Fatal(err)
	}
	s := New(device.Config{Model: model}, nil).Sensors(dir)
	defer s.Stop()
	stopsWithin := func(limit time.Duration) bool {
		for start := time.Now(); time.Since(start) < limit; time.Sleep(sensorPeriod) {
			s.mu.Lock()
			ticking := s.ticking
			s.mu.Unlock()
			if !ticking {
				return true
			}
		}
		return false
	}
	for _, path := range []string{pciFolder(0) + "/vendor", pciFolder(1) + "/hwmon", pciFolder(0) + "/hwmon/../../x"} {
		if s.Redirect(path) != "" {
			t.Errorf("%s is hidden", path)
		}
	}
	f, err := os.Open(s.Redirect(pciFolder(0) + "/gpu_busy_percent"))
	if err != nil {
		t.Fatal(err)
	}
	if s.Opened(int(f.Fd())); stopsWithin(300 * time.Millisecond) {
		t.Error("the timer stopped with a file open")
	}
	if f.Close(); !stopsWithin(time.Minute) {
		t.Error("the timer went on with no file open")
	}
	if s.Pin(); stopsWithin(300 * time.Millisecond) {
		t.Error("the timer stopped though pinned")
	}
}
