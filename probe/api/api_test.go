package api

import (
	"slices"
	"strings"
	"testing"

	"github.com/roclens/roclens/trace"
)

func find(t testing.TB, name string) *Function {
	t.Helper()
	for i := range Functions() {
		if f := &Functions()[i]; f.Symbol == name || f.Name() == name {
			return f
		}
	}
	t.Fatalf("no function %s", name)
	return nil
}

func TestEveryRowIsSound(t *testing.T) {
	seen := map[string]bool{}
	for _, f := range Functions() {
		s := f.Signature()
		if seen[f.Symbol] || f.Domain == "" || trace.DomainOf(f.Name()) != f.Domain {
			t.Errorf("%s, named %s in %q, is repeated or in the wrong domain", f.Symbol, f.Name(), f.Domain)
		}
		seen[f.Symbol] = true
		texts, outputs := 0, 0
		for _, p := range s.Parameters {
			if p.Word < 0 || p.Word >= 8+s.StackWords || 8+s.StackWords > 32 {
				t.Errorf("%s: %s is outside the frame", f.Symbol, p.Name)
			}
			if p.IsString {
				texts++
			}
			if p.OutputBytes != 0 {
				outputs++
			}
			if p.OutputBytes%4 != 0 || p.OutputBytes != 0 && !strings.HasSuffix(p.Type, "*") || p.IsString && p.Type != "const char *" {
				t.Errorf("%s: cannot read through %+v", f.Symbol, p)
			}
			if e := p.format.enum; e != nil && len(e.small)+len(e.others) == 0 {
				t.Errorf("%s: %s has no values", f.Symbol, e.typeName)
			}
		}
		mayOutput := s.ReturnsStatus && (f.Domain == "hip" || strings.HasPrefix(f.Domain, "hsa-"))
		if texts > 4 || outputs > 6 || outputs > 0 && !mayOutput {
			t.Errorf("%s has %d strings and %d outputs", f.Symbol, texts, outputs)
		}
	}
}

func TestSlots(t *testing.T) {
	for name, want := range map[string][2]int{
		"hipLaunchKernel":                     {214, -1},
		"__hipRegisterFunction":               {3, -1},
		"hsa_queue_create":                    {7, -1},
		"hsa_ext_image_create":                {2, -1},
		"hsa_ext_program_finalize":            {5, -1},
		"hsa_amd_queue_intercept_create":      {37, 35},
		"hsa_amd_memory_async_copy_on_engine": {16, -1},
		"hsa_amd_queue_create":                {86, -1},
	} {
		if s := find(t, name).Signature(); [2]int{s.Slot, s.OldSlot} != want {
			t.Errorf("%s is in slots %d and %d, want %v", name, s.Slot, s.OldSlot, want)
		}
	}
}

// BenchmarkFunctions measures what each start of a recording pays.
func BenchmarkFunctions(b *testing.B) {
	for b.Loop() {
		index()
	}
}

// A wrong guess here would have the probe read past an array, or in a GPU's memory.
func TestArraysAndBuffersAreNotRead(t *testing.T) {
	for function, names := range map[string][]string{
		"hipLaunchKernel":            {"args"},
		"hipModuleLaunchKernel":      {"kernelParams", "extra"},
		"hipGraphGetEdges":           {"from", "to"},
		"hipExtStreamGetCUMask":      {"cuMask"},
		"hipDrvPointerGetAttributes": {"data"},
		"hipMemcpyBatchAsync":        {"dsts", "srcs", "sizes"},
		"hipExtMemcpyBatchAsync":     {"sizesDst"},
		"hipStreamWriteValue32":      {"ptr"},
		"hipDeviceGetName":           {"name"},
		"hipModuleLoadData":          {"image"},
		"hsa_amd_signal_wait_any":    {"signals", "values"},
	} {
		parameters := find(t, function).Signature().Parameters
		for _, name := range names {
			i := slices.IndexFunc(parameters, func(p Parameter) bool { return p.Name == name })
			if i < 0 || parameters[i].IsString || parameters[i].OutputBytes != 0 {
				t.Errorf("%s: %s is missing or would be read", function, name)
			}
		}
	}
}
