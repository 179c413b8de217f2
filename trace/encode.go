package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/klauspost/compress/zstd"

	"github.com/roclens/roclens/internal/names"
)

var errDictionaryFull = errors.New("too much text for one chunk")

// An encoder turns tables into chunks.
type encoder struct {
	zstd       *zstd.Encoder
	dictionary names.Index
	header     chunkHeader
	values     []uint64
	raw, body  []byte
	compressed []byte
}

func zigzag(v int64) uint64   { return uint64(v<<1) ^ uint64(v>>63) }
func unzigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }

// appendChunk takes a table of 1 to maxRows rows.
func (e *encoder) appendChunk(out []byte, t table) ([]byte, error) {
	start := len(out)
	out = append(out, make([]byte, chunkHeaderBytes)...)
	e.header = chunkHeader{Kind: t.kind, Rows: uint32(t.rows), First: math.MinInt64, Last: math.MaxInt64}
	if t.timed {
		e.header.First = math.MaxInt64
	}
	e.values = slices.Grow(e.values[:0], t.rows)[:t.rows]
	for i := range t.columns {
		c := &t.columns[i]
		e.body = e.body[:0]
		if c.predictor == plain && isBlank(t, c) {
			continue // a reader takes a missing column as zero or empty
		} else if !c.isText {
			e.encodeIntegers(t, c)
		} else if err := e.encodeTexts(t, c); err != nil {
			return out[:start], err
		}
		out = binary.AppendUvarint(out, c.number)
		out = binary.AppendUvarint(out, uint64(len(e.body)))
		out = append(out, e.body...)
	}
	payload := out[start+chunkHeaderBytes:]
	e.header.PayloadBytes, e.header.PayloadSum = uint32(len(payload)), checksum(payload)
	e.header.put(out[start:])
	return out, nil
}

// The loops over rows are most of what a recorder does, so each makes one pass
// and also returns the bits in which its values differ.

// isBlank is quick both ways: a column that is in use nearly always shows it in its first rows.
func isBlank(t table, c *column) bool {
	words := cellsOf[int64](t, c)
	if c.isText {
		words.first = unsafe.Add(words.first, unsafe.Sizeof(uintptr(0))) // a string's length
	}
	i := 0
	for ; i+4 <= t.rows; i += 4 {
		if *words.at(i)|*words.at(i + 1)|*words.at(i + 2)|*words.at(i + 3) != 0 {
			return false
		}
	}
	for ; i < t.rows; i++ {
		if *words.at(i) != 0 {
			return false
		}
	}
	return true
}

func (e *encoder) encodeIntegers(t table, c *column) {
	column := cellsOf[int64](t, c)
	e.body = append(e.body, byte(c.predictor))
	var differing uint64
	switch c.predictor {
	case plain:
		differing = gather(e.values, column)
	case previousRow:
		// Making the first step equal the second keeps an even sequence constant.
		before := 2**column.at(0) - *column.at(min(1, t.rows-1))
		e.body = binary.AppendVarint(e.body, before)
		e.values[0] = zigzag(*column.at(0) - before)
		if t.rows > 1 {
			differing = gatherDifferences(e.values[1:], cellsOf[int64](t.slice(1, t.rows), c), column)
		}
	case otherColumn:
		e.body = binary.AppendUvarint(e.body, c.other)
		differing = gatherDifferences(e.values, column, cellsOf[int64](t, t.column(c.other)))
	}
	if c.isStart {
		e.header.First = min(e.header.First, earliest(column, t.rows))
	}
	if c.isEnd {
		e.header.Last = latest(column, t.rows)
	}
	e.appendPlanes(differing)
}

func gather(values []uint64, column cells[int64]) (differing uint64) {
	first := zigzag(*column.at(0))
	for i := range values {
		v := zigzag(*column.at(i))
		values[i], differing = v, differing|(v^first)
	}
	return differing
}

func gatherDifferences(values []uint64, column, base cells[int64]) (differing uint64) {
	first := zigzag(*column.at(0) - *base.at(0))
	stride, offset := column.stride, uintptr(0) // both are of one table
	for i := range values {
		v := zigzag(*(*int64)(unsafe.Add(column.first, offset)) - *(*int64)(unsafe.Add(base.first, offset)))
		values[i], differing, offset = v, differing|(v^first), offset+stride
	}
	return differing
}

// Taking one from a time, unsigned, puts the unknown time 0 after all others.

func earliest(starts cells[int64], rows int) int64 {
	first := uint64(math.MaxInt64 - 1)
	for i := range rows {
		first = min(first, uint64(*starts.at(i)-1))
	}
	return int64(first + 1)
}

func latest(ends cells[int64], rows int) int64 {
	var last uint64
	for i := range rows {
		last = max(last, uint64(*ends.at(i)-1))
	}
	return int64(min(last, math.MaxInt64-1) + 1)
}

func (e *encoder) encodeTexts(t table, c *column) error {
	column, values := cellsOf[string](t, c), e.values
	e.dictionary.Reset()
	for i := range values {
		switch text := *column.at(i); {
		case i > 0 && names.Same(text, *column.at(i - 1)):
			values[i] = values[i-1]
		case c.rarelyRepeats:
			values[i] = uint64(e.dictionary.NumberByAddress(text))
		default:
			values[i] = uint64(e.dictionary.Number(text))
		}
	}
	e.raw = e.raw[:0]
	for _, text := range e.dictionary.Names {
		if len(text) > MaxTextBytes {
			return fmt.Errorf("a name of %d bytes is past the limit of %d", len(text), MaxTextBytes)
		}
		e.raw = append(binary.AppendUvarint(e.raw, uint64(len(text))), text...)
		if len(e.raw) > maxDictionaryBytes {
			return errDictionaryFull
		}
	}
	e.body = binary.AppendUvarint(e.body, uint64(len(e.raw)))
	e.appendBlob(e.raw)
	e.appendPlanes(1<<bits.Len(uint(len(e.dictionary.Names)-1)) - 1)
	return nil
}

// appendPlanes stores the values byte by byte: all their lowest bytes, then all
// their second bytes, and so on. A plane in which they all agree is not stored.
func (e *encoder) appendPlanes(differing uint64) {
	values := e.values
	var planes byte
	for plane := range 8 {
		if byte(differing>>(8*plane)) != 0 {
			planes |= 1 << plane
			differing |= 0xff << (8 * plane)
		}
	}
	e.body = append(binary.AppendUvarint(e.body, values[0]&^differing), planes)
	e.raw = slices.Grow(e.raw[:0], len(values))[:len(values)]
	for plane := range uint(8) {
		if planes&(1<<plane) != 0 {
			extractPlane(e.raw, values, plane)
			e.appendBlob(e.raw)
		}
	}
}

func extractPlane(out []byte, values []uint64, plane uint) {
	shift := 8 * plane & 63
	for ; len(values) >= 4 && len(out) >= 4; values, out = values[4:], out[4:] {
		out[0], out[1], out[2], out[3] = byte(values[0]>>shift), byte(values[1]>>shift), byte(values[2]>>shift), byte(values[3]>>shift)
	}
	for i, v := range values {
		out[i] = byte(v >> shift)
	}
}

// appendBlob stores data as a zstd frame, or as it is if that is no longer.
func (e *encoder) appendBlob(data []byte) {
	const worthTrying = 64
	if len(data) >= worthTrying {
		if e.zstd == nil { // these options cannot fail
			e.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
				zstd.WithAllLitEntropyCompression(true), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		}
		if e.compressed = e.zstd.EncodeAll(data, e.compressed[:0]); len(e.compressed) < len(data) {
			data = e.compressed
		}
	}
	e.body = append(binary.AppendUvarint(e.body, uint64(len(data))), data...)
}
