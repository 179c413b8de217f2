package device

import (
	"debug/elf"
	"slices"
	"testing"
)

// loadTestKernels lays the test kernels out as a loader does.
func loadTestKernels(t testing.TB) (data []byte) {
	file, err := elf.Open("../../../build/kernels.hsaco")
	if err != nil {
		t.Fatal("the test programs are not built: run make test")
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD {
			data = append(data, make([]byte, segment.Vaddr+segment.Filesz-uint64(len(data)))...)
			_, _ = segment.ReadAt(data[segment.Vaddr:], 0)
		}
	}
	return data
}

func TestKernelsAreNamedFromMemory(t *testing.T) {
	kernels, err := parseLoadedCode(loadTestKernels(t))
	var names []string
	for _, k := range kernels {
		names = append(names, k.name)
	}
	if slices.Sort(names); err != nil || !slices.Equal(names, []string{"__amd_rocclr_fromTheFuture", "alpha", "beta"}) {
		t.Errorf("found %v: %v", names, err)
	}
}

func FuzzLoadedCode(f *testing.F) {
	f.Add(loadTestKernels(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if kernels, _ := parseLoadedCode(data); len(kernels) > len(data) {
			t.Errorf("%d bytes hold %d kernels", len(data), len(kernels))
		}
	})
}
