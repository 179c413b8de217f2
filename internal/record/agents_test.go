package record

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roclens/roclens/internal/sim/device"
	"github.com/roclens/roclens/internal/sim/driver"
	"github.com/roclens/roclens/trace"
)

func topology(t testing.TB, gpus int) func() string {
	dir := t.TempDir()
	if err := driver.WriteFiles(dir, device.Model{GPUs: gpus}); err != nil {
		t.Fatal(err)
	}
	return func() string { return filepath.Join(dir, "sys") }
}

func TestAgents(t *testing.T) {
	sysfs := topology(t, 3)
	if err := os.Remove(filepath.Join(sysfs(), "class/kfd/kfd/topology/nodes/1/gpu_id")); err != nil {
		t.Fatal(err)
	}
	c := trace.Catalog{GPUs: []trace.GPU{{PCIAddress: "0000:03:00.0"}}}
	addAgents(&c, sysfs)
	want := []trace.Agent{{Node: 0, Properties: "\nproduct_name "}, {Node: 2, Properties: "\ngpu_id 4097\n"}, {Node: 3, GPU: 1, Properties: "\nname aldebaran\n"}}
	if len(c.Agents) != len(want) {
		t.Fatalf("got %+v", c.Agents)
	}
	for i, got := range c.Agents {
		if got.Node != want[i].Node || got.GPU != want[i].GPU || !strings.Contains(got.Properties, want[i].Properties) {
			t.Errorf("got %+v, want %+v", got, want[i])
		}
		if strings.Contains(got.Properties, "unique_id") || strings.Contains(got.Properties, "hive_id") {
			t.Errorf("node %d identifies the machine", got.Node)
		}
	}
}

func BenchmarkAgents(b *testing.B) {
	sysfs := topology(b, 8)
	for b.Loop() {
		addAgents(&trace.Catalog{GPUs: []trace.GPU{{}}}, sysfs)
	}
}
