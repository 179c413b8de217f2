package timeline

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/symbol"
	"github.com/roclens/roclens/trace"
)

const (
	// nameRoom is how many bytes the names of one class may take in memory: enough for some 300,000.
	nameRoom, nameOverhead = 48 << 20, 160
	namesInPage            = 64
	labelWidth             = 60
)

// A name is what is known of a section's events that have it.
type name struct {
	text   string // for a kernel, not demangled
	count  int64
	starts interval
	limit  int64 // longer events are outliers
}

// A dictionary numbers a section's names. Once it has no more room, as when each range has a name of its own,
// an event with a new name gets a new number, and the text goes to the store. Such events are never outliers.
type dictionary struct {
	names  []name
	stored []extent // pages of texts, each after its length
	size   uint32
}

func (d *dictionary) isOutlier(e *event) bool {
	return int(e.name) < len(d.names) && e.end-e.start > d.names[e.name].limit && e.flags&Unfinished == 0
}

func (x *indexer) number(text string) uint32 {
	if x.room < 0 && !x.numbers.Has(text) {
		x.texts = append(binary.AppendUvarint(x.texts, uint64(len(text))), text...)
		if x.size++; (int(x.size)-len(x.names))%namesInPage == 0 {
			x.storeTexts()
		}
		return x.size - 1
	}
	number := x.numbers.Number(text)
	if number == len(x.names) {
		x.names, x.size = append(x.names, name{text: text, starts: interval{math.MaxInt64, 0}}), x.size+1
		x.durations, x.room = append(x.durations, histogram{}), x.room-len(text)-nameOverhead
	}
	return uint32(number)
}

func (x *indexer) storeTexts() {
	if len(x.texts) > 0 {
		x.stored, x.texts = append(x.stored, x.out.write(x.texts)), x.texts[:0]
	}
}

// A textPage is the last that a cursor read.
type textPage struct {
	from   *extent
	buffer []byte
	texts  [][]byte
}

// text returns a name as the trace has it.
func (c *cursor) text(s *section, number uint32) string {
	index := int(number) - len(s.names)
	if index < 0 {
		return s.names[number].text
	}
	p := &c.textPage
	if from := &s.stored[index/namesInPage]; from != p.from && c.err == nil {
		var data []byte
		data, c.err = from.read(&p.buffer)
		for p.from, p.texts = from, p.texts[:0]; len(data) > 0; {
			length, n := binary.Uvarint(data)
			p.texts, data = append(p.texts, data[n:][:length]), data[n:][length:]
		}
	}
	if c.err != nil {
		return ""
	}
	return string(p.texts[index%namesInPage])
}

// name returns a name as people read it.
func (c *cursor) name(s *section, number uint32) string {
	if s.class != kernelClass {
		return c.text(s, number)
	}
	return remembered(&s.source.demangled, c.text(s, number), func(text string) string { return analysis.KernelName(trace.Kernel{Symbol: text}) })
}

// label returns a short form of what name returned.
func (s *section) label(name string) string {
	if s.class != kernelClass {
		return name
	}
	return remembered(&s.source.shortened, name, func(name string) string { return symbol.Shorten(name, labelWidth) })
}

func remembered(memory *sync.Map, text string, compute func(string) string) string {
	result, found := memory.Load(text)
	if !found {
		result, _ = memory.LoadOrStore(text, compute(text))
	}
	return result.(string)
}
