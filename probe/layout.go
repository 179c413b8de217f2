// Code generated from src/layout.h by gen. DO NOT EDIT.

package probe

const (
	PageBytes         = 4096
	RingBytes         = 524288
	MaxRecordBytes    = 65536
	BlockBytes        = 593920
	SessionMagic      = 1936616562
	RecordProcess     = 1
	RecordThread      = 2
	RecordGPU         = 3
	RecordClock       = 4
	RecordKernel      = 5
	RecordStreamEnd   = 6
	RecordGap         = 7
	RecordLibrary     = 8
	RecordFault       = 9
	RecordRingTaken   = 10
	RecordCall        = 11
	RecordPush        = 12
	RecordPop         = 13
	RecordMark        = 14
	RecordRangeStart  = 15
	RecordRangeStop   = 16
	RecordDispatch    = 17
	RecordBlit        = 18
	RecordCopy        = 19
	RecordDone        = 20
	GapQueue          = 0
	GapBypassedQueue  = 1
	GapTable          = 2
	GapBatchCopy      = 3
	GapKinds          = 4
	SerialShift       = 40
	FunctionShift     = 48
	StreamLegacy      = 1
	StreamPerThread   = 2
	StreamUnknown     = 3
	HostMemory        = 0
	BlitLinear        = 0
	BlitLinearAligned = 1
	BlitRect          = 2
	BlitRectAligned   = 3
	BlitKinds         = 4
	CopierEngine      = 0
	CopierHost        = 1
	OutcomeGPUTicks   = 0
	OutcomeNS         = 1
	OutcomeHostTicks  = 2
	OutcomeRefused    = 3
	OutcomeAbandoned  = 4
	OutcomeUntimed    = 5
)

type Session struct {
	Magic          uint32
	UsesTSC        uint32
	Recorder       uint32
	BlockLimit     uint32
	BlocksClaimed  uint32
	RecorderAsleep uint32
	WakeUps        uint32
	RecordsDropped uint32
	Starting       uint32
}

type Ring struct {
	Head          uint64
	CallStart     uint64
	CallFunction  uint32
	Owner         uint32
	PID           uint32
	Pad           [100]uint8
	Tail          uint32
	WriterWaiting uint32
	Closed        uint64
}

type Head struct {
	Kind  uint16
	Words uint16
	Value uint32
}

type FaultRecord struct {
	Head    Head
	Address uint64
}

type ProcessRecord struct {
	Head      Head
	ParentPID uint32
	Simulated uint32
}

type ThreadRecord struct {
	Head   Head
	Serial uint32
	TID    uint32
}

type GPURecord struct {
	Head         Head
	Number       uint32
	PCIDomain    uint32
	PCILocation  uint32
	ComputeUnits uint32
	Architecture [64]uint8
	Product      [64]uint8
}

type ClockRecord struct {
	Head  Head
	Ticks uint64
	NS    uint64
}

type KernelRecord struct {
	Head       Head
	Address    uint64
	Time       uint64
	GPU        uint32
	Pad        uint32
	Descriptor [16]uint32
}

type StreamEndRecord struct {
	Head   Head
	Stream uint64
	Time   uint64
}

type CallRecord struct {
	Head  Head
	Start uint64
	End   uint64
}

type MarkerRecord struct {
	Head Head
	Time uint64
}

type RangeRecord struct {
	Head Head
	Time uint64
	ID   uint64
}

type Origin struct {
	Caller uint64
	Call   uint64
}

type Work struct {
	Ticket uint64
	Time   uint64
	Origin Origin
}

type DispatchRecord struct {
	Head         Head
	Work         Work
	Kernel       uint64
	Grid         [3]uint32
	LDSBytes     uint32
	ScratchBytes uint32
	Workgroup    [3]uint16
	Pad          [3]uint16
}

type BlitRecord struct {
	Head        Head
	Source      uint32
	Destination uint32
	Arguments   [16]uint64
}

type CopyRecord struct {
	Head        Head
	Work        Work
	Bytes       uint64
	Source      uint32
	Destination uint32
}

type DoneRecord struct {
	Head   Head
	Ticket uint64
	Start  uint64
	End    uint64
}
