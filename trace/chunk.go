package trace

import (
	"encoding/binary"
	"hash/crc32"
)

// Version is the version of the file format that this package writes, and the newest that it reads.
const Version = 1

// Limits of the format. A reader refuses a chunk that claims more.
const (
	MaxTextBytes   = 1 << 20 // one name
	MaxDefinitions = 1 << 22 // processes, threads, GPUs or kernels

	maxRows            = 1 << 16
	maxDictionaryBytes = 16 << 20
	maxPayloadBytes    = 64 << 20
)

// magic, like PNG's, shows up a transfer that changed line ends or high bits.
const magic = "\x89RLENS\r\n"

const (
	fileHeaderBytes  = len(magic) + 4
	chunkHeaderBytes = 36
)

type chunkHeader struct {
	Kind, _      uint16
	Rows         uint32
	PayloadBytes uint32
	PayloadSum   uint32
	First, Last  int64 // no row begins earlier or ends later
	Sum          uint32
}

var (
	order      = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func (h chunkHeader) put(out []byte) {
	_, _ = binary.Encode(out, order, h) // out has the room
	order.PutUint32(out[chunkHeaderBytes-4:], checksum(out[:chunkHeaderBytes-4]))
}

func parseChunkHeader(data []byte) (h chunkHeader, ok bool) {
	_, err := binary.Decode(data, order, &h)
	return h, err == nil && h.Sum == checksum(data[:chunkHeaderBytes-4]) && h.Rows <= maxRows && h.PayloadBytes <= maxPayloadBytes
}
