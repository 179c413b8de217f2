package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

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
		e.header.First, e.header.Last = math.MaxInt64, math.MinInt64
	}
	e.values = slices.Grow(e.values[:0], t.rows)[:t.rows]
	for i := range t.columns {
		c := &t.columns[i]
		e.body = e.body[:0]
		if !c.isText {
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

func (e *encoder) encodeIntegers(t table, c *column) {
	column, values := cellsOf[int64](t, c), e.values
	e.body = append(e.body, byte(c.predictor))
	switch c.predictor {
	case plain:
		for i := range values {
			values[i] = zigzag(*column.at(i))
		}
	case previousRow:
		// Making the first step equal the second keeps an even sequence constant.
		previous := 2**column.at(0) - *column.at(min(1, t.rows-1))
		e.body = binary.AppendVarint(e.body, previous)
		for i := range values {
			v := *column.at(i)
			values[i], previous = zigzag(v-previous), v
		}
	case otherColumn:
		e.body = binary.AppendUvarint(e.body, c.other)
		other := cellsOf[int64](t, t.column(c.other))
		for i := range values {
			values[i] = zigzag(*column.at(i) - *other.at(i))
		}
	}
	if c.isStart || c.isEnd {
		e.widenSpan(column, c.isEnd)
	}
	e.appendPlanes()
}

func (e *encoder) widenSpan(times cells[int64], isEnd bool) {
	first, last := e.header.First, e.header.Last
	for i := range e.values {
		if t := *times.at(i); t != 0 {
			first, last = min(first, t), max(last, t)
		} else if isEnd {
			last = math.MaxInt64
		}
	}
	e.header.First, e.header.Last = first, last
}

func (e *encoder) encodeTexts(t table, c *column) error {
	column, values := cellsOf[string](t, c), e.values
	e.dictionary.Reset()
	for i := range values {
		values[i] = uint64(e.dictionary.Number(*column.at(i)))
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
	e.appendPlanes()
	return nil
}

// appendPlanes stores the values byte by byte: all their lowest bytes, then all
// their second bytes, and so on. A plane in which they all agree is not stored.
func (e *encoder) appendPlanes() {
	values, differing := e.values, uint64(0)
	for _, v := range values {
		differing |= v ^ values[0]
	}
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
			raw, shift := e.raw[:len(values)], 8*plane&63
			for i, v := range values {
				raw[i] = byte(v >> shift)
			}
			e.appendBlob(raw)
		}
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
