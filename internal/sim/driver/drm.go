package driver

import (
	"golang.org/x/sys/unix"

	"github.com/roclens/roclens/internal/sim/device"
)

// drm answers what libdrm asks of a render node while it opens the device.
func (p *process) drm(r *request) unix.Errno {
	const version, getClient, amdgpuInfo = 0x00, 0x05, 0x45
	switch r.number() {
	case version:
		a := argument[struct {
			Major, Minor, _, _ uint32
			Texts              [3]struct{ Length, Address uint64 } // name, date, description
		}](r)
		a.Major, a.Minor = 3, 54
		for i := range a.Texts { // libdrm calls twice: for the lengths, then for the texts
			const name = "amdgpu"
			r.caller.Write(a.Texts[i].Address, []byte(name[:min(uint64(len(name)), a.Texts[i].Length)]))
			a.Texts[i].Length = uint64(len(name))
		}
	case getClient:
		argument[struct{ _, Authenticated uint32 }](r).Authenticated = 1
	case amdgpuInfo:
		return p.amdgpuInfo(r)
	default:
		return p.unknown("DRM ioctl %#02x", r.number())
	}
	return 0
}

func (p *process) amdgpuInfo(r *request) unix.Errno {
	const accelerationWorks, readRegister, deviceInfo = 0x00, 0x15, 0x16
	a := argument[struct {
		Address     uint64
		Size, Query uint32
	}](r)
	var answer [256]uint32
	switch a.Query {
	case accelerationWorks:
		answer[0] = 1
	case readRegister: // the graphics set-up, which a compute GPU leaves at zero
	case deviceInfo:
		const pciRevision, family, clockKHz = 2, 141, 1e6 / device.TickNS
		copy(answer[:], []uint32{deviceID, 0, 0, pciRevision, family, shaderEngines, 1, clockKHz})
	default:
		return p.unknown("AMDGPU_INFO query %#02x", a.Query)
	}
	out := device.Bytes(&answer)
	r.caller.Write(a.Address, out[:min(len(out), int(a.Size))])
	return 0
}
