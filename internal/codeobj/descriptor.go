// Package codeobj knows the format of compiled AMD GPU code.
package codeobj

import "strings"

// A Descriptor is the 64 bytes that a dispatch packet points at, as in
// "Kernel Descriptor" of LLVM's AMDGPU guide.
type Descriptor [16]uint32

// Registers returns how many vector, accumulation and scalar registers the
// hardware allocates for the kernel, on an architecture such as "gfx90a".
func (d *Descriptor) Registers(architecture string) (vgprs, agprs, sgprs int64) {
	if *d == (Descriptor{}) {
		return 0, 0, 0
	}
	resources3, resources1, properties := d[11], d[12], d[14]
	vectorBlocks, scalarBlocks := int64(resources1&63)+1, int64(resources1>>6&15)
	sgprs = (scalarBlocks/2 + 1) * 16

	switch {
	case architecture == "gfx908":
		return 4 * vectorBlocks, 4 * vectorBlocks, sgprs
	case architecture == "gfx90a" || strings.HasPrefix(architecture, "gfx94") || strings.HasPrefix(architecture, "gfx95"):
		// One file holds both kinds, and the accumulation registers start at an offset.
		vgprs = 4 * (int64(resources3&63) + 1)
		return vgprs, max(0, 8*vectorBlocks-vgprs), sgprs
	case strings.HasPrefix(architecture, "gfx1"):
		const wave32 = 1 << 10
		if properties&wave32 != 0 {
			return 8 * vectorBlocks, 0, 128
		}
		return 4 * vectorBlocks, 0, 128
	}
	return 4 * vectorBlocks, 0, sgprs
}
