package perfetto

import (
	"bufio"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/roclens/roclens/internal/names"
)

// Field numbers and values of Perfetto's perfetto_trace.proto.
const (
	tracePacket = 1

	packetTimestamp    = 8
	packetSequence     = 10
	packetTrackEvent   = 11
	packetInternedData = 12
	packetFlags        = 13
	packetTrack        = 60

	flagStateCleared = 1
	flagNeedsState   = 2

	eventAnnotation = 4
	eventType       = 9
	eventNameID     = 10
	eventTrack      = 11
	eventFlow       = 47
	eventFlowEnd    = 48

	typeBegin   = 1
	typeEnd     = 2
	typeInstant = 3

	annotationNameID   = 1
	annotationInteger  = 4
	annotationStringID = 17

	internedEventName      = 2
	internedAnnotationName = 3
	internedString         = 29
	internedID             = 1
	internedText           = 2

	trackID      = 1
	trackName    = 2
	trackProcess = 3
	trackThread  = 4
	trackParent  = 5

	descriptorPID         = 1
	descriptorTID         = 2
	descriptorThreadName  = 5
	descriptorProcessName = 6
)

// A message is an encoded protocol buffer.
type message []byte

func (m message) integer(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) fixed(field protowire.Number, value uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), value)
}

func (m message) nested(field protowire.Number, value message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.nested(field, message(strings.ToValidUTF8(value, "\uFFFD")))
}

// packets writes one sequence of packets, in which each text is spelt out only once.
type packets struct {
	out                              *bufio.Writer
	lastTrack                        uint64
	eventNames, annotations, strings names.Index
	// The event being built, and the texts that are new in it.
	event, interned message
	packet, framed  message
}

// flush writes p.packet. Errors stay in p.out.
func (p *packets) flush(flags uint64) {
	p.packet = p.packet.integer(packetSequence, 1)
	if flags != 0 {
		p.packet = p.packet.integer(packetFlags, flags)
	}
	p.framed = p.framed[:0].nested(tracePacket, p.packet)
	_, _ = p.out.Write(p.framed)
	p.packet = p.packet[:0]
}

// track defines a track with the given fields, and returns its id.
func (p *packets) track(fields message) uint64 {
	p.lastTrack++
	p.packet = p.packet.nested(packetTrack, fields.integer(trackID, p.lastTrack))
	p.flush(0)
	return p.lastTrack
}

func (p *packets) intern(index *names.Index, field protowire.Number, text string) uint64 {
	known := len(index.Names)
	id := uint64(index.Number(text)) + 1
	if len(index.Names) > known {
		p.interned = p.interned.nested(field, message{}.integer(internedID, id).text(internedText, text))
	}
	return id
}

func (p *packets) name(name string) {
	p.event = p.event.integer(eventNameID, p.intern(&p.eventNames, internedEventName, name))
}

func (p *packets) annotate(name string, field protowire.Number, value uint64) {
	var room [32]byte
	annotation := message(room[:0]).integer(annotationNameID, p.intern(&p.annotations, internedAnnotationName, name))
	p.event = p.event.nested(eventAnnotation, annotation.integer(field, value))
}

func (p *packets) number(name string, value int64) {
	p.annotate(name, annotationInteger, uint64(value))
}

func (p *packets) label(name, value string) {
	p.annotate(name, annotationStringID, p.intern(&p.strings, internedString, value))
}

// emit writes the event that has been built.
func (p *packets) emit(kind, track uint64, time int64) {
	flags := uint64(flagNeedsState)
	if kind == typeEnd {
		flags = 0
	}
	p.event = p.event.integer(eventType, kind).integer(eventTrack, track)
	p.packet = p.packet.integer(packetTimestamp, uint64(time)).nested(packetTrackEvent, p.event)
	if len(p.interned) > 0 {
		p.packet = p.packet.nested(packetInternedData, p.interned)
	}
	p.flush(flags)
	p.event, p.interned = p.event[:0], p.interned[:0]
}
