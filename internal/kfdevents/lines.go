package kfdevents

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
)

// layouts gives what follows each event's number: d is a decimal number, x a
// hexadecimal one, and all else stands for itself. Drivers have added fields at
// the ends of lines, so more may follow.
var layouts = [...]string{
	vmFault:         "x:",                    // pid, command
	thermalThrottle: "x:x",                   // causes, count
	resetStart:      "x",                     // number, and from some drivers the cause
	resetEnd:        "x",                     // the same
	migrationStart:  "d -d @x(x) x->x x:x d", // time, pid, page, pages, from, to, prefetch and preferred places, cause
	migrationEnd:    "d -d @x(x) x->x d",     // time, pid, page, pages, from, to, cause, and from some drivers an error
	faultStart:      "d -d @x(x) ",           // time, pid, page, GPU, R or W
	faultEnd:        "d -d @x(x) ",           // time, pid, page, GPU, M or U
	queueEviction:   "d -d x d",              // time, pid, GPU, cause
	queueRestore:    "d -d x",                // time, pid, GPU, and R if it was put off
	unmap:           "d -d @x(x) x d",        // time, pid, page, pages, GPU, cause
	dropped:         "d -d d",                // time, pid, count
}

var (
	migrationCauses = []string{"prefetch", "page fault on the GPU", "page fault on the host", "GPU memory ran short"}
	evictionCauses  = []string{"shared pages moved", "locked host memory moved", "a GPU buffer moved", "the GPU was suspended", "checkpoint", "restart from a checkpoint"}
	unmapCauses     = []string{"host pages moved", "page migration", "memory freed"}
	faultDetails    = map[string]string{"R": "read", "W": "write", "M": ", page migrated", "U": ", page mapped"}
)

// read handles a line, and reports whether it made sense.
func (p *Parser) read(line []byte, emit func(Event)) bool {
	head, line, ok := scan(line, "x ")
	kind := head[0]
	if !ok || kind < 0 || kind >= int64(len(layouts)) || layouts[kind] == "" {
		return false
	}
	f, rest, ok := scan(line, layouts[kind])
	if !ok {
		return false
	}
	tail := strings.TrimSpace(strings.ToValidUTF8(string(rest), "?"))
	if kind <= resetEnd {
		return p.readUntimed(kind, f, tail, emit)
	}
	return f[0] > 0 && p.readTimed(kind, f, tail, emit)
}

func (p *Parser) readUntimed(kind int64, f fields, tail string, emit func(Event)) bool {
	at, reset := now(), key{start: resetStart, id: f[0]}
	switch kind {
	case vmFault:
		emit(Event{Start: at, End: at, Name: MemoryFault, Detail: "in " + tail, PID: f[0]})
	case thermalThrottle: // the bits differ from chip to chip
		emit(Event{Start: at, End: at, Name: Throttling, Detail: fmt.Sprintf("causes %#x", uint64(f[0]))})
	case resetStart:
		p.begin(reset, Event{Start: at, Name: Reset, Detail: tail}, emit)
	case resetEnd:
		e, ok := p.end(reset, at)
		if ok {
			emit(e)
		}
		return ok
	}
	return true
}

func (p *Parser) readTimed(kind int64, f fields, tail string, emit func(Event)) bool {
	at, pid := f[0], f[1]
	migration, fault, eviction := key{migrationStart, pid, f[2], f[4]<<32 | f[5]}, key{faultStart, pid, f[2], 0}, key{queueEviction, pid, 0, 0}
	size, sizeOK := bytesOf(f[3])
	var e Event
	ok := true
	switch kind {
	case migrationStart:
		if !sizeOK {
			return false
		}
		detail := place(f[4]) + " to " + place(f[5]) + ", " + cause(migrationCauses, f[8])
		p.begin(migration, Event{Start: at, Name: Migration, Bytes: size, Detail: detail, PID: pid}, emit)
		return true
	case faultStart:
		p.begin(fault, Event{Start: at, Name: PageFault, Detail: faultDetails[tail], PID: pid}, emit)
		return true
	case queueEviction:
		p.begin(eviction, Event{Start: at, Name: Eviction, Detail: cause(evictionCauses, f[3]), PID: pid}, emit)
		return true
	case dropped:
		p.Dropped += min(f[2], math.MaxUint32)
		return true
	case migrationEnd:
		if e, ok = p.end(migration, at); strings.HasPrefix(tail, "-") {
			e.Bytes, e.Detail = 0, e.Detail+", failed"
		}
	case faultEnd:
		e, ok = p.end(fault, at)
		e.Detail += faultDetails[tail]
	case queueRestore:
		if tail == "R" {
			return true // the queues stay evicted until another try
		}
		e, ok = p.end(eviction, at)
	case unmap:
		e, ok = Event{Start: at, End: at, Name: Unmap, Bytes: size, Detail: cause(unmapCauses, f[5]), PID: pid}, sizeOK
	}
	if ok {
		emit(e)
	}
	return ok
}

type fields [9]int64

// scan reads the numbers of a layout from the start of a line.
func scan(line []byte, layout string) (f fields, rest []byte, ok bool) {
	count := 0
	for _, c := range []byte(layout) {
		base, bits, digits := 10, 63, "0123456789"
		switch {
		case c == 'd':
		case c == 'x':
			base, bits, digits = 16, 64, "0123456789abcdef"
		case len(line) > 0 && line[0] == c:
			line = line[1:]
			continue
		default:
			return f, nil, false
		}
		rest = bytes.TrimLeft(line, digits)
		n, err := strconv.ParseUint(string(line[:len(line)-len(rest)]), base, bits)
		if err != nil {
			return f, nil, false
		}
		f[count], line = int64(n), rest
		count++
	}
	return f, line, true
}

func bytesOf(pages int64) (int64, bool) {
	pageSize := int64(os.Getpagesize())
	return pages * pageSize, pages >= 0 && pages <= math.MaxInt64/pageSize
}

func place(gpuID int64) string {
	if gpuID == 0 {
		return "host"
	}
	return "GPU"
}

func cause(names []string, number int64) string {
	if number < int64(len(names)) {
		return names[number]
	}
	return fmt.Sprintf("cause %d", number)
}
