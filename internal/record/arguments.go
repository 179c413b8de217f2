package record

import (
	"math/bits"
	"unsafe"

	"github.com/roclens/roclens/probe"
)

// arguments turns the words of a call into text.
type arguments struct {
	texts [][]byte
	// The text is cut from a larger block, which saves an allocation for each call.
	block  []byte
	recent [256]string // a loop's calls repeat, and equal texts are quicker to store if they share their memory
	bytes  int         // in this batch
}

func (a *arguments) format(f *function, r record, succeeded bool) string {
	v, rest := (*probe.CallWithArguments)(r.at), r.words()
	take := func(count uint64) (taken []uint64) {
		count = min(count, uint64(len(rest)))
		taken, rest = rest[:count], rest[count:]
		return taken
	}
	words, outputs := take(v.WordCount), take(f.outputs())
	if !succeeded {
		outputs = nil
	}
	for a.texts = a.texts[:0]; len(rest) > 0; {
		length := min(take(1)[0], probe.MaxArgumentBytes)
		text := take((length + 7) / 8)
		a.texts = append(a.texts, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(text))), min(length, 8*uint64(len(text)))))
	}
	if cap(a.block) < 1<<10 {
		a.block = make([]byte, 0, 1<<16)
	}
	text := f.Append(a.block, words, outputs, a.texts, v.Returned)

	hash := uint64(r.Value)
	for _, word := range words {
		hash = bits.RotateLeft64(hash, 5) ^ word
	}
	recent := &a.recent[hash*0x9e3779b97f4a7c15>>56]
	if *recent != string(text) {
		*recent, a.block = unsafe.String(unsafe.SliceData(text), len(text)), text[len(text):]
		a.bytes += len(text)
	}
	return *recent
}

func (f *function) outputs() uint64 {
	if !f.counted {
		for _, p := range f.Signature().Parameters {
			f.outputCount += uint8(min(p.OutputBytes, 1))
		}
		f.counted = true
	}
	return uint64(f.outputCount)
}
