package api

import "strings"

type kind uint8

const (
	nothing kind = iota
	hexadecimal
	signed
	unsigned
	boolean
	floating
	enumerated
	quoted
	structure
	opaque
)

// A format says how to show a value.
type format struct {
	kind   kind
	bits   int
	enum   *enum
	fields []field
}

type field struct {
	offset int // in bytes
	format
}

// parseFormat reads a format as the tables write it:
//
//	i32 u8 x64 f32  signed, unsigned, hexadecimal or floating, and the width in bits
//	bool string     as they say
//	enum:NAME       an enum of enums.txt
//	{0=u32,4=u32}   a struct's fields, by their offsets in bytes
//	opaque          a value that is too large to show, or is not in the frame
//	void            no value
func parseFormat(text string) format {
	if name, ok := strings.CutPrefix(text, "enum:"); ok {
		return format{kind: enumerated, bits: 32, enum: enumNamed(name)}
	}
	switch text {
	case "void":
		return format{}
	case "opaque":
		return format{kind: opaque}
	case "bool":
		return format{kind: boolean, bits: 8}
	case "string":
		return format{kind: quoted, bits: 64}
	}
	if text[0] != '{' {
		kinds := [...]kind{hexadecimal, signed, unsigned, floating}
		return format{kind: kinds[strings.IndexByte("xiuf", text[0])], bits: number(text[1:])}
	}
	f := format{kind: structure}
	for part := range strings.SplitSeq(text[1:len(text)-1], ",") {
		offset, inner, _ := strings.Cut(part, "=")
		f.fields = append(f.fields, field{number(offset), parseFormat(inner)})
	}
	return f
}
