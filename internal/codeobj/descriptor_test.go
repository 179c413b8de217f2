package codeobj

import (
	"debug/elf"
	"encoding/binary"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The compiler is the reference: its kernel uses 70 vector and 51 scalar
// registers, and 10 accumulation registers where there are any.
func TestRegistersOfCompiledKernels(t *testing.T) {
	for architecture, want := range map[string][3]int64{
		"gfx900": {72, 0, 64}, "gfx908": {72, 72, 64}, "gfx90a": {72, 16, 64}, "gfx942": {72, 16, 64}, "gfx1030": {72, 0, 128}, "gfx1100": {72, 0, 128},
	} {
		registers := `"v69", "s50"`
		if want[1] > 0 {
			registers += `, "a9"`
		}
		object := filepath.Join(t.TempDir(), "kernel.o")
		compiler := exec.Command("clang-19", "-x", "cl", "-target", "amdgcn-amd-amdhsa", "-mcpu="+architecture, "-nogpulib", "-O2", "-c", "-o", object, "-")
		compiler.Stdin = strings.NewReader(`kernel void k(void) { __asm__ volatile("" ::: ` + registers + `); }`)
		if out, err := compiler.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		file, err := elf.Open(object)
		if err != nil {
			t.Fatal(err)
		}
		var d Descriptor
		err = binary.Read(file.Section(".rodata").Open(), binary.LittleEndian, &d)
		_ = file.Close()
		if vgprs, agprs, sgprs := d.Registers(architecture); err != nil || [3]int64{vgprs, agprs, sgprs} != want {
			t.Errorf("%s: got %d, %d and %d, want %v (%v)", architecture, vgprs, agprs, sgprs, want, err)
		}
	}
}
