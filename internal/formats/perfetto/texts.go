package perfetto

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/roclens/roclens/internal/names"
)

// texts numbers recurring texts, so that events need not spell them out. A number stays valid to the end of the file.
type texts struct {
	tables [internedString + 1]*textTable // by field of InternedData
	fresh  message                        // the definitions that the open event must carry
}

type textTable struct {
	memo
	last uint64
}

func (t *texts) intern(field protowire.Number, text string) uint64 {
	if t.tables[field] == nil {
		t.tables[field] = new(textTable)
	}
	table := t.tables[field]
	id := table.slot(text)
	if *id == 0 {
		table.last++
		*id, t.fresh = table.last, t.fresh.nested(field, message{}.integer(internedID, table.last).text(internedText, text))
	}
	return *id
}

// A memo that reaches either limit starts again, and the texts that come back are then defined anew.
const (
	maxMemoTexts = 1 << 15
	maxMemoBytes = 8 << 20
)

// A memo keeps a number for each recent text.
type memo struct {
	index names.Index
	ids   []uint64
	bytes int
}

// slot holds 0 for a text that is new, and is valid until the next call.
func (m *memo) slot(text string) *uint64 {
	i := m.index.Number(text)
	if i == len(m.ids) {
		if i == maxMemoTexts || m.bytes >= maxMemoBytes {
			m.index.Reset()
			i, m.ids, m.bytes = m.index.Number(text), m.ids[:0], 0
		}
		m.ids, m.bytes = append(m.ids, 0), m.bytes+len(text)
	}
	return &m.ids[i]
}
