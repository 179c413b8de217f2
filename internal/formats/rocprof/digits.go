package rocprof

import (
	"encoding/binary"
	"strconv"

	"github.com/roclens/roclens/trace"
)

// appendKnown appends nothing for trace.Unknown.
func appendKnown(out []byte, n int64) []byte {
	if uint64(n) < 10 {
		return append(out, '0'+byte(n))
	} else if n == trace.Unknown {
		return out
	}
	return strconv.AppendInt(out, n, 10)
}

// digits remembers a column's last number. From row to row most repeat, and a time changes only in its last eight digits.
type digits struct {
	leading int64
	text    []byte
}

func (d *digits) append(out []byte, n int64) []byte {
	const eight = 100_000_000
	if uint64(n) < 10 {
		return append(out, '0'+byte(n))
	}
	leading := n
	if n >= eight {
		leading = n / eight
	}
	if leading != d.leading {
		d.leading, d.text = leading, appendKnown(d.text[:0], leading)
	}
	if out = append(out, d.text...); n < eight {
		return out
	}
	// Halves of four digits, then of two, then of one, are split side by side in one word.
	x := uint64(n % eight)
	x = x/10_000 | x%10_000<<32
	high := x * 10486 >> 20 & 0x7f_0000_007f
	x = high | (x-high*100)<<16
	high = x * 103 >> 10 & 0xf_000f_000f_000f
	return binary.LittleEndian.AppendUint64(out, high|(x-high*10)<<8|0x3030_3030_3030_3030)
}
