package record

import "unsafe"

// texts makes one string for each distinct text in the rings, so that events
// with the same name share its memory.
type texts struct {
	all     map[string]string
	recent  [256]string // by a hash of a text's two ends, which is much quicker than the map's
	bytes   int
	scratch []byte // for building a text to look up
}

// intern takes a record's text, which has the record's struct before it.
func (t *texts) intern(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	// The last eight bytes may begin in the record's struct; the shift drops those.
	start := unsafe.Pointer(&text[0])
	ends := *(*uint64)(unsafe.Add(start, len(text)-8)) >> (8 * max(0, 8-len(text)))
	if len(text) > 8 {
		ends += 31 * *(*uint64)(start)
	}
	slot := &t.recent[ends*0x9e3779b97f4a7c15>>56]
	if *slot != string(text) {
		*slot = t.lookUp(text)
	}
	return *slot
}

func (t *texts) lookUp(text []byte) string {
	s, known := t.all[string(text)]
	if !known {
		const overhead = 64
		if t.all == nil {
			t.all = map[string]string{}
		}
		s = string(text)
		t.all[s], t.bytes = s, t.bytes+len(s)+overhead
	}
	return s
}

func (t *texts) reset() {
	clear(t.all)
	t.bytes = 0
}
