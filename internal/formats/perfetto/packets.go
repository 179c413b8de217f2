package perfetto

import (
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/roclens/roclens/trace"
)

const bufferBytes = 1 << 18

// packets writes one sequence of packets. Each is encoded in place, in the buffer that goes to the file.
type packets struct {
	out    io.Writer
	err    error // once set, nothing more is written
	buffer message
	texts

	lastTrack uint64
	// Where the open packet and its event start.
	packetStart, eventStart int
	needsTexts              bool
}

func (p *packets) flush() {
	if p.err == nil {
		_, p.err = p.out.Write(p.buffer)
	}
	p.buffer = p.buffer[:0]
}

// write adds a whole packet.
func (p *packets) write(fields message) {
	p.buffer = p.buffer.nested(tracePacket, fields.integer(packetSequence, 1))
}

// track defines a track with the given fields, and returns its id.
func (p *packets) track(fields message) uint64 {
	p.lastTrack++
	p.write(message{}.nested(packetTrack, fields.integer(trackID, p.lastTrack)))
	return p.lastTrack
}

// begin opens an event. Until end, only the event's own fields may be written.
func (p *packets) begin(kind, track uint64, time int64) {
	m := p.buffer.begin(tracePacket)
	p.packetStart = len(m)
	m = m.integer(packetTimestamp, uint64(time)).begin(packetTrackEvent)
	p.eventStart, p.needsTexts = len(m), kind == typeBegin || kind == typeInstant
	p.buffer = m.integer(eventType, kind).integer(eventTrack, track)
}

func (p *packets) end() {
	m := p.buffer.end(p.eventStart).integer(packetSequence, 1)
	if p.needsTexts {
		m = m.integer(packetFlags, flagNeedsState)
	}
	if len(p.fresh) > 0 {
		m, p.fresh = m.nested(packetInternedData, p.fresh), p.fresh[:0]
	}
	if p.buffer = m.end(p.packetStart); len(p.buffer) >= bufferBytes {
		p.flush()
	}
}

func (p *packets) field(field protowire.Number, value uint64) {
	p.buffer = p.buffer.integer(field, value)
}

func (p *packets) name(name string) { p.field(eventNameID, p.intern(internedEventName, name)) }

// arrow starts one at the event with eventFlow, or ends one there with eventFlowEnd.
func (p *packets) arrow(field protowire.Number, id uint64) { p.buffer = p.buffer.fixed(field, id) }

// annotation opens one, which the caller gives a value and ends.
func (p *packets) annotation(name string) (m message, start int) {
	m = p.buffer.begin(eventAnnotation)
	return m.integer(annotationNameID, p.intern(internedAnnotationName, name)), len(m)
}

func (p *packets) annotate(name string, field protowire.Number, value uint64) {
	m, start := p.annotation(name)
	p.buffer = m.integer(field, value).end(start)
}

func (p *packets) number(name string, value int64) {
	p.annotate(name, annotationInteger, uint64(value))
}

// numberIfKnown leaves out what an imported trace lacks.
func (p *packets) numberIfKnown(name string, value int64) {
	if value != trace.Unknown {
		p.number(name, value)
	}
}

// numberIfAny leaves out a 0.
func (p *packets) numberIfAny(name string, value int64) {
	if value != 0 {
		p.number(name, value)
	}
}

func (p *packets) fraction(name string, value float64) {
	m, start := p.annotation(name)
	p.buffer = m.fixed(annotationDouble, math.Float64bits(value)).end(start)
}

// label is for a text that recurs. An empty one is left out.
func (p *packets) label(name, value string) {
	if value != "" {
		p.annotate(name, annotationStringID, p.intern(internedString, value))
	}
}

// remark is for a text that may never come again. An empty one is left out.
func (p *packets) remark(name, value string) {
	if value != "" {
		m, start := p.annotation(name)
		p.buffer = m.text(annotationString, value).end(start)
	}
}
