package record

import (
	"sync"
	"time"

	"github.com/roclens/roclens/internal/boottime"
	"github.com/roclens/roclens/internal/sensors"
	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// A sampler reads each GPU's sensors on a goroutine of its own, as the driver can take milliseconds to answer.
// A nil sampler does nothing.
type sampler struct {
	sysfs    string
	period   time.Duration
	switches *switches
	inbox    *inbox

	followed int
	running  sync.WaitGroup
}

// follow starts on the GPUs that are new in the list, once their sensors are asked for.
func (s *sampler) follow(gpus []trace.GPU) {
	for s != nil && s.followed < len(gpus) && s.switches.on()&probe.DomainSensors != 0 {
		s.followed++
		id, address := trace.GPUID(s.followed), gpus[s.followed-1].PCIAddress
		s.running.Go(func() { s.sample(id, address) })
	}
}

func (s *sampler) sample(id trace.GPUID, pciAddress string) {
	gpu := sensors.Open(s.sysfs, pciAddress)
	defer gpu.Close()
	ticker := time.NewTicker(s.period)
	defer ticker.Stop()
	for {
		if s.switches.on()&probe.DomainSensors != 0 {
			now := boottime.Now()
			gpu.Read(func(metric string, value int64) {
				s.inbox.add(func(b *trace.Batch) {
					b.Samples = append(b.Samples, trace.Sample{Time: now, GPU: id, Metric: metric, Value: value})
				})
			})
		}
		select {
		case <-ticker.C:
		case <-s.switches.stopped:
			return
		}
	}
}

// wait needs the switches to have stopped.
func (s *sampler) wait() {
	if s != nil {
		s.running.Wait()
	}
}
